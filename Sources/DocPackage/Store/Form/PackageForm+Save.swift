extension PackageForm {
    /// The steps of a save, under the exclusive lock. `committed` lets the caller drop its hold on the old tree.
    func save(
        lock: PackageLock, options: PackageStore.Options, named name: String? = nil, tidied: [PackageNotice]? = nil,
        progress: PackageProgress, committed: () -> Void = {},
        edit: (PackageTree) throws -> PackageTree
    ) throws -> SaveResult {
        let tidied = tidied ?? tidy(progress: progress)
        let observed = options.observer?.observeSave(
            of: self, named: name, state: options.statePath, progress: progress)
        var result: SaveResult
        do {
            let generation = tree.generation
            let forwardBookmarks = Lineage(options).follow(lock)
            let edited = try edit(tree)
            try observed?.willCommit(edited)
            do {
                result = try commit(edited, lock: lock, progress: progress)
            } catch PackageError.Code.noSpace where observed?.giveUpSpace() == true {
                result = try commit(edited, lock: lock, progress: progress)
            }
            forwardBookmarks()
            tree.generation = generation
        } catch {
            observed?.didFail()
            let late = (try? finish()) ?? []
            throw (error as? PackageError)?.mentioning(tidied + late) ?? error
        }
        committed()
        do {
            result.notices = try tidied + result.notices + finish() + (observed?.didCommit(isConfirmed: true) ?? [])
        } catch {
            _ = observed?.didCommit(isConfirmed: false)
            throw error
        }
        return result
    }
}

extension PackageError {
    /// This error, with word of any recovery folder that was made on the way to it.
    fileprivate func mentioning(_ notices: [PackageNotice]) -> PackageError {
        let recovered = notices.filter { $0.kind == .recovered }.map { "\($0.path): \($0.message)" }
        guard !recovered.isEmpty else { return self }
        let suggestion = ([recoverySuggestion].compactMap { $0 } + recovered).joined(separator: ". ")
        return PackageError(code, at: location, reason: reason, suggestion: suggestion, underlying: underlying)
    }
}
