extension PackageDocument {
    /// Makes one undo step of `change`, named for the Edit menu. If it throws or changes nothing, there is no step.
    ///
    /// With `coalescing` it joins the last step, if that has the same name, changed the same files, was made within a
    /// second and has not been saved.
    @discardableResult
    public func edit<Value>(_ name: String, coalescing: Bool = false, _ change: (inout Model) throws -> Value) rethrows
        -> Value
    {
        try record(name: name, coalescing: coalescing, change)
    }

    /// Sets one property, as a step with this name. Repeated calls coalesce, as those of a slider should.
    public func set<Value>(_ property: WritableKeyPath<Model, Value>, to value: Value, named name: String) {
        edit(name, coalescing: true) { $0[keyPath: property] = value }
    }

    /// Changes the model without making an undo step. The change is saved like any other, and one that brings back
    /// the saved state leaves the document clean.
    ///
    /// Undo works file by file: taking back an earlier step of the same file takes this change back too.
    @discardableResult
    public func editWithoutUndo<Value>(_ change: (inout Model) throws -> Value) rethrows -> Value {
        var edited = core.model
        let value = try change(&edited)
        update { $0.recordOutsideUndo(edited) }
        return value
    }

    /// Makes one step of all the edits in `body`.
    public func group<Value>(_ name: String, _ body: () throws -> Value) rethrows -> Value {
        beginGroup(name)
        defer { endGroup() }
        return try body()
    }

    /// Makes one step of all edits until the matching ``endGroup()``, as for a drag.
    public func beginGroup(_ name: String) { update { $0.stack.beginGroup(name) } }

    /// Ends the innermost group, if there is one.
    public func endGroup() { update { $0.stack.endGroup() } }

    /// Makes the next edit a step of its own, as when the cursor has moved.
    public func endCoalescing() { update { $0.stack.endCoalescing() } }

    func record<Value>(name: String?, coalescing: Bool = false, _ change: (inout Model) throws -> Value) rethrows
        -> Value
    {
        // A text view that undoes its own typing reports the result as an edit.
        if undoRegistrar?.isUndoingOrRedoing == true { return try editWithoutUndo(change) }
        // Working on a copy lets `change` read the document.
        var edited = core.model
        let value = try change(&edited)
        let mayJoin =
            schedule.lastEdit.map { options.clock.now() - $0 <= .seconds(1) } != false
            && undoBridge?.isLatest(core.stack.undoSteps.last?.id) != false
        update { core in
            if !mayJoin { core.stack.endCoalescing() }
            core.record(edited, name: name, coalescing: coalescing)
        }
        return value
    }

    // MARK: Undo

    /// Whether there is a step to take back.
    public var canUndo: Bool { signals.read(.canUndo, nextUndo != nil) }

    /// Whether there is a step to make again.
    public var canRedo: Bool { signals.read(.canRedo, nextRedo != nil) }

    /// The name of the step that ``undo()`` would take back.
    public var undoName: String? { signals.read(.undoName, nextUndo) }

    /// The name of the step that ``redo()`` would make again.
    public var redoName: String? { signals.read(.redoName, nextRedo) }

    private var nextUndo: String? { undoRegistrar.map(\.undoName) ?? core.stack.undoName }
    private var nextRedo: String? { undoRegistrar.map(\.redoName) ?? core.stack.redoName }

    /// Takes back the last step, if there is one, saved or not. Other programs' changes since then stay. Where one
    /// changed the same file, that file is in conflict.
    public func undo() {
        guard let undoBridge else { return update { $0.undo() } }
        if nextUndo != nil { undoBridge.outsideGroup { $0.undo() } }
    }

    /// Makes the last undone step again, if there is one.
    public func redo() {
        guard let undoBridge else { return update { $0.redo() } }
        if nextRedo != nil { undoBridge.outsideGroup { $0.redo() } }
    }

    /// The host's undo manager, with which the document shares its undo. The document holds it until it is closed.
    ///
    /// While there is one, ``undo()``, ``redo()`` and their names are the manager's, and take in its own actions.
    /// Setting it registers the steps that can be undone, and drops those that could be redone.
    public var undoRegistrar: (any UndoRegistrar)? {
        get { undoBridge?.registrar }
        set {
            guard newValue !== undoRegistrar, newValue == nil || core.place != .closed else { return }
            undoBridge?.removeAll()
            undoBridge = newValue.map { UndoBridge($0) { [weak self] in self?.take(step: $0) } }
            update { if newValue == nil { $0.stack.events = nil } else { $0.stack.startReporting() } }
        }
    }

    private func take(step id: Int) {
        guard let (isUndo, ids) = core.stack.route(to: id) else { return }
        // A step fits only the state that the next one leaves, so those that the manager has lost are taken too.
        undoBridge?.pass(ids.dropLast().map(UndoEvent.dropped))
        update { core in
            for _ in ids { if isUndo { core.undo() } else { core.redo() } }
        }
    }
}
