/// A private folder that is locked for as long as this value lives. Whoever tidies such folders away claims each one
/// first, and so leaves alone those that are in use.
final class FolderLease: Sendable {
    let folder: Descriptor
    /// The name that the folder had when the lease began.
    let name: FileName

    /// Takes over a folder that is there. Returns nil where it is gone, or somebody holds it.
    init?(claiming name: FileName, in parent: Descriptor) throws {
        guard let folder = try unless(\.isGone, { try parent.openFolder(name) }), try folder.tryLock(.exclusive),
            try parent.status(of: name)?.isSameItem(as: folder.status()) == true
        else { return nil }
        self.folder = folder
        self.name = name
    }

    /// Makes a folder in `parent` for this user alone. `freshName` gives another name at each call.
    static func make(in parent: Descriptor, named freshName: () -> FileName) throws -> FolderLease {
        // Another process may claim the folder before this one does.
        for _ in 0..<100 {
            let name = freshName()
            try parent.makeFolder(name, permissions: 0o700)
            do {
                if let lease = try FolderLease(claiming: name, in: parent) { return lease }
            } catch {
                try? parent.removeFolder(name)
                throw error
            }
            try? parent.removeFolder(name)
        }
        throw SystemError.missing
    }

    deinit { folder.unlock() }
}
