/// Leads from a package to its armed stage, where the stage's name beside the package does not.
///
/// A symlink in the state folder, named for the root's inode, finds the stage after the package was moved. A stage in
/// the state folder is out of other users' sight, so then an extended attribute of the root names it too.
struct Signpost {
    private static let attribute: FileName = "user.docpkg.stage"

    private let root: Descriptor
    private let shelf: SystemPath?
    private let name: FileName

    /// Returns nil unless the package is a folder.
    init?(for site: PackageSite, state: SystemPath?) throws {
        guard let root = try unless(\.isGone, { try site.folder(at: .root) }) else { return nil }
        let status = try root.status()
        self.root = root
        shelf = state?.appending([Stage.shelf])
        name = "\(status.inode)-\(status.born.seconds)-\(status.born.nanoseconds)"
        guard shelf.map(site.path.contains) != true else { return nil }
    }

    /// Returns what must be synced before the commit, beside the folder that holds the stage.
    func point(to stage: Stage) throws -> [Descriptor] {
        let link = { [self] in
            try shelf?.makePrivateFolder().deleteTree(name)
            try shelf?.openForSearch().makeSymlink(name, to: stage.path.bytes)
        }
        guard stage.path.parent == shelf else {
            // A save does not depend on the state folder.
            try? link()
            return []
        }
        try link()
        try unless(\.isRefusal) { try root.setExtendedAttribute(Self.attribute, to: stage.path.bytes) }
        return [root]
    }

    func destinations() throws -> [SystemPath] {
        let link = try? shelf?.openForSearch().readSymlink(name)
        return [link, try root.extendedAttribute(Self.attribute)].compactMap { $0.map(SystemPath.init) }
    }

    /// One that stays leads nowhere, and the next opener removes it.
    func remove() {
        try? shelf?.openForSearch().unlink(name)
        if (try? root.extendedAttribute(Self.attribute)) != nil {
            try? root.setExtendedAttribute(Self.attribute, to: nil)
        }
    }
}
