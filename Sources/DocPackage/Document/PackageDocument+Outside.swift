extension PackageDocument {
    /// Adopts other programs' changes now. A document that watches does so by itself.
    public func refresh(progress: PackageProgress = PackageProgress()) async throws {
        try await inTurn { try await catchUp(progress: progress) }
    }

    /// Makes sure that the package is watched where it is now, unless it is not to be.
    func startWatching() {
        watcher?.followMove()
        guard let store, options.watches, !isSuspended, watcher == nil else { return }
        let watcher = PackageWatcher(store) { [weak self] in try await self?.autosaveNow() }
        self.watcher = watcher
        Task { [weak self, signals = watcher.signals] in
            for await _ in signals {
                guard let self else { return }
                // The watcher signals again for what could not be read.
                try? await inTurn {
                    // A signal from before a suspension must not lock the package after it.
                    if !isSuspended { try await catchUp(asking: self.watcher, progress: PackageProgress()) }
                }
            }
        }
    }

    /// Looks at the package, where `watcher` has seen activity or else everywhere, and adopts what has changed.
    func catchUp(asking watcher: PackageWatcher? = nil, progress: PackageProgress) async throws {
        guard let store else { return }
        let (seen, events, isWritable) = try await runBlocking(progress) { [location] in
            let (seen, events) = try location.look(at: store, asking: watcher, progress: progress)
            return (seen, events, store.isWritable)
        }
        if seen != location { (location, url) = (seen, store.url) }
        self.watcher?.followMove()
        defer { if let event = events.last { lastEvent = event } }
        update { core in
            core.isReadOnly = !isWritable && !seen.isDeleted
            core.note(events, isDeleted: seen.isDeleted, at: options.clock.now())
        }
        if seen.isDeleted { return }
        do {
            try await adoptStoredTree()
        } catch {
            self.watcher?.lookAgain()
            throw error
        }
        await applyConflictPolicy()
        // The package is back, or writable again, so edits that waited can be saved.
        if core.hasUnsavedChanges, !events.isEmpty, !schedule.hasFreshEdits { scheduleSave(of: []) }
    }

    /// Whether the store has a version that the model has not been brought up to.
    var isBehindStore: Bool { store.map { !PackageNode.areIdentical(core.saved.tree.root, $0.tree.root) } ?? false }

    /// Brings the model up to the store's tree.
    func adoptStoredTree() async throws {
        guard let store, isBehindStore else { return }
        let theirs = try await runBlocking { [saved = core.saved] in
            try retrying(after: [.changedOnDisk]) {
                do {
                    return try store.withAccess { try saved.reading(store.tree) }
                } catch PackageError.Code.changedOnDisk {
                    _ = try store.adoptChanges(in: nil, progress: PackageProgress())
                    return try store.withAccess { try saved.reading(store.tree) }
                }
            }
        }
        heldBases = []
        update { $0.adopt(theirs) }
    }
}
