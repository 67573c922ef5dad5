/// A look through the folder that a save would swap: what stays in it, and whether anything stands in the way.
struct SwapLook {
    struct Folder: Sendable {
        let path: PackagePath
        let status: FileStatus
        /// The unchanged items that are not folders.
        var files: [(name: FileName, status: FileStatus)] = []
    }

    private static let repositories: Set<FileName> = [".git", ".hg", ".svn"]

    let top: PackagePath
    /// The folders that stay, each before those in it. They are all there only if the look did not stop early.
    private(set) var folders: [Folder] = []
    private(set) var findings: CommitChoice.Findings
    private let root: Descriptor
    private let policy: CommitPolicy

    /// It stops at the first obstacle that matters, and where the folder proves too large for so small a change.
    init(for plan: SavePlan, lock: PackageLock, index: FolderIndex) throws {
        (top, root, policy) = (plan.commonFolder, lock.item, lock.settings.commit)
        findings = CommitChoice.Findings(renames: plan.renameCount)
        guard plan.renameCount > 1, policy != .inPlace else { return }
        let limit = policy == .automatic && plan.renameCount <= CommitChoice.mostRenames ? CommitChoice.mostLinks : .max
        do {
            for path in lock.settings.external where top.contains(path) || path.contains(top) {
                try note(.external, at: path)
            }
            for path in top.ancestors + [top] where path.name.map(Self.repositories.contains) == true {
                try note(.repository, at: path)
            }
            if !index.traits.isLocal { try note(.unknownFileSystem, at: .root) }
            // Only a folder that the save drops can hold more items of the index than it has changes.
            let dropsFolders = plan.items.contains { $0.old?.kind == .folder }
            if limit < .max, !dropsFolders, index.knowsMore(than: limit + plan.changes.count, below: top) {
                findings.unchangedItems = limit + 1
                return
            }
            try requireRenamable(plan, lock: lock)
            guard let listings = try list(plan, limit: limit, progress: lock.progress) else { return }
            for listing in listings {
                try lock.progress.checkCancellation()
                try unless(\.isGone) { try examine(listing) }
            }
        } catch let obstacle as SwapObstacle {
            findings.obstacle = obstacle
        }
    }

    /// Throws `SwapObstacle` where another program has changed a folder since it was listed.
    func checkAgain() throws {
        for folder in folders where try status(of: folder.path)?.changed != folder.status.changed {
            try note(.outsideChange, at: folder.path)
        }
    }

    private func status(of folder: PackagePath) throws -> FileStatus? {
        try unless(\.isGone) { try root.openFolder(at: folder.components).status() }
    }

    private func note(_ kind: SwapObstacle.Kind, at path: PackagePath?) throws {
        if case let obstacle = SwapObstacle(kind, at: path), obstacle.matters(to: policy) { throw obstacle }
    }

    /// A folder moves to another parent only where it can be written itself, before the save and after it.
    private func requireRenamable(_ plan: SavePlan, lock: PackageLock) throws {
        if top.isRoot {
            if try !Self.mayReplaceRoot(lock) { try note(.readOnly, at: nil) }
        } else if try unless(\.isOutOfReach, { try root.openFolder(at: top.parent.components).isWritable() }) == false {
            try note(.readOnly, at: top.parent)
        }
        let permissions = try plan.changes.first { $0.path == top }?.new?.permissions()
        if try (permissions ?? 0o700) & (status(of: top)?.permissions ?? 0o700) & 0o700 != 0o700 {
            try note(.readOnly, at: top)
        }
    }

    /// A sandbox that forbids the package's parent can still let the package be replaced. Only trying it tells.
    private static func mayReplaceRoot(_ lock: PackageLock) throws -> Bool {
        do {
            try lock.path.parent.openForSearch().requireWritable()
            return true
        } catch let error as SystemError where error.isOutOfReach || error.isReadOnly {
            return error.isForbidden && lock.settings.gate.access != nil
        }
    }

    private typealias Listing = (
        path: PackagePath, status: FileStatus, stays: Bool, files: [(name: FileName, stays: Bool)]
    )

    /// Goes by names alone. Returns nil once more than `limit` items are unchanged.
    private mutating func list(_ plan: SavePlan, limit: Int, progress: PackageProgress) throws -> [Listing]? {
        let home = try root.status()
        var listings: [Listing] = []
        // What only moves would be linked too, so it counts as unchanged.
        var pending = [(path: top, stays: true, counts: true)]
        while let (path, stays, counts) = pending.popLast() {
            try progress.checkCancellation()
            try path.checkDepth()
            if limit < .max, counts, path.components.count - top.components.count > CommitChoice.mostLevels {
                try note(.deep, at: top)
            }
            let read = { [root] in try root.folder(at: path).map { try ($0.status(), $0.list()) } }
            guard let found = try unless(\.isDenied, read) else { throw SwapObstacle(.unreadable, at: path) }
            guard let (status, items) = found else { continue }
            var listing: Listing = (path, status, stays, [])
            if !listing.status.sharesMount(with: home) { try note(.mount, at: path) }
            for item in items {
                let inner = path.appending(item.name)
                let isChanged = plan.itemPaths.contains(inner)
                let isCounted = isChanged ? plan.moves[inner] != nil : counts
                if Self.repositories.contains(item.name) { try note(.repository, at: inner) }
                if item.name.databaseOfSidecar != nil { try note(.sidecar, at: inner) }
                findings.unchangedItems += isCounted ? 1 : 0
                if findings.unchangedItems > limit { return nil }
                if item.kind == .folder {
                    pending.append((inner, stays && !isChanged, isCounted))
                } else {
                    listing.files.append((item.name, stays && !isChanged))
                }
            }
            listings.append(listing)
        }
        return listings
    }

    private mutating func examine(_ listing: Listing) throws {
        let (path, folder) = (listing.path, try root.openFolder(at: listing.path.components))
        if listing.status.owner.user != FileOwner.currentUser {
            try note(folder.isWritable() ? .otherOwner : .readOnly, at: path)
        }
        var kept = Folder(path: path, status: listing.status)
        var opened: [(name: FileName, size: Int64)] = []
        for case ((let name, let stays), let status?) in zip(
            listing.files, try folder.statuses(of: listing.files.map(\.name)))
        {
            if status.owner.user != FileOwner.currentUser { try note(.otherOwner, at: path.appending(name)) }
            if !status.sharesMount(with: listing.status) { try note(.mount, at: path.appending(name)) }
            if status.isDataless { try note(.dataless, at: path.appending(name)) }
            if status.kind == .file, policy != .swap || FileUse.isDatabaseSize(status.size) {
                opened.append((name, status.size))
            }
            if stays { kept.files.append((name, status)) }
            // A database is empty until its first transaction has ended.
            if status.size == 0, try folder.isDatabaseInUse(name, status: status) {
                try note(.database, at: path.appending(name))
            }
        }
        for (file, use) in zip(opened, try folder.uses(of: opened)) where use.isDatabase || use.isLocked {
            try note(use.isDatabase ? .database : .locked, at: path.appending(file.name))
        }
        if listing.stays { folders.append(kept) }
    }
}
