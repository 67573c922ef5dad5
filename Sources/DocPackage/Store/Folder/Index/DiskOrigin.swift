/// Where a file was last seen in its package, and what is known of the version that was opened. It leads to the file
/// as it is now, which may be another version.
struct DiskOrigin {
    let root: (held: Descriptor?, path: SystemPath)
    let path: PackagePath
    /// Nil where the file system's numbers prove nothing.
    let inode: UInt64?
    let status: FileStatus?
    let fingerprint: Fingerprint?
    /// False for a file that is only copied in.
    let isInPackage: Bool

    var place: SystemPath { root.path.appending(path.components) }

    /// The file's folder, or nil where that is gone.
    func openFolder() throws -> Descriptor? {
        // Another save may have replaced the root since a long read let go of the lock.
        let held = try root.held.flatMap { try $0.status().links > 0 ? $0 : nil }
        return try unless(\.isOutOfReach) {
            try (held ?? root.path.openForSearch()).openFolder(at: path.parent.components)
        }
    }

    /// The file's present status, or nil where it is gone or another has taken its place.
    func status(in folder: Descriptor) throws -> FileStatus? {
        guard case let found?? = try unless(\.isDenied, { try folder.status(of: place.name) }) else { return nil }
        return found.kind == .file && found.inode == inode ?? found.inode ? found : nil
    }
}
