/// Deletes from a stage what its commit retired, and only what the record says is there. Anything else is another
/// program's work, which goes into the package or, where that would replace something, into a recovery folder.
///
/// A file is claimed, by a rename to a private name in its folder, before the look that decides on it. So nobody can
/// replace it between that look and the deletion. Every step can be repeated after a kill.
struct Retirement {
    /// Hears of a file that has another name, before it is claimed. That and its deletion move the other's ctime.
    typealias Warning = @Sendable (FileStatus, _ pathInPackage: PackagePath) -> Void

    private let stage: Stage
    /// The name of the retired item in the stage. All paths here start from that item.
    private let top: FileName
    private let record: StageRecord
    private let site: PackageSite
    private let traits: FileSystemTraits
    private let warning: Warning?
    private var recovery: RecoveryFolder
    /// False where the package at the site is not the one that the stage belongs to.
    var carries: Bool = true

    init(of top: FileName, in stage: Stage, record: StageRecord, site: PackageSite? = nil, warning: Warning? = nil)
        throws
    {
        self.top = top
        self.stage = stage
        self.record = record
        self.site = site ?? PackageSite(of: record.package, beside: stage)
        self.warning = warning
        traits = try stage.folder.traits()
        recovery = RecoveryFolder(at: self.site)
    }

    var notices: [PackageNotice] { recovery.notices }

    /// Empties the stage.
    mutating func settle() throws {
        try stage.disarm()
        if let status = try stage.folder.status(of: top) {
            if status.kind == .folder, record.top.stamp.kind == .folder {
                try LinkRemoval(stage: stage, top: top, record: record, traits: traits, warning: warning).run()
                try emptyFolders(from: .root)
            } else {
                try judge(top, in: stage.folder, path: .root, known: record.inventory)
            }
        }
        // A shell that stays in a spare has the stage as its `..`.
        for name in stage.isSpare ? try stage.foreignNames() : [] {
            try recovery.take(name, from: stage.folder, as: PackagePath(components: [name]))
        }
        try stage.discard()
    }

    /// Takes one item, with all that is below it, out of the retired `folder` whose inventory is `known`.
    mutating func remove(_ kind: FileStatus.Kind, at path: PackagePath, from folder: Descriptor, known: Inventory)
        throws
    {
        if try !dispose(of: kind, at: path, in: folder, known: known) { try emptyFolders(from: path) }
    }

    private mutating func emptyFolders(from start: PackagePath) throws {
        var pending: [(path: PackagePath, visits: Int)] = [(start, 0)]
        while let (path, visits) = pending.popLast() {
            let names = [top] + path.components
            let (parent, name) = (try stage.folder.openFolder(at: names.dropLast()), path.name ?? top)
            if visits > 0 {
                // A program whose working folder this is can add to it until the moment that it goes.
                guard try unless({ $0.isOccupied && visits < 100 }, { try parent.removeFolder(name) }) == nil else {
                    continue
                }
            }
            pending.append((path, visits + 1))
            let folder = try parent.openForEmptying(name)
            let known = record.inventory.folder(at: path) ?? Inventory()
            let (listing, claim) = (try folder.list(), known.claimName)
            if listing.contains(where: { $0.name == claim }) { try judgeClaim(in: folder, at: path, known: known) }
            for item in listing where item.name != claim {
                let path = path.appending(item.name)
                if try !dispose(of: item.kind, at: path, in: folder, known: known) { pending.append((path, 0)) }
            }
        }
    }

    /// Deals with one item below the top. Returns false for a folder, whose items must be dealt with one by one.
    private mutating func dispose(
        of kind: FileStatus.Kind, at path: PackagePath, in folder: Descriptor, known: Inventory
    ) throws -> Bool {
        let name = path.name ?? top
        return try unless(\.isGone) {
            guard kind == .folder else {
                try judge(name, in: folder, path: path, known: known)
                return true
            }
            if known.folders[name] != nil { return false }
            if try carry(name, from: folder, to: path) { return true }
            if try live(path)?.status?.kind == .folder { return false }
            try recovery.take(name, from: folder, as: record.path.appending(path: path))
            return true
        } ?? true
    }

