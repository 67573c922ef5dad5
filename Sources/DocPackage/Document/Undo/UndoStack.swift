/// A model with its undo and redo steps and its change count, as a plain value. ``PackageDocument`` is built on it.
///
/// A step holds only what it changed: the stretch of a text that differs, or a reference to a file that need never have
/// been read.
public struct UndoStack<Model: PackageModel>: Sendable {
    struct Step {
        let id: Int
        let name: String
        /// They lead from the state on one side of the step to the state on its other side, in order.
        var patches: [Patch<Model>]
        /// Where taking the step would revert another program's change.
        var clashes: [PackagePath] = []

        /// The ways back from later changes that were no step. They come before `patches`, and the last comes first.
        var absorbed: [Patch<Model>] = []
        /// The paths of those, each once, because there can be a patch for every keystroke.
        var absorbedPaths: Set<PackagePath> = []

        var allPatches: [Patch<Model>] { absorbed.reversed() + patches }
        var paths: [PackagePath] { patches.map(\.path) + absorbedPaths }
        var cost: Int { Self.cost(of: patches) + Self.cost(of: absorbed) }

        func touches(_ others: PathSet) -> Bool {
            patches.contains { others.overlaps($0.path) } || absorbedPaths.contains(where: others.overlaps)
        }

        mutating func prepend(_ earlier: [Patch<Model>]) {
            absorbed += earlier.reversed()
            absorbedPaths.formUnion(earlier.map(\.path))
        }

        static func cost(of patches: [Patch<Model>]) -> Int { patches.reduce(0) { $0 + $1.cost + 128 } }
    }

    /// The newest step, while further edits may join it.
    struct OpenStep {
        /// The state from which the step's patches are worked out again at each edit.
        var origin: Model
        /// Those that lead on from the origin.
        var earlier: [Patch<Model>] = []
        /// What an edit must have changed to join. Nil in a group, which any edit joins.
        let paths: [PackagePath]?
    }

    /// The present state.
    public private(set) var model: Model
    private let format: FieldFormat<Model>
    private let limit: UndoLimit
    var undoSteps: [Step] = []
    var redoSteps: [Step] = []
    var undoCost: Int = 0
    var open: OpenStep?
    private(set) var groups: [String] = []
    /// It rises whenever the model is set, and numbers the steps.
    private(set) var revision: Int = 0
    /// What a registrar has yet to hear, or nil where there is none.
    var events: [UndoEvent]?
    var counter: ChangeCounter = ChangeCounter()

    /// A stack whose first state is `model`, and counts as saved.
    public init(_ model: Model, limit: UndoLimit = UndoLimit()) { self.init(model, format: .model, limit: limit) }

    init(_ model: Model, format: FieldFormat<Model>, limit: UndoLimit) {
        self.model = model
        self.format = format
        self.limit = limit
    }

    /// The name of the step that ``undo()`` would take back, or nil where there is none.
    public var undoName: String? { undoSteps.last?.name }

    /// The name of the step that ``redo()`` would make again, or nil where there is none.
    public var redoName: String? { redoSteps.last?.name }

    /// The number of steps between the present state and the saved one. It is 0 only at that very state: after a
    /// save, an undo and another edit it is 2.
    public var changeCount: Int { counter.distance }

    // MARK: Editing

    /// Makes one step of `change`, unless it throws or changes nothing. With `coalescing` it joins the last step if
    /// that has the same name and changed the same files.
    @discardableResult
    public mutating func edit<Value>(
        _ name: String, coalescing: Bool = false, _ change: (inout Model) throws -> Value
    ) rethrows -> Value {
        var edited = model
        let value = try change(&edited)
        record(edited, name: name, coalescing: coalescing)
        return value
    }

    /// Makes a step to `edited`, and returns the paths that it changed. A step without a name gets one, and coalesces,
    /// if it is like typing.
    @discardableResult
    mutating func record(_ edited: Model, name: String?, coalescing: Bool = false) -> [PackagePath] {
        let back = patches(from: edited, to: model)
        let old = model
        setModel(edited)
        if back.isEmpty { return [] }
        let (paths, isTyping) = (back.map(\.path), name == nil && back.allSatisfy(\.isContinuous))
        let name = groups.first ?? name ?? (isTyping ? "Typing" : "Edit")
        let mayJoin = !groups.isEmpty || coalescing || isTyping
        dropRedoSteps()
        if let open, mayJoin, open.paths == nil || (open.paths == paths && undoName == name), var step = popUndo() {
            step.patches = patches(from: edited, to: open.origin) + open.earlier
            (step.absorbed, step.absorbedPaths) = ([], [])
            counter.position -= 1
            counter.dropStatesAhead()
            events?.append(step.patches.isEmpty ? .dropped(step.id) : .coalesced(step.id))
            if step.patches.isEmpty { self.open = nil } else { pushUndo(step) }
        } else {
            counter.dropStatesAhead()
            open = mayJoin ? OpenStep(origin: old, paths: groups.isEmpty ? paths : nil) : nil
            events?.append(.added(revision, name: name))
            pushUndo(Step(id: revision, name: name, patches: back))
        }
        return paths
    }

