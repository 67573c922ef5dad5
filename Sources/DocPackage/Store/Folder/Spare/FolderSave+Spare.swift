/// A save of several files that exchanges a spare with its live folder.
///
/// The order keeps a file of an unfinished save from ever being taken for another program's:
/// 1. The new items are built beside the spare's tree, and named in its record. Both are synced. Meanwhile the tree
///    catches up with the last saves.
/// 2. The new items are renamed into the tree, and the folders that changed are synced.
/// 3. The tree catches up with other programs. That comes last, because the commit undoes what they remove after it.
/// 4. The commit goes as any other does.
extension FolderSave {
    /// Returns nil where the save has to be made without a spare. The package is then as it was.
    func commit(withSpareOf folder: PackagePath) throws -> Outcome? {
        guard let (shelf, live) = spares, let spare = shelf.spare(covering: folder),
            !plan.changes.contains(where: \.isOfFolderItself)
        else { return nil }
        let dropped = try check.droppedItems(detaching: true)
        try check.requireUnchanged(dropped)
        do {
            let commit = try commit(of: spare.top, in: spare.stage, beside: lock.path.parent.openFolder())
            try requireRetirable(dropped, from: spare.top, in: spare.stage)
            let stager = try stager(for: commit, top: spare.top, dropped: dropped)
            let old = try lock.item.openFolder(at: spare.top.components)
            try fill(spare, twinOf: old, with: stager, dropped: dropped, live: live)
            try checkOnceMore(commit, of: stager, dropped: dropped, replacing: try old.status())
            return try goLive(commit, of: stager, record: spare.record, dropped: dropped) {
                guard try spare.stage.folder.exchange(Stage.new, with: commit.name, in: commit.folder) else {
                    throw SystemError.crossesMount
                }
                return Stage.new
            }
        } catch {
            shelf.discard(spare, from: live)
            if let error = error as? PackageError, [.conflict, .changedOnDisk, .cancelled].contains(error.code) {
                throw error
            }
            return nil
        }
    }

    private func fill(
        _ spare: Spare, twinOf old: Descriptor, with stager: Stager, dropped: [SaveCheck.Dropped], live: Spare.Live
    ) throws {
        let arrivals = try stager.buildApart(plan.changes)
        let announced = try inventory(of: dropped, below: spare.top)
        for item in stager.built {
            announced.add(
                RecordedItem(.staged, try index.status(of: item.entry)), at: item.path.relative(to: spare.top))
        }
        // An older link at the path of a dropped file goes first, while the record still names it.
        let outdated = announced.allFolders.flatMap { path, known in
            known.files.items.filter { name, item in
                spare.record.inventory.folder(at: path)?.files[name].map { $0.stamp.inode != item.stamp.inode } == true
            }.map { path.appending($0.name) }
        }
        if !outdated.isEmpty { try spare.remove(outdated, of: live) }
        try stager.syncs.add(spare.announce(announced))

        let changing = plan.changes.map { $0.path.relative(to: spare.top) }
        var refresh = SpareRefresh(spare: spare, live: live, root: old, changing: Set(changing), progress: progress)
        func syncChangedFolders() throws {
            for path in spare.unsynced.sorted() {
                try unless(\.isGone) { try stager.syncs.add(spare.folder(at: path)) }
            }
            spare.unsynced = []
            try stager.syncs.take()()
        }
        try Cores.overlap(stager.syncs.take()) {
            try spare.carryStrays(to: live)
            try refresh.run(onlyUnmarked: true)
        }

        // A change can be in a folder that came since the last save of several files.
        if changing.contains(where: { spare.record.inventory.folder(at: $0.parent) == nil }) { try refresh.run() }
        // What the live folders hold at the changing paths is known again once `announced` is merged.
        let parents = changing.compactMap { spare.record.inventory.folder(at: $0.parent) }.map { ($0, $0.marks.live) }
        try spare.vacate(plan.changes.map(\.path), of: live)
        spare.record.inventory.merge(announced)
        for (known, mark) in parents { known.marks.live = mark }
        for (name, path) in arrivals.map({ ($0.name, $0.path.relative(to: spare.top)) }) {
            try spare.stage.folder.rename(name, to: spare.folder(at: path.parent), as: path.name ?? name)
        }
        try syncChangedFolders()

        try refresh.run()
        try syncChangedFolders()
        stager.mirror.renewed = try refresh.renewedFolders()
        for notice in refresh.attributes.notices { stager.attributes.add(notice) }
    }
}
