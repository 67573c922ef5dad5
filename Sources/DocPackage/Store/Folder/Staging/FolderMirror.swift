/// Stages a folder of the package again for a swap: hard links to all that stays, with the save's changes on top.
struct FolderMirror {
    let look: SwapLook
    let live: LiveItems
    let stager: TreeStager

    /// Builds the folder, and returns the step that exchanges it with the live one. Throws `SwapObstacle`.
    func step() throws -> CommitStep {
        guard let top = look.folders.first else { throw PackageError.conflict(live.lock.path.appending(look.top)) }
        let (slot, touched) = (try stager.transaction.makeSlot(), live.plan.touchedFolders)
        let names = { (path: PackagePath) in [slot.new.name] + path.relative(to: top.path).components }
        var old = RecordedTree(top: RecordedItem(.copied, top.status))
        live.update.renewed = try look.folders.map { folder in
            try stager.writer.making(folder.path) {
                // Where another program has removed the folder, the commit repeats that.
                let source = try live.lock.item.folder(at: folder.path)
                var desired = try live.attributes(ofFolder: source, status: folder.status, at: folder.path)
                if touched.contains(folder.path) { desired.attributes.modified = nil }
                if let source { try live.index.expectLinks(to: folder.files, in: source, at: folder.path) }
                return (
                    folder.path, try stager.makeFolder(for: folder.path, at: names(folder.path), like: desired).status()
                )
            }
        }
        for (folder, (count, shared)) in zip(look.folders, try linkFiles(into: slot.new)) {
            old.folders[folder.path.relative(to: top.path)] = shared
            stager.transaction.stagedFileCounts[names(folder.path)] = count
        }
        for change in live.plan.items {
            guard let node = change.new else { continue }
            try stager.build(node, for: change.path, at: names(change.path))
            if node.kind != .special { stager.transaction.arrivals.append(change.path) }
        }
        try stager.finish()
        for item in live.update.dropped {
            old.add(try live.index.recorded(item.entry), at: item.path.relative(to: top.path))
        }
        if top.path.isRoot { try live.lock.extend(to: slot.new.openFolder()) }
        return try stager.transaction.replacement(at: top.path, by: slot, replacing: old)
    }

    /// Returns for each folder the number of links made, and the files that both versions now share. Any other file is
    /// another program's work.
    ///
    /// A job is one folder, because the kernel changes a folder one name at a time.
    private func linkFiles(into mirror: ItemAddress) throws -> [(count: Int, shared: [FileName: RecordedItem])] {
        let (folders, top, root, writer) = (look.folders, look.top, live.lock.item, stager.writer)
        return try Cores.map(folders.count, files: folders.reduce(0) { $0 + $1.files.count }) { number in
            let (path, files) = (folders[number].path, folders[number].files)
            return try writer.making(path) {
                guard let source = try root.folder(at: path) else { return (0, [:]) }
                let target = try mirror.openFolder(at: path.relative(to: top))
                var links: [FileName: RecordedItem] = Dictionary(minimumCapacity: files.count)
                for (name, status) in files {
                    try writer.progress.checkCancellation()
                    let link = { try unless(\.isGone) { try source.link(name, to: target, as: name) } != nil }
                    guard let isMade = try unless(\.isRefusal, link) else {
                        throw SwapObstacle(.noLink, at: path.appending(name))
                    }
                    if isMade { links[name] = RecordedItem(.linked, status) }
                }
                // Where the folder has changed since the look, a name may have led to another file.
                guard try source.status().changed != folders[number].status.changed else { return (links.count, links) }
                return (links.count, try links.filter { try target.status(of: $0).map($1.isSameItem) == true })
            }
        }
    }
}
