/// Other programs' changes.
extension DocumentCore {
    /// The state from before a run of removals, which may turn out to be the start of a deletion of the package.
    struct BeforeRemovals: Sendable {
        let saved: Reading<Model>
        let model: Model
        let conflicts: [PackagePath]
        var expiry: ContinuousClock.Instant
    }

    /// Takes in what a look at the package has found, ahead of the version that ``adopt(_:)`` brings.
    mutating func note(_ events: [PackageEvent], isDeleted: Bool, at now: ContinuousClock.Instant) {
        place = isDeleted ? .deleted : .present
        guard isDeleted || !events.isEmpty else { return }
        let intact = beforeRemovals.flatMap { now < $0.expiry ? $0 : nil }
        BackgroundRelease.replace(&beforeRemovals, with: nil)
        if isDeleted {
            // `rm -r` empties a package before it removes it, which must not empty the document.
            if let intact { undoRemovals(back: intact) }
            // The draft must now hold the whole document.
            if hasUnsavedChanges, !events.isEmpty { didChange([]) }
        } else if events.allSatisfy({ $0.kind == .changed && $0.changes.allSatisfy { $0.kind == .removed } }) {
            beforeRemovals =
                intact ?? BeforeRemovals(saved: saved, model: model, conflicts: conflicts.paths, expiry: now)
            beforeRemovals?.expiry = now + .seconds(10)
        }
    }

    private mutating func undoRemovals(back intact: BeforeRemovals) {
        adopt(intact.saved)
        conflicts.remove(conflicts.paths.filter { !intact.conflicts.contains($0) })
        // The policy may have given up edits for files that were only the first to go.
        let edited = PathSet(saved.paths(changedIn: model))
        let givenUp = saved.paths(changedIn: intact.model).filter { !edited.overlaps($0) }
        guard policy == .theirs, !givenUp.isEmpty else { return }
        stack.recordAlone(saved.copying(givenUp, from: intact.model, to: model), name: "Keep My Version")
    }

    /// Takes their version of each path without unsaved edits. Any other that they changed is in conflict, unless both
    /// sides made it the same.
    mutating func adopt(_ theirs: Reading<Model>) {
        // A package that can be read again is in conflict only at the files that both sides have changed.
        if saved.damage[.root] != nil, theirs.damage[.root] == nil { conflicts.remove([.root]) }
        let foreign = saved.paths(changedIn: theirs.model)
        let own = Set(saved.paths(changedIn: model) + conflicts.paths)
        let (changed, edited) = (PathSet(foreign), PathSet(own))
        let deliberate = PathSet(foreign.filter { !theirs.isClutter(at: $0) || own.contains($0) })
        // A file that the model does not know goes with its folder, where an edit removes or replaces that.
        let unknown = FieldFormat.tree.patches(from: saved.tree, to: theirs.tree, at: .root).map(\.path).filter {
            !changed.overlaps($0) && !theirs.isClutter(at: $0)
        }
        let holders = Set(unknown.flatMap(\.ancestors))
        let differing = saved.patches(from: model, to: theirs.model).filter {
            changed.overlaps($0.path) || holders.contains($0.path)
        }
        let clashes = differing.map(\.path).filter {
            edited.overlaps($0) && (deliberate.overlaps($0) || holders.contains($0))
        }
        let healed = conflicts.paths.filter {
            saved.damage[$0] != nil && theirs.damage[$0] == nil && !changed.overlaps($0)
                && conflicts.ancestors[$0] == nil
        }

        stack.adopt(differing.filter { !edited.overlaps($0.path) }.applied(to: model), isClutter: theirs.isClutter)
        stack.noteChanges(toUnknown: unknown)
        conflicts.remove(healed)
        addConflicts(clashes, ancestor: saved)
        checkpoint = saved.copying(foreign, from: theirs.model, to: checkpoint)
        BackgroundRelease.replace(&saved, with: theirs)
        addDamageConflicts()
        guard !clashes.isEmpty || foreign.contains(where: edited.overlaps) else { return }
        stack.loseSavedState()
        dropSettledConflicts()
        markCleanIfUnchanged()
    }

    mutating func addDamageConflicts() {
        addConflicts(saved.damagedPaths(touchedBy: model).filter { !conflicts.overruled.contains($0) })
    }
}
