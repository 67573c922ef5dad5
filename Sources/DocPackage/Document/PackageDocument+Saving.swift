extension PackageDocument {
    /// Saves the present state, whole or not at all, and makes it the one that ``revert(progress:)`` goes back to.
    ///
    /// An edit made meanwhile stays unsaved, for the next save. A deleted package is made again. Throws `untitled`,
    /// `conflict`, or what ``PackageStore`` throws, and the edits stay.
    @discardableResult
    public func save(progress: PackageProgress = PackageProgress()) async throws -> SaveResult {
        try await inTurn {
            let result = try await saveInPlace(revivingDeleted: true, progress: progress)
            BackgroundRelease.replace(&checkpoint, with: saved.model)
            return result
        }
    }

    /// Saves the present state as a new package, which the document stands for from then on. The old package stays as
    /// it is, so this also settles a conflict. A name that ends in `.zip` gives a zip.
    ///
    /// Throws `alreadyExists` unless `replacing`.
    @discardableResult
    public func save(as url: URL, replacing: Bool = false, progress: PackageProgress = PackageProgress()) async throws
        -> SaveResult
    {
        try await inTurn {
            let isOwn = try await runBlocking { [store] in
                (try? SystemPath(url).resolved()).map { $0 == store?.path } == true
            }
            let result =
                isOwn && replacing
                ? try await saveInPlace(revivingDeleted: true, progress: progress)
                : try await saveCopy(at: url, replacing: replacing, progress: progress)
            BackgroundRelease.replace(&checkpoint, with: saved.model)
            return result
        }
    }

    /// Writes the present state, saved or not, as an archive. Throws `alreadyExists` unless `replacing`.
    @discardableResult
    public func export(
        to destination: URL, replacing: Bool = false, options: ExportOptions = ExportOptions(),
        progress: PackageProgress = PackageProgress()
    ) async throws -> [PackageNotice] {
        try await inTurn {
            try await catchUp(progress: progress)
            return try await runBlocking(progress) { [saved, model, store] in
                let name = try store?.path.packageName ?? SystemPath(destination).packageName
                return try PackageStore.export(
                    saved.tree(holding: model, isNew: store == nil), named: name, to: destination, replacing: replacing,
                    options: options, progress: progress)
            }
        }
    }

    /// Goes back to the version that was opened or last explicitly saved, past any autosave, and saves that.
    ///
    /// It is a step that can be undone. Other programs' changes stay, also where they were in conflict.
    public func revert(progress: PackageProgress = PackageProgress()) async throws {
        try await inTurn {
            try await catchUp(progress: progress)
            stack.forgetClashes(at: conflicts)
            stack.recordAlone(saved.copying(conflicts, from: saved.model, to: checkpoint), name: "Revert")
            removeConflicts(conflicts)
            didChange([])
            markCleanIfUnchanged()
            if hasUnsavedChanges, store != nil { try await saveInPlace(revivingDeleted: true, progress: progress) }
        }
    }

    /// Saves what is unsaved, and closes. Where that save fails, it throws and the document stays open with its edits.
    public func close(progress: PackageProgress = PackageProgress()) async throws {
        try await turns.take {
            while hasUnsavedChanges, !isClosed { try await saveInPlace(revivingDeleted: true, progress: progress) }
            await shutDown()
        }
    }

    /// Closes, and gives up the unsaved edits and their recovery draft. What autosave has saved stays saved.
    public func closeWithoutSaving() async throws { try await turns.take { await shutDown() } }

    // MARK: In a turn

    func inTurn<Value>(_ work: @MainActor () async throws -> Value) async throws -> Value {
        try await turns.take {
            guard !isClosed else {
                throw PackageError(
                    .closed, at: place, reason: "the document is closed", suggestion: "Open it again")
            }
            return try await work()
        }
    }

    var place: PackageError.Location { store?.path.location ?? .unknown }

    @discardableResult
    func saveInPlace(revivingDeleted: Bool, progress: PackageProgress) async throws -> SaveResult {
        guard let store else {
            throw PackageError(
                .untitled, at: .unknown, reason: "the document has no place yet", suggestion: "Save it under a name")
        }
        do {
            // Most saves meet no other writer, so the package is looked through only once one has got in the way.
            var attempts = 0
            while true {
                // A save meets only changes of the files that it writes, and a format version concerns all of them.
                let isSameFormat = try await runBlocking { [saved, model] in
                    store.isUnchanged(at: try saved.versionFiles(governing: model))
                }
                if attempts > 0 || !isSameFormat || location.isDeleted
                    || !PackageNode.areIdentical(saved.tree.root, store.tree.root)
                {
                    try await catchUp(progress: progress)
                }
                if location.isDeleted, revivingDeleted {
                    return try await saveCopy(at: store.url, replacing: false, progress: progress)
                }
                try requireNoConflict()
                do {
                    return try await write(progress: progress) { tree in
                        (store, try store.save(tree, progress: progress))
                    }
                } catch let error as PackageError
                    where attempts < 3 && [.conflict, .changedOnDisk, .notFound].contains(error.code)
                {
                    attempts += 1
                }
            }
        } catch let error as PackageError {
            await noteFailedSave(error)
            throw error
        }
    }

    private func saveCopy(at url: URL, replacing: Bool, progress: PackageProgress) async throws -> SaveResult {
        // A package that cannot be looked through any more is a good reason to save elsewhere.
        try? await catchUp(progress: progress)
        let result = try await write(progress: progress) { [store, options] whole in
            let (tree, lost) = try whole.readablePart()
            let made =
                try store
                ?? PackageStore.create(
                    at: url, tree: tree, replacing: replacing, options: options.store, progress: progress)
            var result =
                try store?.save(tree, as: url, replacing: replacing, progress: progress)
                ?? SaveResult(whole: tree, notices: made.notices)
            result.notices += lost.map {
                PackageNotice(
                    .leftOut, path: $0.description, "it was never read, and another program has removed or changed it")
            }
            return (made, result)
        }
        stack.forgetClashes(at: [.root])
        removeConflicts(conflicts)
        // What was left out leaves the model too.
        try? await adoptStoredTree()
        return result
    }

    /// Encodes the present state, and has `commit` put it on disk.
    private func write(
        progress: PackageProgress, _ commit: @escaping @Sendable (PackageTree) throws -> (PackageStore, SaveResult)
    ) async throws -> SaveResult {
        let (snapshot, base, isNew, pending) = (model, saved, store == nil, schedule.beginSave())
        stack.beginSave()
        isSaving = true
        defer { isSaving = false }
        var written: Reading<Model>?
        let (home, result): (PackageStore, SaveResult)
        do {
            let next = try await runBlocking(progress) {
                try base.following(base.tree(holding: snapshot, isNew: isNew), model: snapshot)
            }
            written = next
            (home, result) = try await runBlocking(progress) { try commit(next.tree) }
        } catch {
            stack.endSave(succeeded: false)
            schedule.restore(pending)
            reschedule()
            if let written, PackageError.Code.unconfirmed ~= error,
                PackageNode.areIdentical(written.tree.root, store?.tree.root)
            {
                saved = written
                stack.loseSavedState()
            }
            throw error
        }
        stack.endSave(succeeded: true)
        if let written { BackgroundRelease.replace(&saved, with: written) }
        saveError = nil
        notices += result.notices
        outside.didSave()
        schedule.noteSuccess()
        await attach(home)
        await discardDraft()
        return result
    }

    private func noteFailedSave(_ error: PackageError) async {
        guard error.code != .cancelled else { return }
        if error.code == .readOnly {
            isReadOnly = (try? await runBlocking { [store] in store?.isWritable == false }) ?? false
        }
        if conflicts.isEmpty, error.code == .conflict || error.code == .changedOnDisk {
            // An edit that refers to a file which another program has since replaced can only be given up.
            let edited = saved.paths(changedIn: model)
            let lost = try? await runBlocking { [saved, model] in try saved.tree(holding: model).readablePart().lost }
            addConflicts(edited.filter(PathSet(lost ?? []).overlaps))
        }
        // A conflict is a state of its own, and resolving it brings on the next save.
        if conflicts.isEmpty {
            saveError = error
            schedule.noteFailure(at: options.clock.now(), options.autosave)
        }
        await writeDraft()
        reschedule()
    }

    /// Takes `home` as the document's package, wherever that is now.
    func attach(_ home: PackageStore) async {
        store = home
        guard location.path != home.path || location.isDeleted || isReadOnly else { return }
        location = LastKnownLocation(path: home.path)
        url = home.url
        isReadOnly = (try? await runBlocking { !home.isWritable }) ?? false
        if options.watches, watcher == nil { startWatching(home) }
    }

    private func shutDown() async {
        isClosed = true
        schedule.cancel()
        watcher = nil
        notices += await store?.close() ?? []
        // Letting go of every old state lets the files that were kept for them go.
        BackgroundRelease.replace(&stack, with: UndoStack(model, format: saved.format, limit: options.undoLimit))
        BackgroundRelease.replace(&saved, with: Reading(unsaved: model))
        BackgroundRelease.replace(&checkpoint, with: model)
        BackgroundRelease.replace(&outside, with: OutsideChanges())
        BackgroundRelease.replace(&store, with: nil)
        conflicts = []
        await discardDraft()
        await BackgroundRelease.finish()
    }
}
