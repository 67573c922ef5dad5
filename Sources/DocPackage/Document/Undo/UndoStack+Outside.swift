/// Changes that are no step: those of other programs, and edits without undo.
extension UndoStack {
    /// Changes the model without making a step. Undoing an earlier step of the same file takes this back too.
    mutating func recordOutsideUndo(_ edited: Model) -> [PackagePath] {
        let paths = absorb(edited) { _ in false }
        if !paths.isEmpty { counter.addDetour { _ in true } }
        return paths
    }

    /// Takes in another program's change, which the saved state has too.
    mutating func adopt(_ changed: Model, isClutter: (PackagePath) -> Bool = \.isClutter) {
        _ = absorb(changed) { !isClutter($0) }
    }

    /// Notes another program's changes to files that the model does not know. A step that removes or replaces the
    /// folder of one would take it along.
    mutating func noteChanges(toUnknown paths: [PackagePath]) {
        guard !paths.isEmpty else { return }
        let folders = Set(paths.flatMap(\.ancestors))
        updateSteps { step in
            step.clashes += Set(step.paths).intersection(folders).subtracting(step.clashes)
        }
    }

    /// Notes that the app has seen the other version of these paths, and has decided.
    mutating func forgetClashes(at paths: [PackagePath]) {
        let paths = PathSet(paths)
        updateSteps { $0.clashes.removeAll(where: paths.overlaps) }
    }

    private mutating func updateSteps(_ change: (inout Step) -> Void) {
        for index in undoSteps.indices { change(&undoSteps[index]) }
        for index in redoSteps.indices { change(&redoSteps[index]) }
    }

    /// A step's patches fit only the values that it left. So the way back from a change that is no step goes in front
    /// of the nearest step, in each direction, that touches the same path. Other steps leave the change alone.
    private mutating func absorb(_ changed: Model, clashing: (PackagePath) -> Bool) -> [PackagePath] {
        let back = patches(from: changed, to: model)
        setModel(changed)
        if back.isEmpty { return [] }
        let behind = Self.put(back, before: &undoSteps, clashing: clashing)
        let ahead = Self.put(back, before: &redoSteps, clashing: clashing)
        undoCost += behind.cost
        // Such a step no longer leads to the state that was saved beyond it.
        counter.addDetour { offset in abs(offset) >= (offset < 0 ? behind : ahead).nearest }
        open =
            open?.paths == nil
            ? open.map { _ in OpenStep(origin: changed, earlier: undoSteps.last?.allPatches ?? [], paths: nil) } : nil
        return back.map(\.path)
    }

    /// Returns how many steps away the nearest is that took a patch, and the cost of all that were taken.
    private static func put(_ patches: [Patch<Model>], before steps: inout [Step], clashing: (PackagePath) -> Bool) -> (
        nearest: Int, cost: Int
    ) {
        var (rest, wanted) = (patches, PathSet(patches.map(\.path)))
        var (nearest, cost) = (Int.max, 0)
        for index in steps.indices.reversed() where steps[index].touches(wanted) {
            let touched = PathSet(steps[index].paths)
            let taken = rest.filter { touched.overlaps($0.path) }
            steps[index].prepend(taken)
            steps[index].clashes += taken.map(\.path).filter(clashing)
            (nearest, cost) = (min(nearest, steps.count - index), cost + Step.cost(of: taken))
            rest.removeAll { touched.overlaps($0.path) }
            if rest.isEmpty { break }
            wanted = PathSet(rest.map(\.path))
        }
        return (nearest, cost)
    }
}
