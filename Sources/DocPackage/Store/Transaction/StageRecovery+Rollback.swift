/// A commit whose steps are all done stands. Any other is rolled back, so a save that did not return never shows later.
extension StageRecovery {
    /// Whether the package is one version as it stands.
    func isWhole() throws -> Bool {
        let done = try record.steps.map(isDone)
        return try record.phase == .undone || !done.contains(false)
            || (!done.contains(true) && !replacements.contains { try $0.slot.old.exists() })
    }

    /// Lets the commit stand or rolls it back, durably. The stage can be disarmed afterwards.
    func makeWhole() throws {
        guard record.phase != .undone else { return }
        try record.steps.allSatisfy(isDone)
            ? Renamer(at: site).sync(record.steps, with: stage) : rollBack(record.steps[...])
    }

    func rollBack(_ steps: ArraySlice<CommitStep>) throws {
        let renamer = Renamer(at: site)
        try renamer.prepare(steps)
        for step in steps.reversed() { try unless(\.isGoneOrOccupied) { try undo(step, with: renamer) } }
        try renamer.sync(steps, with: stage)
        // A cleaner may have deleted the record.
        try unless(\.isGone) { try record.enter(.undone, in: stage) }
        record.phase = .undone
        try stage.folder.sync()
    }

    /// Whether a step has been carried out to its end.
    private func isDone(_ step: CommitStep) throws -> Bool {
        switch step {
        case .replace(let step) where step.staged == nil:
            return try step.slot.old.exists() && !step.slot.piecemeal.exists()
        case .replace(let step):
            return try occupant(of: step) != .staged
        case .move(let item, let from, let to):
            return try site.status(of: from) == nil
                || (traits.hasStableInodes && site.status(of: to).map(item.isSameItem) == true)
        case .setPermissions(let path, let old, _):
            guard let found = try site.status(of: path) else { return true }
            return found.kind != .folder || found.permissions != old
        }
    }

    /// Takes back as much of a step as was done, unless another program has written there since.
    private func undo(_ step: CommitStep, with renamer: Renamer) throws {
        switch step {
        case .replace(let replacement):
            try undo(replacement, at: renamer.address(of: replacement.path))
        case .move(let moved, let from, let to):
            guard try isDone(step), case let item = try renamer.address(of: to), let found = try item.status(),
                !traits.hasStableInodes || moved.isSameItem(as: found), try !item.holdsDatabaseInUse()
            else { return }
            try item.rename(to: renamer.address(of: from))
        case .setPermissions(let path, let old, let new):
            guard let item = try site.address(of: path), let found = try item.status(), found.kind == .folder,
                found.permissions == new
            else { return }
            try item.folder.setPermissions(of: item.name, to: old)
        }
    }

    private func undo(_ step: Replacement, at live: ItemAddress) throws {
        let slot = step.slot
        if let staged = step.staged, case let occupant = try occupant(of: step), occupant != .staged,
            let found = try live.status()
        {
            // No place is emptied that had an item, unless that item is at hand.
            guard try occupant != nil || step.old == nil || slot.old.exists(),
                !traits.hasStableInodes || staged.top.isSameItem(as: found),
                try staged.accountsFor(live, on: traits), try !live.holdsDatabaseInUse()
            else { return }
            if try occupant == nil || !slot.new.exchange(with: live) {
                if occupant != nil { try slot.new.rename(to: slot.old) }
                try live.rename(to: slot.new)
            }
        }
        guard try slot.old.exists() else { return }
        // Unless the item was taken apart, whatever is in its place now is somebody else's, and is left whole.
        try slot.piecemeal.exists() ? slot.old.moveItemByItem(to: live) : slot.old.rename(to: live)
    }
}
