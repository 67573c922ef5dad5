/// Where a package is, or was. It needs no access to the folder around the package.
struct PackageSite: Sendable {
    let path: SystemPath
    /// Its folder is open only to reach the package.
    let root: ItemAddress

    init(_ path: SystemPath) throws {
        self.path = path
        root = try path.entry()
    }

    /// The parent, open to be listed or synced. Nil where that is denied.
    func openParent() throws -> Descriptor? {
        try root.name == path.name ? unless(\.isDenied) { try root.folder.openFolder(".") } : nil
    }

    /// Nil where the folder that would hold the item is gone.
    func address(of path: PackagePath) throws -> ItemAddress? {
        try unless(\.isOutOfReach) { try root.appending(path) }
    }

    func status(of path: PackagePath) throws -> FileStatus? { try address(of: path)?.status() }
}
