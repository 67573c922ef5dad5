/// One save of a folder package, under its exclusive lock. It chooses the commit, and tells a `Transaction` what to
/// build and what to check.
final class FolderSave {
    let lock: PackageLock
    let index: FolderIndex
    private(set) var plan: SavePlan
    /// A cleaner passes once, so a swap starts again in a stage that it has not seen. An indexer would list that too.
    private var hasLeftListedStage: Bool = false

    init(_ changes: [NodeChange], lock: PackageLock, index: FolderIndex) throws {
        self.lock = lock
        self.index = index
        plan = SavePlan(changes)
        try requireWritable()
        // A rename cannot go to a name that the file system takes for one in use.
        if try !changes.contains(where: { try $0.old == nil && isTaken($0.path) }) { try plan.findMoves() }
    }

    private func result(of findings: CommitChoice.Findings) throws -> SaveResult {
        switch CommitChoice(lock.settings.commit, findings) {
        case .use(let method, let reason):
            return SaveResult(plan.changes, commit: method, because: reason)
        case .refuse(let obstacle):
            throw PackageError(
                .unsupported, at: lock.path.location, reason: "a swap was asked for, but \(obstacle.description)",
                suggestion: "Let the commit be chosen automatically, or ask for one in place")
        }
    }

    /// Throws what a save would, as far as that can be told without staging.
    func rehearse() throws -> SaveResult {
        let look = try SwapLook(for: plan, lock: lock, index: index)
        let update = try leavingItems(moving: plan.moves)
        try requireUnchanged(update)
        if plan.renameCount > 1 || !plan.replacements.isEmpty {
            try requireRetirable(
                update.dropped, into: Stage.place(for: lock.path, settings: lock.settings).openFolder())
        }
        return try result(of: look.findings)
    }

    /// Returns once the renames are done. It throws only where the package is as it was. The transaction holds no old
    /// node, so that only snapshots keep retired files alive.
    func perform() throws -> (result: SaveResult, committed: Transaction) {
        let look = try SwapLook(for: plan, lock: lock, index: index)
        var findings = look.findings
        // What a file system refuses shows only when it is tried. Each refusal leads to a commit that asks less of it.
        while true {
            var chosen = try result(of: findings)
            do {
                let committed = try commit(swapping: chosen.commit == .swap, look)
                if chosen.commit == .rename, committed.wasArmed {
                    chosen = SaveResult(
                        plan.changes, commit: .inPlace, because: "one rename cannot make this change here")
                }
                return (chosen, committed)
            } catch let obstacle as SwapObstacle {
                findings.obstacle = obstacle
            } catch is Transaction.NoExchange {
                findings.obstacle = SwapObstacle(
                    .noExchange, at: chosen.commit == .swap ? look.top : plan.changes[0].path)
            } catch is Transaction.StageWasListed {
                hasLeftListedStage = true
            } catch is Renamer.FolderIsFixed {
                plan.moves = [:]
                findings.obstacle = SwapObstacle(.noExchange, at: plan.changes.first { $0.new == nil }?.path)
            }
        }
    }

    private func commit(swapping isSwap: Bool, _ look: SwapLook) throws -> Transaction {
        let update = try leavingItems(moving: isSwap ? [:] : plan.moves)
        try requireUnchanged(update)
        let requireSameFolders = try watchFolders()
        let transaction = try Transaction(
            for: lock.path, settings: lock.settings,
            withoutExchange: isSwap || lock.settings.commit == .swap ? .none : .twoRenames,
            progress: lock.progress)
        let live = LiveItems(lock: lock, index: index, plan: plan, update: update, for: transaction)
        try transaction.commit {
            let items = isSwap ? plan.items : plan.replacements
            // Renames and changes of mode alone need nothing staged.
            guard isSwap || !items.isEmpty else { return try InPlaceSteps(live).steps() }
            let stage = try transaction.staging().stage.folder
            if isSwap { transaction.listings = try ListingWatch(on: stage).map { ($0, !hasLeftListedStage) } }
            try requireRetirable(live.update.dropped, into: stage)
            let stager = try TreeStager(
                for: items.compactMap { change in change.new.map { (change.path, $0) } }, in: transaction,
                isIndexed: index.use == .lasting, live: live)
            defer { live.update.staged = stager.staged }
            return try isSwap
                ? [FolderMirror(look: look, live: live, stager: stager).step()]
                : InPlaceSteps(live).steps(staging: stager)
        } checkAgain: {
            try requireUnchanged(live.update)
            try requireSameFolders()
            if isSwap { try look.checkAgain() }
        } rename: { rename in
            try index.apply(live.update, lock: lock) {
                try rename()
                if isSwap, look.top.isRoot { lock.moveToExtension() }
                return transaction.retired
            }
        }
        return transaction
    }
}
