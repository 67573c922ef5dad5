extension PackageDocument {
    /// One stored property of the model, such as `book[\.settings.title]`. Setting it is an edit, as with ``model``.
    ///
    /// Whoever observes ``model`` wakes at every edit, and whoever observes this wakes only when the property changes.
    /// A key path through a subscript or a computed property wakes at every edit too, because it may not be valid for
    /// the next state. For an item of a folder, use ``subscript(_:_:)``.
    public subscript<Value>(property: WritableKeyPath<Model, Value>) -> Value {
        get {
            let topic = observe(property, as: .property(property)) { old, new in
                looksTheSame(old, new) ? [] : [.property(property)]
            }
            return signals.read(topic ?? .model, core.model[keyPath: property])
        }
        set { record(name: nil) { $0[keyPath: property] = newValue } }
    }

    /// One item of a folder, such as `book[\.chapters, "7.md"]`. Setting it is an edit, and nil removes it.
    ///
    /// Whoever observes it wakes only when this item changes. An edit costs the same however many items are observed.
    public subscript<Value>(folder: WritableKeyPath<Model, PackageFolder<Value>>, name: FileName) -> Value? {
        get { signals.read(observeItems(of: folder) ? .item(folder, name) : .model, core.model[keyPath: folder][name]) }
        set { record(name: nil) { $0[keyPath: folder][name] = newValue } }
    }

    /// The names in a folder, in order. Whoever observes them wakes only when an item comes or goes.
    public func names<Value>(in folder: KeyPath<Model, PackageFolder<Value>>) -> [FileName] {
        signals.read(observeItems(of: folder) ? .names(folder) : .model, core.model[keyPath: folder].names)
    }

    private func observeItems<Value>(of folder: KeyPath<Model, PackageFolder<Value>>) -> Bool {
        observe(folder, as: .names(folder)) { old, new in
            let changes = new.differences(from: old, areSame: looksTheSame)
            return changes.map { .item(folder, $0.name) } + (changes.allSatisfy(\.isInBoth) ? [] : [.names(folder)])
        } != nil
    }

    /// Has each later edit compare a property, and returns `topic`. Returns nil for a property that is not stored.
    private func observe<Value>(
        _ property: KeyPath<Model, Value>, as topic: ChangeSignals.Topic,
        compare: @escaping (_ old: Value, _ new: Value) -> [ChangeSignals.Topic]
    ) -> ChangeSignals.Topic? {
        guard comparisons[topic] == nil else { return topic }
        guard MemoryLayout<Model>.offset(of: property) != nil else { return nil }
        comparisons[topic] = { old, new in
            let (old, new) = (old[keyPath: property], new[keyPath: property])
            return isCopy(old, of: new) ? [] : compare(old, new)
        }
        return topic
    }

    /// Every change of the core goes through here. Afterwards it sets the timers, and tells the undo registrar and the
    /// observers, who may then use the document.
    @discardableResult
    func update<Value>(_ change: (inout DocumentCore<Model>) throws -> Value) rethrows -> Value {
        let before = Appearance(core)
        defer {
            if let edited = core.takeUnscheduled() { scheduleSave(of: edited) }
            var topics = Appearance(core).differences(from: before, comparisons: comparisons.values)
            if let undoBridge {
                undoBridge.pass(core.stack.takeEvents())
                let more = undoBridge.takeChangedTopics().filter { !topics.contains($0) }
                topics += more
            }
            for topic in topics { signals.announce(topic) }
        }
        return try change(&core)
    }
}

/// Whether a view of one value need not be drawn again for the other.
private func looksTheSame<Value>(_ old: Value, _ new: Value) -> Bool {
    if isCopy(old, of: new) { return true }
    if let old = old as? String, let new = new as? String { return old.hasSameBytes(as: new) }
    return (old as? any Equatable).map { !$0.differs(from: new) } ?? isCopyApartFromPadding(old, of: new)
}

/// What observers can see of a core. It shares no list of undo steps, which the next edit would have to copy.
private struct Appearance<Model: PackageModel> {
    let model: Model
    let revisions: (model: Int, saved: Int)
    let damage: Damage
    let conflicts: [PackagePath]
    let saveError: PackageError?
    let state: DocumentState
    let changeCount: Int
    let names: (undo: String?, redo: String?)

    init(_ core: DocumentCore<Model>) {
        (model, revisions) = (core.model, (core.stack.revision, core.savedRevision))
        (damage, conflicts, saveError) = (core.saved.damage, core.conflicts.paths, core.saveError)
        (state, changeCount, names) = (core.state, core.stack.changeCount, (core.stack.undoName, core.stack.redoName))
    }

    func differences(from old: Appearance, comparisons: some Sequence<(Model, Model) -> [ChangeSignals.Topic]>)
        -> [ChangeSignals.Topic]
    {
        var topics: [ChangeSignals.Topic] = []
        func compare<Value: Equatable>(_ topic: ChangeSignals.Topic, _ value: (Appearance) -> Value) {
            if value(self) != value(old) { topics.append(topic) }
        }
        if revisions.model != old.revisions.model, !isCopy(model, of: old.model) {
            topics = [.model] + comparisons.flatMap { $0(old.model, model) }
        }
        if revisions.saved != old.revisions.saved {
            topics.append(.savedModel)
            compare(.damagedFiles) { $0.damage.mapValues(\.description) }
        }
        compare(.conflicts) { $0.conflicts }
        compare(.saveError) { $0.saveError?.description }
        compare(.state) { $0.state }
        compare(.changeCount) { $0.changeCount }
        compare(.hasUnsavedChanges) { $0.changeCount != 0 }
        compare(.undoName) { $0.names.undo }
        compare(.redoName) { $0.names.redo }
        compare(.canUndo) { $0.names.undo != nil }
        compare(.canRedo) { $0.names.redo != nil }
        return topics
    }
}