    /// Makes a step that nothing joins and that joins nothing, not even an open group.
    mutating func recordAlone(_ edited: Model, name: String) {
        let interrupted = groups
        (groups, open) = ([], nil)
        events?.append(.groupEnded)
        record(edited, name: name)
        groups = interrupted
        if let name = groups.first { events?.append(.groupBegan(name)) }
    }

    /// Makes the next edit a step of its own.
    public mutating func endCoalescing() { if groups.isEmpty { open = nil } }

    /// Makes one step of all edits until the matching ``endGroup()``. Of nested groups, the outermost names it.
    public mutating func beginGroup(_ name: String) {
        endCoalescing()
        if groups.isEmpty { events?.append(.groupBegan(name)) }
        groups.append(name)
    }

    /// Ends the innermost group, if there is one.
    public mutating func endGroup() {
        if groups.popLast() != nil, groups.isEmpty { events?.append(.groupEnded) }
        endCoalescing()
    }

    mutating func setModel(_ new: Model) {
        model = new
        revision += 1
    }

    mutating func dropRedoSteps() {
        guard !redoSteps.isEmpty else { return }
        for step in redoSteps { events?.append(.dropped(step.id)) }
        BackgroundRelease.replace(&redoSteps, with: [])
    }

    // MARK: Undo and redo

    /// Takes back the last step. Returns false where there is none.
    @discardableResult
    public mutating func undo() -> Bool { stepBack() != nil }

    /// Makes the last undone step again. Returns false where there is none.
    @discardableResult
    public mutating func redo() -> Bool { stepForward() != nil }

    /// Returns the paths at which the step has reverted another program's change, or nil where there was no step.
    mutating func stepBack() -> [PackagePath]? {
        guard let step = popUndo() else { return nil }
        counter.position -= 1
        redoSteps.append(take(step))
        return step.clashes
    }

    mutating func stepForward() -> [PackagePath]? {
        guard let step = redoSteps.popLast() else { return nil }
        pushUndo(take(step))
        return step.clashes
    }

    /// Applies a step, and returns the one that leads back.
    private mutating func take(_ step: Step) -> Step {
        let old = model
        setModel(step.allPatches.applied(to: old))
        open = nil
        events?.append(.taken(step.id))
        return Step(id: step.id, name: step.name, patches: patches(from: model, to: old), clashes: step.clashes)
    }

    private mutating func popUndo() -> Step? {
        let step = undoSteps.popLast()
        undoCost -= step?.cost ?? 0
        return step
    }

    private mutating func pushUndo(_ step: Step) {
        undoSteps.append(step)
        undoCost += step.cost
        counter.position += 1
        while undoSteps.count > max(0, limit.steps) || (undoSteps.count > 1 && undoCost > limit.bytes) {
            undoCost -= undoSteps[0].cost
            events?.append(.dropped(undoSteps[0].id))
            BackgroundRelease.replace(&undoSteps[0].patches, with: [])
            if !undoSteps[0].absorbed.isEmpty { BackgroundRelease.replace(&undoSteps[0].absorbed, with: []) }
            undoSteps.removeFirst()
        }
    }

    func patches(from old: Model, to new: Model) -> [Patch<Model>] {
        format.patches(from: old, to: new, at: .root)
    }

    // MARK: The saved state

    /// Takes the present state as the saved one.
    public mutating func markSaved() {
        endCoalescing()
        counter.markSaved()
    }

    /// Notes that the present state is about to be written. Edits from here on are not part of that save.
    mutating func beginSave() {
        endCoalescing()
        counter.beginSave()
    }

    mutating func endSave(succeeded: Bool) { counter.endSave(succeeded: succeeded) }

    /// Notes that what is on disk is no state that undo or redo can reach.
    mutating func loseSavedState() { counter.loseSavedState() }
}
