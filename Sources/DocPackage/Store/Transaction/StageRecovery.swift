/// Brings a stage with a record to its end: tells how far its commit got, makes the package whole, and empties it.
final class StageRecovery {
    /// Which version a slot's `new` holds, since an exchange puts the old item under that name.
    enum Occupant {
        case staged, old, unknown
    }

    let stage: Stage
    let site: PackageSite
    var record: StageRecord
    private(set) var traits: FileSystemTraits
    /// False in a copy of the stage, whose inodes are not the recorded ones.
    private let isOriginal: Bool

    init(of stage: Stage, record: StageRecord, at site: PackageSite) throws {
        self.stage = stage
        self.record = record
        self.site = site
        // Where a file system makes up inode numbers, a copy cannot be told.
        isOriginal = try stage.traits.makesUpInodes || stage.folder.status().inode == record.stageInode
        traits = stage.traits
        traits.hasStableInodes = traits.hasStableInodes && isOriginal
    }

    var replacements: [Replacement] { record.steps.compactMap(\.replacement) }

    /// Whether the package at the site is the one that the stage belongs to, or a copy that was made along with it.
    func isOfPackage() throws -> Bool {
        let hasName = site.path.name.description.lowercased() == record.package.description.lowercased()
        guard let found = try site.root.status() else {
            // Unless the commit itself took the package away, it has been moved.
            return hasName && (record.version == 1 || replacements.contains { $0.path.isRoot })
        }
        if traits.makesUpInodes { return hasName }
        if isOriginal {
            // A commit may have replaced the root, and a spare has changed places with its folder again and again.
            let holdsKnownInode = try replacements.filter { stage.isSpare || $0.path.isRoot }.contains { step in
                try [step.staged?.top.stamp.inode, step.old?.top.stamp.inode].contains(
                    site.status(of: step.path)?.inode)
            }
            if holdsKnownInode || stage.isSpare { return holdsKnownInode }
            return record.root?.isSameItem(as: found) == true
                || (hasName && (record.root == nil || !traits.hasStableInodes))
        }
        // Only its items tell a copy of the package from a stranger.
        return try hasName
            && record.steps.contains { step in
                guard let step = step.replacement else {
                    return try step.paths.contains { try site.status(of: $0) != nil }
                }
                guard let item = try site.address(of: step.path), try item.exists() else { return record.version == 1 }
                return try [step.staged, step.old].contains { try $0?.accountsFor(item, on: traits) == true }
            }
    }

    /// Returns nil where the name is free.
    func occupant(of step: Replacement) throws -> Occupant? {
        guard let found = try step.slot.new.status() else { return nil }
        if stage.isSpare { return isOriginal ? .old : .unknown }
        guard let staged = step.staged, let old = step.old?.top, try !step.slot.old.exists() else { return .staged }
        let comparesInodes = isOriginal && !traits.makesUpInodes
        if comparesInodes, found.inode == staged.top.stamp.inode { return .staged }
        if traits.hasStableInodes || (comparesInodes && found.inode == old.stamp.inode) { return .old }
        if record.version == 1 { return !isOriginal ? .unknown : found.stamp == old.stamp ? .old : .staged }
        if try found.kind != old.stamp.kind || staged.accountsFor(step.slot.new, on: traits) { return .staged }
        return found.kind != .folder && old.hasStamp(of: found, on: traits) ? .old : .unknown
    }

    // MARK: Emptying the stage

    /// Deals with each slot of a stage that is not armed. Unless it `isOwnCommit`, which has just been synced, the
    /// commit may have been killed at any point. `keep` may take what it needs from the retired items.
    func clear(
        into recovery: RecoveryFolder, isOwnCommit: Bool = false,
        isBeingCleaned: (Retirement) throws -> Bool = { _ in false },
        keep: () throws -> Void = {}
    ) throws {
        let isUndone = record.phase == .undone
        var staged: [Replacement] = []
        var leftovers: [(step: Replacement, item: ItemAddress, isRetired: Bool)] = []
        for step in replacements {
            let (slot, occupant) = (step.slot, try occupant(of: step))
            if occupant == .staged { staged.append(step) }
            if let item = occupant == .old || occupant == .unknown ? slot.new : try slot.old.exists() ? slot.old : nil {
                leftovers.append((step, item, !isUndone && occupant != .staged && occupant != .unknown))
            }
            if !isOwnCommit { try unless(\.isGone, slot.piecemeal.unlink) }
        }
        // Where another program's work kept a step from being undone, both versions stay to be had.
        let standing = isUndone ? try record.steps.filter(stands) : []
        for path in standing.compactMap(\.paths.last) { recovery.noteKept(path) }
        for step in staged {
            let isNeeded =
                try isUndone && record.steps.count > 1
                && (!leftovers.isEmpty || !standing.isEmpty
                    || step.staged?.accountsFor(step.slot.new, on: traits) == false)
            try isNeeded ? recovery.take(step.slot.new, as: step.path) : stage.folder.deleteTree(step.slot.new.name)
        }
        recovery.startAnother()
        for (step, item, isRetired) in leftovers where !isRetired { try recovery.take(item, as: step.path) }
        let retired = leftovers.filter(\.isRetired)
        if !isOwnCommit, !retired.isEmpty { try Renamer(at: site).sync(record.steps, with: stage) }
        let mayCarry = try !retired.isEmpty && (isOwnCommit || isOfPackage())
        let retirements = retired.compactMap { step, item, _ in
            step.old.map {
                Retirement(
                    top: item, recorded: $0, origin: step.path, site: mayCarry ? site : nil, traits: traits,
                    recovery: recovery)
            }
        }
        for swap in retirements where isOwnCommit && swap.recorded.top.role == .copied {
            if try !isBeingCleaned(swap) {
                try swap.repeatRemovals()
            } else if try swap.top.exists() {
                try recovery.take(swap.top, as: swap.origin)
            }
        }
        try keep()
        for retirement in retirements { try retirement.run() }
        try stage.removeRecord()
    }

    /// Whether a step of a commit that was rolled back still shows in the package.
    private func stands(_ step: CommitStep) throws -> Bool {
        switch step {
        case .replace(let step):
            let occupant = try occupant(of: step)
            return try step.slot.old.exists() || occupant == .old || occupant == .unknown
                || (occupant == nil && step.old == nil && site.status(of: step.path) != nil)
        case .move(_, _, let to): return try site.status(of: to) != nil
        case .setPermissions: return false
        }
    }
}
