/// Makes the stage of a commit that a crash could leave half done one that every opener of the package finds.
///
/// Beside its package or inside it, the stage is found by its name. Two *signposts* lead to it otherwise. A symlink in
/// the state folder finds it after the package was moved. An extended attribute of the root names a stage that is
/// elsewhere or has another name, and so is out of other users' sight.
struct Arming {
    private static let attribute: FileName = "user.docpkg.stage"

    private let site: PackageSite
    private let settings: StoreSettings
    /// Nil unless the package is a folder, and its inode tells it from others.
    private let root: Descriptor?
    /// It is named for the root's inode, and else for the package's path where a file access may put the stage elsewhere.
    private let symlink: SystemPath?

    init(for site: PackageSite, settings: StoreSettings) throws {
        (self.site, self.settings) = (site, settings)
        root = try unless(\.isOutOfReach) { try site.root.openFolder() }.flatMap {
            try $0.traits().makesUpInodes ? nil : $0
        }
        let name: FileName? =
            try (root?.status()).map { "\($0.inode)-\($0.born.seconds)-\($0.born.nanoseconds)" }
            ?? settings.gate.access.map { _ in "at-\(StableHash(site.path.bytes).hexadecimal)" }
        symlink = name.flatMap { settings.state?.appending([Stage.shelf, $0]) }.flatMap {
            site.path.contains($0) ? nil : $0
        }
    }

    /// Where a stage is found by its name. Anywhere else, packages of one name could share a folder.
    var usualPlaces: [SystemPath] {
        [site.path.parent.appending([StageName.armed(for: site.path.name).text])]
            + (settings.gate.access == nil ? [] : [site.path.appending([StageName.armedInside.text])])
    }

    /// Returns what must be synced before the commit. A stage in a folder that a restart may empty goes into the package.
    func arm(_ stage: Stage, changesRoot: Bool) throws -> [Descriptor] {
        let goesInside = try settings.gate.hasTemporaryStagingFolder(for: site.path)
        guard !goesInside || !changesRoot else {
            throw PackageError(
                .unsupported, at: site.path.location,
                reason: "this would change the package's own folder in several steps, which a power cut could leave "
                    + "half done on this volume",
                suggestion: "Save under a new name")
        }
        let (left, place) = (goesInside ? [stage.parent] : [], goesInside ? site.path : stage.path.parent)
        // An earlier package of this name may have left its stage there.
        let usual = usualPlaces.first { $0.parent == place }
        if try usual.flatMap({ path in try unless(\.isOccupied) { try stage.rename(to: path) } }) == nil {
            try stage.rename(to: place.appending([StageName.armedAtRandom().text]))
        }
        return try left + [stage.parent] + point(to: stage.path)
    }

    private func point(to stage: SystemPath) throws -> [Descriptor] {
        do {
            if let symlink, case let shelf = try symlink.parent.makePrivateFolder() {
                try shelf.deleteTree(symlink.name)
                try shelf.makeSymlink(symlink.name, to: stage.bytes)
                // The shelf can be on another disk.
                if ![site.path.parent, symlink.parent].contains(stage.parent) { try shelf.sync() }
            }
        } catch  where stage.parent == site.path.parent {
            // A save with its stage beside the package does not depend on the state folder.
        }
        guard let root, stage != usualPlaces[0] else { return [] }
        try unless(\.isRefusal) { try root.setExtendedAttribute(Self.attribute, to: stage.bytes) }
        return [root]
    }

    /// A stage that is inside the package leaves it, for good, before anything can list the package again.
    func disarm(_ stage: Stage) throws {
        guard stage.isArmed else { return }
        let left = stage.path.parent == site.path ? stage.parent : nil
        let place = try left == nil ? stage.path.parent : Stage.place(for: site.path, settings: settings)
        try stage.rename(to: place.appending([StageName.fresh().text]))
        if let left { for folder in [left, stage.parent] { try folder.sync() } }
    }

    /// Where the signposts say that a stage may be. Its folder may have been renamed too, with the stage still beside
    /// the package. And iOS gives the folder that an app lends a new path at each update.
    func markedPlaces() throws -> [SystemPath] {
        let link = symlink.flatMap { try? $0.parent.openForSearch().readSymlink($0.name) }
        let (named, device) = (try root?.extendedAttribute(Self.attribute), try root?.status().device)
        return [link, named].compactMap { $0.map(SystemPath.init) }.flatMap { path in
            let lent = (try? settings.gate.stagingFolder(for: site.path))?.appending([path.name])
            if let lent, (try? lent.status()) != nil { return [lent] }
            // A snapshot of a file system has the same inodes on another device.
            let isElsewhere = (try? path.parent.openForSearch().status().device).map { $0 != device ?? $0 } == true
            return [site.path.parent.appending([path.name])] + (isElsewhere ? [] : [path])
        }
    }

    /// Whether the signpost of any package leads to the stage.
    func isMarked(_ stage: Stage) throws -> Bool {
        guard let shelf = try? settings.state?.appending([Stage.shelf]).openFolder() else { return false }
        return try shelf.list().contains { item in
            item.kind == .symlink && (try? SystemPath(shelf.readSymlink(item.name)))?.name == stage.path.name
        }
    }

    /// One that stays leads nowhere, and the next opener removes it.
    func removeSignposts() {
        try? symlink?.entry().unlink()
        if (try? root?.extendedAttribute(Self.attribute)) != nil {
            try? root?.setExtendedAttribute(Self.attribute, to: nil)
        }
    }
}
