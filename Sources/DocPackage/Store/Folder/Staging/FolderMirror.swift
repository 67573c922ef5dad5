/// Stages a folder of the package again for a swap: hard links to all that stays, with the save's changes on top.
struct FolderMirror {
    let look: SwapLook
    let root: Descriptor
    let index: FolderIndex
    let live: LiveItems
    let stager: TreeStager

    /// Builds the folder as `name` in the stage. Returns what was linked, and the statuses of the new folders.
    /// Throws `SwapObstacle`.
    func build(as name: FileName, changes: [NodeChange]) throws -> (
        Inventory, [(path: PackagePath, status: FileStatus)]
    ) {
        let (inventory, touched) = (Inventory(), Set(changes.filter { !$0.isOfFolderItself }.map(\.path.parent)))
        let names = { @Sendable [top = look.top] (path: PackagePath) in [name] + path.relative(to: top).components }
        let made = try look.folders.map { folder in
            try stager.writer.making(folder.path) {
                // Where another program has removed the folder, the commit repeats that.
                let source = try unless(\.isGone) { try root.openFolder(at: folder.path.components) }
                var desired = try live.attributes(ofFolder: source, status: folder.status, at: folder.path)
                if touched.contains(folder.path) { desired.attributes.modified = nil }
                if let source { try index.expectLinks(to: folder.files, in: source, at: folder.path) }
                let known = inventory.makeFolder(at: folder.path.relative(to: look.top))
                for (name, status) in folder.files { known.files[name] = RecordedItem(.linked, status) }
                return (
                    path: folder.path,
                    status: try stager.makeFolder(for: folder.path, at: names(folder.path), like: desired).status()
                )
            }
        }
        // A job is one folder, because the kernel changes a folder one name at a time.
        let (folders, writer, stage) = (look.folders, stager.writer, stager.stage)
        try Cores.forEach(folders.count, files: folders.reduce(0) { $0 + $1.files.count }) { [root] number in
            let path = folders[number].path
            try writer.making(path) {
                guard let source = try unless(\.isGone, { try root.openFolder(at: path.components) }) else { return }
                let target = try stage.folder.openFolder(at: names(path))
                for (name, _) in folders[number].files {
                    try writer.progress.checkCancellation()
                    let link = { try unless(\.isGone) { try source.link(name, to: target, as: name) } }
                    guard try unless(\.isRefusal, link) != nil else {
                        throw SwapObstacle(.noLink, at: path.appending(name))
                    }
                }
            }
        }
        for change in changes where !change.isOfFolderItself {
            if let node = change.new { try stager.build(node, for: change.path, at: names(change.path)) }
        }
        return (inventory, made)
    }
}
