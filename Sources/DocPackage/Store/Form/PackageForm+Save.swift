extension PackageForm {
    /// The steps of a save, under the exclusive lock. `committed` lets the caller drop its hold on the old tree.
    func save(
        lock: PackageLock, observer: (any CommitObserver)?, named name: String? = nil, tidied: [PackageNotice]? = nil,
        committed: () -> Void = {}, edit: (PackageTree) throws -> PackageTree
    ) throws -> SaveResult {
        let state = lock.settings.state
        let tidied = (tidied ?? tidy(lock: lock)).filter { !lock.notices.contains($0) } + lock.notices
        let observed = observer?.observeSave(of: self, named: name, state: state, progress: lock.progress)
        var result: SaveResult
        do {
            let forwardBookmarks = Lineage(in: state).follow(lock)
            var edited = try edit(tree)
            result = try withChanges(leadingTo: edited, progress: lock.progress) { changes in
                try observed?.willCommit(changes)
                if changes.isEmpty { return SaveResult() }
                do {
                    return try write(changes, of: edited, lock: lock)
                } catch PackageError.Code.noSpace where observed?.giveUpSpace() == true {
                    return try write(changes, of: edited, lock: lock)
                }
            }
            forwardBookmarks()
            edited.generation = tree.generation
            tree = edited
        } catch {
            observed?.didFail()
            _ = try? finish()
            throw (error as? PackageError)?.mentioning(tidied) ?? error
        }
        committed()
        do {
            result.notices = try tidied + result.notices + finish() + (observed?.didCommit(isConfirmed: true) ?? [])
        } catch {
            _ = observed?.didCommit(isConfirmed: false)
            throw (error as? PackageError)?.mentioning(tidied) ?? error
        }
        return result
    }

    func rehearseSave(of edited: PackageTree, lock: PackageLock) throws -> SaveResult {
        try withChanges(leadingTo: edited, progress: lock.progress) {
            $0.isEmpty ? SaveResult() : try rehearse($0, lock: lock)
        }
    }

    /// Plans the save of `edited`, once for all who need it. A version that cannot be read any more is a conflict.
    private func withChanges(
        leadingTo edited: PackageTree, progress: PackageProgress, _ body: ([NodeChange]) throws -> SaveResult
    ) throws -> SaveResult {
        do {
            return try body(changes(from: tree, to: edited, progress: progress))
        } catch let error as PackageError where error.code == .changedOnDisk {
            guard case .onDisk(let url) = error.location, try path.contains(SystemPath(url)) else { throw error }
            throw PackageError.conflict(error.location)
        }
    }
}
