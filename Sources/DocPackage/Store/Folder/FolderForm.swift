/// A package that is a folder.
final class FolderForm: PackageForm {
    var path: SystemPath
    var tree: PackageTree
    let index: FolderIndex
    private let use: FormUse
    private let opening: (window: TrustWindow, time: Timestamp)
    private let state: SystemPath?
    private let keep: KeepArea
    let spares: SpareShelf?
    /// Open from the first link or rename of a save to its end.
    private var saving: TrustWindow?
    private var outcome: FolderSave.Outcome?
    /// Stages that hold files which snapshots need, and which could not be moved to the keep area yet.
    private var unrescued: [RetiredItem] = []

    var anchor: Descriptor? { index.locked { index.heldRoot } }

    /// Lists the top folder, so that what others add there later does not stand in the way of every edit.
    convenience init(_ lock: PackageLock, for use: FormUse, options: PackageStore.Options) throws {
        let window = TrustWindow()
        let index = try FolderIndex(folder: lock.item, path: lock.path, window: window, isOnlyRead: use == .reading)
        _ = try index.children(of: index.top)
        if use == .lasting { window.closeNow() }
        if use == .reading { window.close(at: .now) }
        self.init(
            index, path: lock.path, tree: PackageTree(root: index.node(for: index.top)), for: use, options: options)
    }

    init(_ index: FolderIndex, path: SystemPath, tree: PackageTree, for use: FormUse, options: PackageStore.Options) {
        self.index = index
        self.path = path
        self.tree = tree
        self.use = use
        opening = (index.top.window, .now)
        state = options.statePath
        keep = KeepArea(stateFolder: state)
        spares = use == .lasting && options.keepsSpares ? SpareShelf(policy: options.spares, stateFolder: state) : nil
    }

    func window() -> TrustWindow? {
        if use == .lasting, saving == nil { saving = TrustWindow() }
        return saving
    }

    func closeWindow() {
        saving?.closeNow(
            latest: index.traits.isLocal ? nil : try? path.parent.openForSearch().status().changed)
        saving = nil
    }

    /// Takes the locked folder as the root, which another program's save may have replaced.
    func follow(_ lock: PackageLock) throws {
        guard lock.kind == .folder else {
            throw SystemError.missing.explained("open the package", at: path)
        }
        index.locked { index.moveRoot(to: lock.item, path: lock.path) }
    }

    func tidy(progress: PackageProgress) -> [PackageNotice] {
        unrescued.removeAll { (try? $0.rescue(to: keep, index: index, package: path)) != nil }
        return StageSweep.tidy(around: path, state: state) { try excuseRelinking(progress: progress) }
    }

    /// Lets this save delete hard links to any of the package's files.
    func excuseRelinking(progress: PackageProgress) throws {
        if let window = window() { try index.excuseEveryFile(during: window, progress: progress) }
    }

    /// Runs `body` on the save of `tree`, or returns no changes. A version that cannot be read any more is a conflict.
    private func withSave(
        of tree: PackageTree, lock: PackageLock, progress: PackageProgress, _ body: (FolderSave) throws -> Void
    ) throws -> [PackageChange] {
        try follow(lock)
        do {
            guard let plan = try SavePlan(from: self.tree, to: tree, progress: progress) else { return [] }
            try attempt("save the package", path) {
                try body(
                    FolderSave(
                        lock: lock, index: index, plan: plan, window: window(), spares: liveSpares, progress: progress
                    ))
            }
            return plan.changes.map(\.summary)
        } catch let error as PackageError where error.code == .changedOnDisk {
            guard case .onDisk(let url) = error.location, try path.contains(SystemPath(url)) else { throw error }
            throw PackageError.conflict(error.location)
        }
    }

    func rehearse(_ tree: PackageTree, lock: PackageLock, progress: PackageProgress) throws -> [PackageChange] {
        try withSave(of: tree, lock: lock, progress: progress) { try $0.rehearse() }
    }

    func commit(_ tree: PackageTree, lock: PackageLock, progress: PackageProgress) throws -> SaveResult {
        let changes = try withSave(of: tree, lock: lock, progress: progress) { outcome = try $0.commit() }
        self.tree = tree
        return SaveResult(changes: changes, notices: outcome?.notices ?? [])
    }

    func finish() throws -> [PackageNotice] {
        defer {
            outcome = nil
            closeWindow()
        }
        let notices = try outcome.map(settle) ?? []
        guard saving != nil || hasSpares, let (shelf, live) = liveSpares else { return notices }
        return notices + shelf.finishSave(of: live)
    }

    private func settle(_ outcome: FolderSave.Outcome) throws -> [PackageNotice] {
        let confirm: @Sendable () throws -> Void = { [folders = outcome.folders, path] in
            try Commit.confirm(folders, of: path)
        }
        let confirmation = Result {
            guard hasSpares, let (shelf, live) = liveSpares, let stage = outcome.stage else {
                return try confirm()
            }
            try Cores.overlap(confirm) { shelf.didCommit(retiring: stage, changed: outcome.changed, of: live) }
        }
        guard let retired = outcome.retired else { return try confirmation.map { [] }.get() }
        let rescue = Result { if use == .lasting { try retired.rescue(to: keep, index: index, package: path) } }
        switch (confirmation, rescue) {
        case (_, .failure(let error)):
            spares?.abandon(retired.stage)
            unrescued.append(retired)
            return try confirmation.map { [.leftovers(at: retired.stage.path, because: error)] }.get()
        case (.failure(let error), _):
            // Until the disk has confirmed the rename, the retired item may be the one that survives a power cut.
            spares?.abandon(retired.stage)
            throw error
        case (.success, .success):
            if let (shelf, live) = liveSpares, shelf.keep(retired, changed: outcome.changed, of: live) { return [] }
            return retired.settle()
        }
    }

    func pin(progress: PackageProgress) throws {
        try tree.root.walk(at: .root) { _, node in
            try progress.checkCancellation()
            _ = try (node.attributes(), node.symlinkTarget())
            return true
        }
        var canClone = true
        try index.forEachUnchanged(below: index.top, progress: progress) { entry, folder, name in
            guard entry.kind == .file else { return }
            let kept = try keep.reserve(for: path)
            // A clone leaves the file's ctime alone, and with it other readers' trust in the file.
            if canClone {
                let copy = try kept.area.folder.createFile(kept.name, permissions: 0o600)
                canClone = try copy.clone(folder.openFile(name))
                guard let found = try folder.status(of: name), index.accepts(found, for: entry) else { return }
                if canClone {
                    entry.cloneStamp = try copy.status().stamp
                } else {
                    try kept.area.folder.unlink(kept.name)
                }
            }
            if !canClone {
                try attempt("pin it", index.displayPath(of: entry)) {
                    try folder.link(name, to: kept.area.folder, as: kept.name)
                }
            }
            entry.formerPath = entry.path
            entry.place = .kept(kept)
        }
    }

    func close() { if use == .updating { opening.window.close(at: opening.time) } }
}
