extension FolderForm {
    /// Writes `tree` as a new folder at `path`, where nothing is, or in place of the file that is there.
    ///
    /// It returns a form only for a `lasting` use. Where the disk does not confirm the folder, it throws `unconfirmed`.
    static func create(
        _ tree: PackageTree, at path: SystemPath, replacing old: FileStatus?, for use: FormUse,
        options: PackageStore.Options, progress: PackageProgress
    ) throws -> (form: FolderForm?, notices: [PackageNotice]) {
        try attempt("make the package", path) {
            let stage = try Stage(beside: path)
            let commit = Commit(stage: stage, folder: stage.parent, name: path.name)
            let window = use == .lasting ? TrustWindow() : nil
            defer { window?.closeNow() }
            let stager = try Stager(stage: stage, package: path, top: .root, window: window, progress: progress)
            stager.attributes.keepsOwners = false
            // A copy of a read-only package is made to be edited.
            if try (tree.root.permissions() ?? 0o200) & 0o200 == 0 { stager.addedPermissions = 0o200 }

            var root: Descriptor?
            defer { root?.unlock() }
            var index: FolderIndex?
            var retired: RetiredItem?
            do {
                try stager.run(tree.root)
                let staged = try stage.folder.openFolder(Stage.new)
                root = staged
                _ = try staged.tryLock(.exclusive)
                index = try window.map { try FolderIndex(folder: staged, path: path, window: $0) }
                let record = try old.map {
                    try StageRecord(of: stage, package: path.name, top: RecordedItem(.dropped, $0))
                }
                if let record { try stager.syncs.add(record.write(to: stage)) }
                try stager.syncs.flush()
                try progress.checkCancellation()
                retired = try commit.perform(record).flatMap { name in
                    record.map { RetiredItem(name: name, stage: stage, record: $0, files: []) }
                }
            } catch {
                stage.abandon()
                throw error as? SystemError == .exists ? PackageError.taken(path) : error
            }
            try commit.confirm(path)
            let notices = stager.notices + (retired?.settle() ?? [])
            guard let index else { return (nil, notices) }
            index.locked {
                index.top.children = [:]
                index.adopt(stager.built)
            }
            index.rebindContents(of: stager.built)
            return (FolderForm(index, path: path, tree: tree, for: use, options: options), notices)
        }
    }
}
