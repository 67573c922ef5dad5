import CSystem

/// An absolute path outside any package. Unlike the calls on `Descriptor`, these follow symlinks.
struct SystemPath: Hashable, Sendable, CustomStringConvertible, ErrorPlace {
    let names: [FileName]

    init(names: [FileName]) { self.names = names }

    init(_ bytes: [UInt8]) { names = bytes.split(separator: .slash).map(FileName.init(bytes:)) }

    init(_ url: URL) throws {
        let bytes = url.pathBytes
        guard url.isFileURL, bytes.first == .slash, !bytes.contains(0) else {
            throw PackageError(
                .invalidPath, at: .named(url.absoluteString), reason: "this is not the URL of a file",
                suggestion: "Make the URL with URL(filePath:)")
        }
        self.init(bytes)
    }

    var bytes: [UInt8] { names.isEmpty ? [.slash] : names.reduce(into: []) { $0 += [.slash] + $1.bytes } }
    var description: String { String(decoding: bytes, as: UTF8.self) }
    var url: URL { URL(pathBytes: bytes) ?? URL(filePath: description) }
    var location: PackageError.Location { .onDisk(url) }
    /// The last name, or "." for the root.
    var name: FileName { names.last ?? "." }
    var parent: SystemPath { SystemPath(names: names.dropLast()) }

    func appending(_ more: [FileName]) -> SystemPath { SystemPath(names: names + more) }

    func appending(_ path: PackagePath) -> SystemPath { appending(path.components) }

    /// Whether `other` is this path, or below it.
    func contains(_ other: SystemPath) -> Bool { other.names.starts(with: names) }

    /// The path of the same item without symlinks, `.` or `..`.
    func resolved() throws -> SystemPath {
        var found: UnsafeMutablePointer<CChar>?
        defer { free(found) }
        try SystemCall(kind: .resolve, name: FileName(bytes: bytes)).run {
            found = bytes.withCString { realpath($0, nil) }
            return found == nil ? -1 : 0
        }
        return SystemPath(found.map { [UInt8](cString: $0) } ?? [])
    }

    /// The same for a path where nothing may be yet. Its folder must exist.
    func resolvedDestination() throws -> SystemPath {
        try unless({ $0 == .missing }, resolved) ?? parent.resolved().appending([name])
    }

    func openFolder() throws -> Descriptor { try open(O_RDONLY | O_DIRECTORY) }

    /// Opens a folder to reach what is in it, which needs no right to list it.
    func openForSearch() throws -> Descriptor { try open(dp_search_flags()) }

    /// The folder and the name by which calls reach the item. A sandbox may grant an item and not its folder, and then
    /// the name is the whole path.
    func entry() throws -> ItemAddress {
        try unless(\.isDenied) { try parent.openForSearch()[name] } ?? Self.anywhere[FileName(bytes: bytes)]
    }

    private static let anywhere: Descriptor = Descriptor(owning: AT_FDCWD)

    /// The status of the item itself, also where it is a symlink, or nil where there is none.
    func status() throws -> FileStatus? {
        try unless(\.isGone, entry)?.status()
    }

    /// Opens to read. It does not wait for the writer of a FIFO.
    func openFile() throws -> Descriptor {
        let path = FileName(bytes: bytes)
        return try .openSparingLocks(path, in: AT_FDCWD, flags: 0, as: SystemCall(kind: .open, name: path))
    }

    private func open(_ flags: Int32) throws -> Descriptor {
        let call = SystemCall(kind: .open, name: FileName(bytes: bytes))
        return Descriptor(owning: try bytes.withCString { path in try call.run { dp_open(AT_FDCWD, path, flags, 0) } })
    }

    /// Opens the folder, and first makes what is missing of it for this user alone.
    func makePrivateFolder() throws -> Descriptor {
        if let folder = try unless({ $0 == .missing && !names.isEmpty }, openFolder) { return folder }
        let parent = try parent.makePrivateFolder()
        try unless(\.isOccupied) { try parent.makeFolder(name, permissions: 0o700) }
        // What is synced inside the folder lasts only if its own entry does. A failure is no reason to go without the
        // folder, where a draft may be about to rescue the user's work.
        try? parent.sync()
        return try openFolder()
    }
}