    /// Goes on with a file that was claimed when its process was killed. Its inode tells the name that it had.
    private mutating func judgeClaim(in folder: Descriptor, at path: PackagePath, known: Inventory) throws {
        let claim = known.claimName
        guard let found = try folder.status(of: claim) else { return }
        let owner = (known.files.items + known.staged.items).first { _, item in
            traits.hasStableInodes
                ? [item.stamp.inode, item.twin].contains(found.inode) : item.isUnchanged(found, on: traits)
        }
        // A link that a spare gained last is not in its record yet.
        let listing = try owner == nil ? unless(\.isOutOfReach) { try liveFolder(path).list() } : nil
        guard let name = owner?.name ?? listing?.first(where: { $0.inode == found.inode })?.name else {
            return try recovery.take(claim, from: folder, as: record.path.appending(path: path).appending(claim))
        }
        try judge(claim, in: folder, path: path.appending(name), known: known)
    }

    /// Decides on the item at `name`, which stands or stood at `path`. One that `wasDisplaced` has just left the
    /// package to make room for a stray.
    private mutating func judge(
        _ name: FileName, in folder: Descriptor, path: PackagePath, known: Inventory, wasDisplaced: Bool = false
    ) throws {
        guard let seen = try folder.status(of: name) else { return }
        let expected = path.name.map { known.files[$0] } ?? record.top
        let versions = [expected, path.name.flatMap { known.staged[$0] }].compactMap { $0 }
        let isInPackage = { [self] (file: FileStatus) in
            try file.links > 1 && live(path)?.status?.isSameItem(as: file) == true
        }
        var name = name
        var wasShared = false
        if try versions.contains(where: { mayBe($0, seen) }) || isInPackage(seen) {
            if seen.links > 1 { warning?(seen, record.path.appending(path: path)) }
            if !path.isRoot, case let claim = known.claimName, name != claim {
                try folder.rename(name, to: folder, as: claim)
                name = claim
            }
            guard let found = try folder.status(of: name) else { return }
            wasShared = expected?.isLink(found, on: traits) == true
            let isUnchanged = try versions.contains {
                try $0.hasSameBytes(as: name, status: found, in: folder) ?? $0.isUnchanged(found, on: traits)
            }
            // A write in place to a shared file has reached the package too, unless that had let go of it by then.
            if try isUnchanged || (wasShared && !wasDisplaced && !wasWrittenAlone(seen, at: path)) || isInPackage(found)
            {
                return try folder.unlink(name)
            }
        }

        // What the save or the package let go of does not go back there.
        if carries, !wasShared, !wasDisplaced, expected?.role != .dropped,
            let (liveFolder, liveName, status) = try live(path)
        {
            if status == nil, try carry(name, from: folder, to: path) { return }
            if let status, expected?.isUnchanged(status, on: traits) == true {
                if try !folder.exchange(name, with: liveName, in: liveFolder) {
                    try folder.rename(name, to: liveFolder, replacing: liveName)
                }
                try liveFolder.sync()
                return try judge(name, in: folder, path: path, known: known, wasDisplaced: true)
            }
        }
        try recovery.take(name, from: folder, as: record.path.appending(path: path))
    }

    /// Whether a file that has no other name left was written after the last change to its folder in the package, and
    /// so after it lost its name there. An mtime past the ctime was set, and tells of no write.
    private func wasWrittenAlone(_ file: FileStatus, at path: PackagePath) throws -> Bool {
        guard file.links == 1, file.modified <= file.changed else { return false }
        for place in path.ancestors.reversed() {
            guard let folder = try unless(\.isOutOfReach, { try liveFolder(place).status() }) else { continue }
            return file.modified > folder.modified
        }
        return false
    }

    /// A file that is plainly another's is not claimed, so that it has its name whenever a kill comes.
    private func mayBe(_ item: RecordedItem, _ found: FileStatus) -> Bool {
        found.kind == item.stamp.kind
            && (item.digest != nil || item.isLink(found, on: traits) || item.isUnchanged(found, on: traits))
    }

    private func liveFolder(_ path: PackagePath) throws -> Descriptor {
        try site.parent.openFolder(at: [site.path.name] + record.path.components + path.components)
    }

    /// The place in the package for a path of the record, or nil where its folder is gone.
    private func live(_ path: PackagePath) throws -> (folder: Descriptor, name: FileName, status: FileStatus?)? {
        guard let name = path.name, let folder = try unless(\.isOutOfReach, { try liveFolder(path.parent) }) else {
            return nil
        }
        return (folder, name, try folder.status(of: name))
    }

    /// Moves an item into the package. Returns false where its place is taken or gone.
    private func carry(_ name: FileName, from source: Descriptor, to path: PackagePath) throws -> Bool {
        guard carries, let (folder, liveName, _) = try live(path),
            try unless({ $0.isOccupied || $0.isDenied }, { try source.rename(name, to: folder, as: liveName) }) != nil
        else { return false }
        try folder.sync()
        return true
    }
}
