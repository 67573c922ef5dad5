/// What a document remembers of other programs' changes.
struct OutsideChanges<Model: PackageModel>: Sendable {
    typealias Intact = (saved: Reading<Model>, model: Model, conflicts: [PackagePath])

    /// For each conflict that may yet be merged, the version that both sides started from.
    var ancestors: [PackagePath: Reading<Model>] = [:]
    /// Damaged files that the app has agreed to move aside.
    var overruled: Set<PackagePath> = []
    /// The state from before a run of removals, which may turn out to be the start of a deletion of the package.
    var beforeRemovals: (state: Intact, until: ContinuousClock.Instant)?
    /// The paths whose saved bytes are being held for a merge.
    var heldBases: Set<PackagePath> = []

    mutating func didSave() { (overruled, beforeRemovals, heldBases) = ([], nil, []) }
}

extension PackageDocument {
    /// Adopts other programs' changes now. A document that watches does so by itself.
    public func refresh(progress: PackageProgress = PackageProgress()) async throws {
        try await inTurn { try await catchUp(progress: progress) }
    }

    func startWatching(_ store: PackageStore) {
        let watcher = PackageWatcher(store)
        self.watcher = watcher
        Task { [weak self, signals = watcher.signals] in
            for await _ in signals {
                guard let self else { return }
                // The watcher signals again for what could not be read.
                try? await inTurn { try await catchUp(asking: self.watcher, progress: PackageProgress()) }
            }
        }
    }

    /// Looks at the package, where `watcher` has seen activity or else everywhere, and adopts what has changed.
    func catchUp(asking watcher: PackageWatcher? = nil, progress: PackageProgress) async throws {
        guard let store else { return }
        let (seen, events, isWritable) = try await runBlocking(progress) { [location] in
            var seen = location
            let events = try seen.update(from: store, asking: watcher, progress: progress)
            return (seen, events, store.isWritable)
        }
        if seen != location { (location, url) = (seen, store.url) }
        if isReadOnly != (!isWritable && !seen.isDeleted) { isReadOnly.toggle() }
        defer { if let event = events.last { lastEvent = event } }

        let now = options.clock.now()
        let intact = outside.beforeRemovals.flatMap { now < $0.until ? $0.state : nil }
        if seen.isDeleted {
            // `rm -r` empties a package before it removes it, which must not empty the document.
            if let intact { undoRemovals(back: intact) }
            outside.beforeRemovals = nil
            // The draft must now hold the whole document.
            if hasUnsavedChanges, !events.isEmpty { didChange([]) }
            return
        }
        if !events.isEmpty {
            let isRemoval = events.allSatisfy { $0.kind == .changed && $0.changes.allSatisfy { $0.kind == .removed } }
            outside.beforeRemovals = isRemoval ? (intact ?? (saved, model, conflicts), now + .seconds(10)) : nil
        }
        do {
            try await adoptStoredTree()
        } catch {
            self.watcher?.lookAgain()
            throw error
        }
        await applyConflictPolicy()
        // The package is back, or writable again, so edits that waited can be saved.
        if hasUnsavedChanges, !events.isEmpty, !schedule.hasFreshEdits { didChange([]) }
    }

    private func undoRemovals(back intact: OutsideChanges<Model>.Intact) {
        adopt(intact.saved)
        removeConflicts(conflicts.filter { !intact.conflicts.contains($0) })
        // The policy may have given up edits for files that were only the first to go.
        let edited = PathSet(saved.paths(changedIn: model))
        let givenUp = saved.paths(changedIn: intact.model).filter { !edited.overlaps($0) }
        guard options.conflictPolicy == .theirs, !givenUp.isEmpty else { return }
        stack.recordAlone(saved.copying(givenUp, from: intact.model, to: model), name: "Keep My Version")
    }

    /// Brings the model up to the store's tree.
    func adoptStoredTree() async throws {
        guard let store, !PackageNode.areIdentical(saved.tree.root, store.tree.root) else { return }
        adopt(
            try await runBlocking { [saved] in
                try retrying(after: [.changedOnDisk]) {
                    do {
                        return try saved.reading(store.tree)
                    } catch PackageError.Code.changedOnDisk {
                        _ = try store.adoptChanges(in: nil, progress: PackageProgress())
                        return try saved.reading(store.tree)
                    }
                }
            })
    }

    /// Takes their version of each path without unsaved edits. Any other that they changed is in conflict, unless both
    /// sides made it the same.
    private func adopt(_ theirs: Reading<Model>) {
        let foreign = saved.paths(changedIn: theirs.model)
        let own = Set(saved.paths(changedIn: model) + conflicts)
        let (changed, edited) = (PathSet(foreign), PathSet(own))
        let meant = PathSet(foreign.filter { !$0.isClutter || own.contains($0) })
        // A file that the model does not know goes with its folder, where an edit removes or replaces that.
        let unknown = FieldFormat.tree.patches(from: saved.tree, to: theirs.tree, at: .root).map(\.path).filter {
            !changed.overlaps($0) && !$0.isClutter
        }
        let holders = Set(unknown.flatMap(\.ancestors))
        let differing = saved.patches(from: model, to: theirs.model).filter {
            changed.overlaps($0.path) || holders.contains($0.path)
        }
        let healed = conflicts.filter {
            saved.damage[$0] != nil && theirs.damage[$0] == nil && !changed.overlaps($0) && outside.ancestors[$0] == nil
        }
        let clashes = differing.map(\.path).filter {
            edited.overlaps($0) && (meant.overlaps($0) || holders.contains($0))
        }
        for path in clashes where !conflicts.contains(path) { outside.ancestors[path] = saved }
        let wasEdited = foreign.contains(where: edited.overlaps)

        stack.adopt(differing.filter { !edited.overlaps($0.path) }.applied(to: model))
        stack.noteChanges(toUnknown: unknown)
        removeConflicts(healed)
        checkpoint = saved.copying(foreign, from: theirs.model, to: checkpoint)
        BackgroundRelease.replace(&saved, with: theirs)
        outside.heldBases = []
        addConflicts(clashes + saved.damagedPaths(touchedBy: model).filter { !outside.overruled.contains($0) })
        guard wasEdited || !clashes.isEmpty else { return }
        stack.loseSavedState()
        dropSettledConflicts()
        markCleanIfUnchanged()
    }

    func markCleanIfUnchanged() {
        if store != nil, !isSaving, conflicts.isEmpty, saved.paths(changedIn: model).isEmpty { stack.markSaved() }
    }
}
