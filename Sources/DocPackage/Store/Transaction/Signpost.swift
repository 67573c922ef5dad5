/// Leads from a package to its armed stage, where the stage's name beside the package does not.
///
/// A symlink in the state folder, named for the root's inode, finds the stage after the package was moved. A stage in
/// the state folder is out of other users' sight, so then an extended attribute of the root names it too.
struct Signpost {
    private static let attribute: FileName = "user.docpkg.stage"

    private let root: Descriptor
    private let shelf: SystemPath?
    private let name: FileName
    private let site: PackageSite

    /// Returns nil unless the package is a folder, and its inode tells it from others.
    init?(for site: PackageSite, state: SystemPath?) throws {
        guard let root = try unless(\.isGone, { try site.folder(at: .root) }), try !root.traits().makesUpInodes else {
            return nil
        }
        let status = try root.status()
        self.root = root
        self.site = site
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

    /// Where the stage may be. Its folder may have been renamed too, with the stage still beside the package.
    func destinations() throws -> [SystemPath] {
        let link = try? shelf?.openForSearch().readSymlink(name)
        return try [link, root.extendedAttribute(Self.attribute)].compactMap { $0.map(SystemPath.init) }.flatMap {
            path in
            // A snapshot of a file system has the same inodes on another device.
            let isElsewhere =
                try (try? path.parent.openForSearch().status().device).map { try $0 != root.status().device } == true
            return [site.path.parent.appending([path.name])] + (isElsewhere ? [] : [path])
        }
    }

    /// One that stays leads nowhere, and the next opener removes it.
    func remove() {
        try? shelf?.openForSearch().unlink(name)
        if (try? root.extendedAttribute(Self.attribute)) != nil {
            try? root.setExtendedAttribute(Self.attribute, to: nil)
        }
    }
}
