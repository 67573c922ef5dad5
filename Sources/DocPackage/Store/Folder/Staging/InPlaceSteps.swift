/// Stages the items of a commit in place, and puts its steps into their order.
///
/// A folder moves to another parent only where its owner can write it. So such folders are opened up before the first
/// rename, and all permissions are set after the last, from the deepest folder up.
final class InPlaceSteps {
    private let live: LiveItems
    private var opening: [CommitStep] = []
    private var renames: [CommitStep] = []
    private var closing: [CommitStep] = []

    init(_ live: LiveItems) { self.live = live }

    /// The steps of a plan that has replacements.
    func steps(staging stager: TreeStager) throws -> [CommitStep] {
        let slots = try live.plan.replacements.map { change in
            let slot = try stager.transaction.makeSlot()
            guard let node = change.new else { return (change, slot) }
            try AttributeWriter.makeStage(slot.folder, inheritLike: live.openFolder(change.path.parent))
            try stager.build(node, for: change.path, at: [slot.new.name])
            return (change, slot)
        }
        try stager.finish()
        // Staging may have read an old file, and so learnt its bytes.
        let olds = try droppedTrees()
        for (change, slot) in slots {
            let (path, old) = (change.path, olds[change.path])
            if old?.top.stamp.kind == .folder { _ = try openUp(path) }
            // A socket that could not be staged leaves nothing to add.
            if try change.new != nil && (change.new?.kind != .special || slot.new.exists()) {
                renames.append(try stager.transaction.replacement(at: path, by: slot, replacing: old))
            } else if old != nil {
                renames.append(.replace(Replacement(path: path, slot: slot, old: old)))
            }
            if let wanted = stager.latePermissions[path] { close(path, to: wanted) }
        }
        return try steps()
    }

    /// The steps so far, with those that stage nothing.
    func steps() throws -> [CommitStep] {
        for (item, to) in live.update.moved {
            if item.entry.kind == .folder, item.path.parent != to.parent, let old = try openUp(item.path) {
                close(to, to: old)
            }
            renames.append(.move(try live.index.recorded(item.entry), from: item.path, to: to))
        }
        for change in live.plan.changes where change.isOfFolderItself {
            guard let wanted = try change.new?.permissions() else { continue }
            // A package stays open to its owner, who could not save it again otherwise.
            let (old, new) = (
                try live.openFolder(change.path).status().permissions, change.path.isRoot ? wanted | 0o700 : wanted
            )
            guard old != new else { continue }
            let step = CommitStep.setPermissions(ofFolder: change.path, from: old, to: new)
            if old & 0o700 != 0o700, new & 0o700 == 0o700 { opening.append(step) } else { closing.append(step) }
        }
        return opening.sorted { $0.paths[0] < $1.paths[0] } + renames + closing.sorted { $1.paths[0] < $0.paths[0] }
    }

    /// Returns the permissions that the folder had, where they must change.
    private func openUp(_ path: PackagePath) throws -> UInt16? {
        let folder = try live.openFolder(path)
        guard try !folder.isWritable(), case let old = try folder.status().permissions else { return nil }
        opening.append(.setPermissions(ofFolder: path, from: old, to: old | 0o700))
        return old
    }

    private func close(_ path: PackagePath, to permissions: UInt16) {
        closing.append(.setPermissions(ofFolder: path, from: permissions | 0o700, to: permissions))
    }

    /// The record of each dropped item that is not inside another.
    private func droppedTrees() throws -> [PackagePath: RecordedTree] {
        var (trees, top): ([PackagePath: RecordedTree], PackagePath?) = ([:], nil)
        for item in live.update.dropped {
            if let top, top.contains(item.path) {
                trees[top]?.add(try live.index.recorded(item.entry), at: item.path.relative(to: top))
            } else {
                (trees[item.path], top) = (RecordedTree(top: try live.index.recorded(item.entry)), item.path)
            }
        }
        return trees
    }
}
