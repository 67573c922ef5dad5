/// Brings a stage with a record to its end: makes the package whole, and empties the stage.
///
/// A commit whose steps are all done stands. Any other is rolled back, so a save that did not return never shows later.
struct StageRecovery {
    private let stage: Stage
    private var record: StageRecord
    private let site: PackageSite
    private let judge: SlotJudge

    init(of stage: Stage, record: StageRecord, at site: PackageSite) throws {
        self.stage = stage
        self.record = record
        self.site = site
        judge = try SlotJudge(of: stage, record: record)
    }

    private var replacements: [Replacement] { record.steps.compactMap(\.replacement) }

    /// Whether the package at the site is the one that the stage belongs to, or a copy that was made along with it.
    func isOfPackage() throws -> Bool {
        let hasName = site.path.name.description.lowercased() == record.package.description.lowercased()
        guard let found = try site.rootStatus() else {
            // Unless the commit itself took the package away, it has been moved.
            return hasName && (record.version == 1 || replacements.contains { $0.path.isRoot })
        }
        if judge.traits.makesUpInodes { return hasName }
        if judge.isOriginal {
            // A commit may have replaced the root, and a spare has changed places with its folder again and again.
            let known = replacements.flatMap { step in [step.staged, step.old].map { (step.path, $0?.top.stamp.inode) }
            }
            let isKnown = { (path: PackagePath, inode: UInt64?) in try site.place(of: path)?.status?.inode == inode }
            if stage.isSpare { return try known.contains(where: isKnown) }
            if try record.root?.isSameItem(as: found) == true
                || known.contains(where: { try $0.0.isRoot && isKnown($0.0, $0.1) })
            {
                return true
            }
            return hasName && (record.root == nil || !judge.traits.hasStableInodes)
        }
        // Only its items tell a copy of the package from a stranger.
        return try hasName
            && record.steps.contains { step in
                guard let step = step.replacement else {
                    return try step.paths.contains { try site.place(of: $0)?.status != nil }
                }
                guard let (folder, name, found) = try site.place(of: step.path), found != nil else {
                    return record.version == 1
                }
                return try [step.staged, step.old].contains {
                    try $0?.accountsFor(name, in: folder, on: judge.traits) == true
                }
            }
    }

    // MARK: Making the package whole

    /// Whether the package is one version as it stands.
    func isWhole() throws -> Bool {
        let renamer = Renamer(at: site)
        let done = try record.steps.map { try renamer.isDone($0, by: judge) }
        return try record.phase == .undone || !done.contains(false)
            || (!done.contains(true) && !replacements.contains { try $0.slot.has($0.slot.old) })
    }

    /// Lets the commit stand or rolls it back, durably. The stage can be disarmed afterwards.
    mutating func makeWhole() throws {
        guard record.phase != .undone else { return }
        let renamer = Renamer(at: site)
        guard try record.steps.allSatisfy({ try renamer.isDone($0, by: judge) }) else {
            return try rollBack(record.steps[...])
        }
        try renamer.sync(record.steps, with: stage)
    }

    mutating func rollBack(_ steps: ArraySlice<CommitStep>) throws {
        let renamer = Renamer(at: site)
        try renamer.prepare(steps)
        for step in steps.reversed() { try renamer.undo(step, by: judge) }
        try renamer.sync(steps, with: stage)
        // An earlier try may have got this far.
        try unless(\.isGone) { try record.enter(.undone, in: stage) }
        record.phase = .undone
        try stage.folder.sync()
    }

    // MARK: Emptying the stage

    /// Runs `body`, which empties a stage, and returns what a person should hear. What cannot go now stays.
    static func noting(_ stage: Stage, at site: PackageSite, _ body: (RecoveryFolder) throws -> Void) -> [PackageNotice]
    {
        let folder = RecoveryFolder(for: site.path, stage: stage)
        do {
            try body(folder)
            return folder.notices
        } catch {
            if stage.isArmed { stage.giveUp() }
            return folder.notices + [.leftovers(at: stage.path, because: error)]
        }
    }

    /// Deals with each slot of a stage that is not armed. Unless it `isOwnCommit`, which has just been synced, the
    /// commit may have been killed at any point.
    func clear(into recovery: RecoveryFolder, isOwnCommit: Bool = false) throws {
        var (staged, old, doubtful): ([Replacement], [(Replacement, FileName)], [(Replacement, FileName)]) = (
            [], [], []
        )
        for step in replacements {
            let (slot, occupant) = (step.slot, try judge.occupant(of: step))
            if occupant == .staged { staged.append(step) }
            let isRetired = record.phase != .undone && occupant != .staged && occupant != .unknown
            let name = occupant == .old || occupant == .unknown ? slot.new : try slot.has(slot.old) ? slot.old : nil
            if let name, isRetired { old.append((step, name)) } else if let name { doubtful.append((step, name)) }
            if !isOwnCommit { try unless(\.isGone) { try slot.folder.unlink(slot.piecemeal) } }
        }
        // Where another program's work kept a step from being undone, both versions stay to be had.
        let standing = record.phase == .undone ? try record.steps.filter(stands) : []
        for path in standing.compactMap(\.paths.last) { recovery.noteKept(path) }
        for step in staged {
            let isNeeded =
                try record.version > 1 && record.phase == .undone && record.steps.count > 1
                && (!doubtful.isEmpty || !standing.isEmpty
                    || step.staged?.accountsFor(step.slot.new, in: stage.folder, on: judge.traits) == false)
            try isNeeded
                ? recovery.take(step.slot.new, from: stage.folder, as: step.path)
                : stage.folder.deleteTree(step.slot.new)
        }
        recovery.startAnother()
        for (step, name) in doubtful { try recovery.take(name, from: stage.folder, as: step.path) }
        try retire(old, into: recovery, isOwnCommit: isOwnCommit)
        try stage.removeRecord()
    }

    /// Whether a step of a commit that was rolled back still shows in the package.
    private func stands(_ step: CommitStep) throws -> Bool {
        switch step {
        case .replace(let step):
            let occupant = try judge.occupant(of: step)
            return try step.slot.has(step.slot.old) || occupant == .old || occupant == .unknown
                || (occupant == nil && step.old == nil && site.place(of: step.path)?.status != nil)
        case .move(_, _, let to): return try site.place(of: to)?.status != nil
        case .setPermissions: return false
        }
    }

    private func retire(
        _ items: [(step: Replacement, name: FileName)], into recovery: RecoveryFolder, isOwnCommit: Bool
    ) throws {
        guard !items.isEmpty else { return }
        if !isOwnCommit { try Renamer(at: site).sync(record.steps, with: stage) }
        let mayCarry = try isOwnCommit || isOfPackage()
        for (step, name) in items {
            guard let recorded = step.old else { continue }
            let retirement = Retirement(
                stage: stage, top: name, recorded: recorded, origin: step.path, site: mayCarry ? site : nil,
                traits: judge.traits, recovery: recovery)
            if isOwnCommit { try retirement.repeatRemovals() }
            try retirement.run()
        }
    }
}

extension PackageNotice.Kind {
    /// A save was cut short and taken back, except at this path, which another program has used since.
    public static let interruptedSave: PackageNotice.Kind = PackageNotice.Kind("interruptedSave")
}

extension PackageNotice {
    static func leftovers(at path: SystemPath, because error: any Error) -> PackageNotice {
        let cause = (error as? PackageError).map {
            [$0.reason, $0.recoverySuggestion].compactMap { $0 }.joined(separator: ". ")
        }
        return PackageNotice(.leftovers, path: path, "this temporary folder stays for now: \(cause ?? "\(error)")")
    }
}
