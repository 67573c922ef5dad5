/// Leads from a package to its armed stage, where the stage's name beside the package does not.
///
/// A symlink in the state folder, named for the root's inode, finds the stage after the package was moved. A stage that
/// is elsewhere, or has another name, is out of other users' sight, so then an extended attribute of the root names it too.
struct Signpost {
    private static let attribute: FileName = "user.docpkg.stage"

    /// Nil unless the package is a folder, and its inode tells it from others. The symlink is then named for its path.
    private let root: Descriptor?
    private let shelf: SystemPath?
    private let name: FileName
    private let site: PackageSite

    /// Returns nil where the stage can only be beside the package, and the package cannot be followed.
    init?(for site: PackageSite, settings: StoreSettings) throws {
        root = try unless(\.isGone) { try site.root.openFolder() }.flatMap { try $0.traits().makesUpInodes ? nil : $0 }
        (self.site, shelf) = (site, settings.state?.appending([Stage.shelf]))
        guard root != nil || settings.gate.access != nil, shelf.map(site.path.contains) != true else { return nil }
        name =
            try (root?.status()).map { "\($0.inode)-\($0.born.seconds)-\($0.born.nanoseconds)" }
            ?? "at-\(StableHash(site.path.bytes).hexadecimal)"
    }

    /// Returns what must be synced before the commit, beside the folder that holds the stage.
    func point(to stage: Stage) throws -> [Descriptor] {
        let link = { [self] in
            try shelf?.makePrivateFolder().deleteTree(name)
            try shelf?.openForSearch().makeSymlink(name, to: stage.path.bytes)
        }
        if stage.path.parent == site.path.parent {
            // A save does not depend on the state folder.
            try? link()
            if stage.path == StageName.armedPath(beside: site.path) { return [] }
        } else {
            try link()
            // The shelf can be on another disk.
            if stage.path.parent != shelf { try shelf?.openFolder().sync() }
        }
        try unless(\.isRefusal) { try root?.setExtendedAttribute(Self.attribute, to: stage.path.bytes) }
        return [root].compactMap { $0 }
    }

    /// Where the stage may be. Its folder may have been renamed too, with the stage still beside the package.
    func destinations() throws -> [SystemPath] {
        let link = try? shelf?.openForSearch().readSymlink(name)
        let (named, device) = (try root?.extendedAttribute(Self.attribute), try root?.status().device)
        return [link, named].compactMap { $0.map(SystemPath.init) }.flatMap { path in
            // A snapshot of a file system has the same inodes on another device.
            let isElsewhere = (try? path.parent.openForSearch().status().device).map { $0 != device ?? $0 } == true
            return [site.path.parent.appending([path.name])] + (isElsewhere ? [] : [path])
        }
    }

    /// Whether the signpost of any package leads to the stage.
    static func exists(to stage: Stage, settings: StoreSettings) throws -> Bool {
        guard let shelf = try? settings.state?.appending([Stage.shelf]).openFolder() else { return false }
        return try shelf.list().contains { item in
            item.kind == .symlink && (try? SystemPath(shelf.readSymlink(item.name)))?.name == stage.path.name
        }
    }

    /// One that stays leads nowhere, and the next opener removes it.
    func remove() {
        try? shelf?.openForSearch().unlink(name)
        if (try? root?.extendedAttribute(Self.attribute)) != nil {
            try? root?.setExtendedAttribute(Self.attribute, to: nil)
        }
    }
}
