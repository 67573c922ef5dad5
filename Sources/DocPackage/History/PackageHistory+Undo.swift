extension PackageHistory {
    /// What an undo or a redo did.
    public struct Outcome: Sendable {
        /// The steps that it crossed, in that order.
        public let steps: [Step]
        /// What changed on disk.
        public let changes: [PackageChange]
        /// What a person should hear about.
        public let notices: [PackageNotice]
        /// How the changes were committed, or nil where there were none.
        public let commit: CommitMethod?
        /// Why they were committed in that way, for people.
        public let commitReason: String?
    }

    /// Takes back the last `count` steps, in one save that is whole or nothing. Throws `notFound` where there are fewer.
    ///
    /// What other programs changed elsewhere in the package stays. Where they changed the same path it throws
    /// `conflict`, unless `force`: then their version is replaced, and a redo brings it back. Where the history's copy of a file is
    /// damaged it throws `damaged`, unless `force`: then that file stays as it is, with a notice.
    @discardableResult
    public func undo(_ count: Int = 1, force: Bool = false, progress: PackageProgress = PackageProgress()) throws
        -> Outcome
    {
        try cross(count, undoing: true, force: force, progress: progress)
    }

    /// Makes `count` undone steps again, as an undo takes them back. A new step ends that chance.
    @discardableResult
    public func redo(_ count: Int = 1, force: Bool = false, progress: PackageProgress = PackageProgress()) throws
        -> Outcome
    {
        try cross(count, undoing: false, force: force, progress: progress)
    }

    private func cross(_ count: Int, undoing: Bool, force: Bool, progress: PackageProgress) throws -> Outcome {
        let save = UndoSave(of: self, undoing: undoing)
        var options = options
        options.observer = save
        var passedOver: [PackageNotice] = []
        let result = try PackageStore.update(url, options: options, progress: progress) { tree in
            if force { passedOver = try salvageDamagedFiles(in: count, undoing: undoing, from: tree) }
            tree = try explaining("write") { try save.cross(count, from: tree, force ? .forced : .careful) }
        }
        return Outcome(
            steps: save.steps, changes: result.changes, notices: passedOver + result.notices, commit: result.commit,
            commitReason: result.commitReason)
    }
}

/// The save of an undo or a redo. Unlike any other, it fails where the history cannot be written, since the version
/// that it takes away would be lost. One thread uses it, for one save.
private final class UndoSave: CommitObserver, ObservedSave, @unchecked Sendable {
    private let owner: PackageHistory
    private let isUndoing: Bool
    private var opening: Result<HistoryTransaction?, any Error> = .success(nil)
    private var transaction: HistoryTransaction?
    private(set) var steps: [PackageHistory.Step] = []

    init(of owner: PackageHistory, undoing: Bool) {
        self.owner = owner
        isUndoing = undoing
    }

    func observeSave(of form: any PackageForm, named name: String?, state: SystemPath?, progress: PackageProgress)
        -> any ObservedSave
    {
        opening = Result { try HistoryTransaction.open(for: form, state: state, progress: progress) }
        return self
    }

    func willCreate(at path: SystemPath, state: SystemPath?) {}

    /// Goes back over the steps, and records that. Returns the tree to save.
    func cross(_ count: Int, from start: PackageTree, _ manner: StepReversal.Manner) throws -> PackageTree {
        transaction = try opening.get()
        let side: WritableKeyPath<HistoryHead, [HistoryHead.Entry]> = isUndoing ? \.done : \.undone
        let stack = transaction?.head[keyPath: side] ?? []
        guard let transaction, (0...stack.count).contains(count) else {
            throw owner.tooFew(stack.count, to: isUndoing ? "undo" : "redo")
        }
        // Every step is tried before any is written, so that a clash leaves no trace.
        var trees = [start]
        var crossed: [StoredStep] = []
        for entry in stack.suffix(count).reversed() {
            let step = try transaction.history.step(entry.serial)
            let reversal = StepReversal(
                step: step, serial: entry.serial, history: transaction.history, sums: transaction.sums)
            trees.append(try reversal.apply(to: trees[trees.count - 1], manner))
            crossed.append(StoredStep(name: step.name, date: step.date, isUndone: isUndoing))
            steps.append(PackageHistory.Step(step, isUndone: isUndoing))
            transaction.head.dropped.append(entry.serial)
        }
        transaction.head[keyPath: side].removeLast(count)
        for (index, step) in crossed.enumerated() {
            try transaction.push(step, changes: transaction.changes(from: trees[index], to: trees[index + 1]))
        }
        return trees[count]
    }

    func willCommit(_ changes: [NodeChange]) throws {
        try owner.explaining("write") { try transaction?.propose(for: changes) }
    }

    func giveUpSpace() -> Bool { false }

    func didFail() { transaction?.withdraw() }

    func didCommit(isConfirmed: Bool) -> [PackageNotice] { transaction?.complete(isConfirmed: isConfirmed) ?? [] }
}
