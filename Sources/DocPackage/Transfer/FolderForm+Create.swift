extension FolderForm {
    /// Writes `tree` as a new folder at `destination`, where nothing is, or in place of the file that is there.
    ///
    /// It returns a form only for a `lasting` use. Where the disk does not confirm the folder, it throws `unconfirmed`.
    static func create(
        _ tree: PackageTree, at destination: Destination, for use: FormUse, progress: PackageProgress
    ) throws -> (form: FolderForm?, notices: [PackageNotice]) {
        let (path, window) = (destination.path, TrustWindow())
        var (root, index, update): (Descriptor?, FolderIndex?, IndexUpdate) = (nil, nil, IndexUpdate())
        defer {
            root?.unlock()
            index?.endOwnChanges()
            window.close(at: .now)
        }
        let notices = try attempt("make the package", path) {
            let transaction = try Transaction(
                for: path, settings: destination.settings, withoutExchange: .twoRenames, keepsOwners: false,
                progress: progress)
            try transaction.commit(build: {
                let slot = try transaction.makeSlot()
                let stager = try TreeStager(for: [(.root, tree.root)], in: transaction, isIndexed: use == .lasting)
                // A copy of a read-only package is made to be edited.
                if try (tree.root.permissions() ?? 0o200) & 0o200 == 0 { stager.writer.addedPermissions = 0o200 }
                // The index needs to hear of the items in order.
                var parallel =
                    use != .lasting && stager.fileCount >= ParallelFileWriter.fewest
                    ? ParallelFileWriter(stager.writer, in: stager.stage) : nil
                try stager.build(tree.root, for: .root, at: [slot.new.name]) {
                    try parallel?.take($0, in: $1, at: $2) == true
                }
                try parallel?.write()
                try stager.finish()
                let staged = try slot.new.openFolder()
                root = staged
                _ = try staged.tryLock(.exclusive)
                update.staged = stager.staged
                if use == .lasting {
                    index = try FolderIndex(
                        folder: staged, path: path, for: use, opening: window, settings: destination.settings)
                }
                return [
                    try transaction.replacement(
                        at: .root, by: slot, replacing: destination.occupant.map(RecordedTree.init(dropping:)))
                ]
            })
            return try transaction.finish()
        }
        // The contents read from the new package only once it is sure to last.
        try index?.apply(update) { nil }
        return (index.map { FolderForm($0, path: path, tree: tree) }, notices)
    }
}
