/// One save of a folder package, under its exclusive lock: check, stage, sync, check again, commit.
struct FolderSave {
    /// What a commit leaves to do.
    struct Outcome {
        var notices: [PackageNotice] = []
        /// The folders on both sides of the rename.
        var folders: [Descriptor]
        var retired: RetiredItem?
        /// It is not removed before it has been synced.
        var stage: Stage?
        /// Where items came, went or were replaced.
        var changed: [PackagePath] = []
    }

    let lock: PackageLock
    let index: FolderIndex
    let plan: SavePlan
    /// Nil where no snapshot outlives the save.
    let window: TrustWindow?
    let spares: (shelf: SpareShelf, live: Spare.Live)?
    let progress: PackageProgress

    private var changed: [PackagePath] { plan.changes.filter { !$0.isOfFolderItself }.map(\.path) }

    var check: SaveCheck {
        SaveCheck(root: lock.item, package: lock.path, index: index, plan: plan, progress: progress)
    }

    /// Throws what a save would, as far as that can be told without staging.
    func rehearse() throws {
        if case .move = try check.method() { return }
        try check.requireUnchanged(check.droppedItems(detaching: false))
        let parent = try lock.path.parent.openForSearch()
        guard try parent.isWritable() else { throw PackageError.noPlaceForStage(beside: lock.path) }
        guard try lock.item.status().sharesMount(with: parent.status()) else {
            throw PackageError.mountPoint(lock.path)
        }
    }

    /// Returns once the rename is done. It throws only where the package is as it was.
    func commit() throws -> Outcome {
        let method = try check.method()
        if case .folder(let path) = method, let outcome = try commit(withSpareOf: path) { return outcome }
        if let (shelf, live) = spares { shelf.prepare(for: changed, of: live) }
        return switch method {
        case .move(let from, let to): try move(from, to: to) ?? replace(check.stagedFolder(), isMirrored: true)
        case .item(let path): try replace(path, isMirrored: false)
        case .folder(let path): try replace(path, isMirrored: true)
        }
    }

    /// Returns nil where the file system cannot rename the item.
    private func move(_ from: PackagePath, to: PackagePath) throws -> Outcome? {
        guard let node = plan.changes.first(where: { $0.path == from })?.old,
            let (name, newName) = zip(from.name, to.name),
            let entry = index.locked({ index.entry(at: from) })
        else { return nil }
        // The rename moves a folder's ctime, after which its listing could not be trusted.
        _ = try node.listing()
        try check.requireUnchanged([SaveCheck.Dropped(path: from, node: node, entry: entry)], listingFolders: false)
        let source = try lock.item.openFolder(at: from.parent.components)
        let target = try lock.item.openFolder(at: to.parent.components)
        try requireInPlace(source.status(), at: from.parent)
        try progress.checkCancellation()
        return try index.locked {
            if let window, entry.kind != .folder { index.excuse(entry, during: window) }
            guard try unless({ $0 == .crossesMount }, { try source.rename(name, to: target, as: newName) }) != nil
            else {
                return nil
            }
            index.entry(at: from.parent)?.children?[name] = nil
            index.entry(at: to.parent)?.adopt(entry, as: newName)
            return Outcome(folders: [target, source])
        }
    }

    private func replace(_ top: PackagePath, isMirrored: Bool) throws -> Outcome {
        let dropped = try check.droppedItems(detaching: window != nil)
        try check.requireUnchanged(dropped)
        let stage = try Stage(beside: lock.path)
        do {
            let commit = try commit(of: top, in: stage, beside: stage.parent)
            try requireRetirable(dropped, from: top, in: stage)
            let stager = try stager(for: commit, top: top, dropped: dropped)
            if isMirrored {
                stager.mirror = Stager.Mirror(changes: plan.changes)
                try stager.run(nil)
            } else if let node = plan.changes[0].new {
                try AttributeWriter.makeStage(stage, inheritLike: commit.folder)
                try stager.run(node)
            }
            let record = try writeRecord(of: stager, dropped: dropped)
            try stager.syncs.flush()
            try checkOnceMore(commit, of: stager, dropped: dropped, replacing: stager.mirror.folders.first?.status)
            return try goLive(commit, of: stager, record: record, dropped: dropped) {
                try perform(commit, record: record, at: top)
            }
        } catch {
            stage.abandon()
            throw error
        }
    }

    // MARK: Steps that every staged save takes

    /// `parent` is the folder that holds the package.
    func commit(of top: PackagePath, in stage: Stage, beside parent: @autoclosure () throws -> Descriptor) throws
        -> Commit
    {
        let folder = try top.isRoot ? parent() : lock.item.openFolder(at: top.parent.components)
        return Commit(stage: stage, folder: folder, name: top.name ?? lock.path.name)
    }

    func stager(for commit: Commit, top: PackagePath, dropped: [SaveCheck.Dropped]) throws -> Stager {
        let stager = try Stager(stage: commit.stage, package: lock.path, top: top, window: window, progress: progress)
        let linkable = dropped.filter { $0.entry.kind != .folder }.compactMap { item in
            item.node.identity.map { ($0, (node: item.node, entry: item.entry)) }
        }
        stager.live = Stager.Live(
            root: lock.item, index: index,
            changes: Dictionary(plan.changes.map { ($0.path, $0) }) { first, _ in first },
            dropped: Dictionary(linkable) { first, _ in first })
        return stager
    }

    func inventory(of dropped: [SaveCheck.Dropped], below top: PackagePath) throws -> Inventory {
        let inventory = Inventory()
        for item in dropped { inventory.add(try recorded(item), at: item.path.relative(to: top)) }
        return inventory
    }

    /// The last look before the rename. `folder` is the live one whose unchanged files were taken over.
    func checkOnceMore(_ commit: Commit, of stager: Stager, dropped: [SaveCheck.Dropped], replacing folder: FileStatus?)
        throws
    {
        let top = stager.top
        if top.isRoot { try lock.extend(to: commit.stage.folder.openFolder(Stage.new)) }
        try stager.catchUp()
        try check.requireUnchanged(dropped)
        try requireInPlace((top.isRoot ? lock.item : commit.folder).status(), at: top.parent)
        if let folder { try requireInPlace(folder, at: top) }
        try progress.checkCancellation()
    }

    /// Renames, and makes the index follow. `rename` returns the name in the stage of what it retired.
    func goLive(
        _ commit: Commit, of stager: Stager, record: StageRecord?, dropped: [SaveCheck.Dropped],
        rename: () throws -> FileName?
    ) throws -> Outcome {
        let retiredName = try index.locked { () -> FileName? in
            if let window {
                for item in dropped where item.entry.kind != .folder { index.excuse(item.entry, during: window) }
            }
            let name = try rename()
            if stager.top.isRoot {
                lock.moveToExtension()
                index.moveRoot(to: lock.item, path: lock.path)
            }
            if window != nil { updateIndex(from: stager, dropped: dropped, retiredAs: name) }
            return name
        }
        if window != nil { rebindContents(from: stager, dropped: dropped) }
        let stage = commit.stage
        let retired = zip(retiredName, record).map { RetiredItem(name: $0, stage: stage, record: $1, files: dropped) }
        return Outcome(
            notices: stager.notices, folders: [commit.folder, stage.folder], retired: retired, stage: stage,
            changed: changed)
    }

    /// The save works through open folders, and another program may have put others in their places meanwhile.
    private func requireInPlace(_ folder: FileStatus, at path: PackagePath) throws {
        let found = try unless(\.isGone) { try lock.path.openFolder().openFolder(at: path.components).status() }
        let isComparable = index.traits.hasStableInodes || path.isRoot
        guard let found, !isComparable || found.inode == folder.inode else {
            throw PackageError.conflict(lock.path.appending(path.components))
        }
    }

    func requireRetirable(_ dropped: [SaveCheck.Dropped], from top: PackagePath, in stage: Stage) throws {
        let display = { (path: PackagePath) in lock.path.appending(path.components) }
        for path in [.root, top.parent] {
            let status = try lock.item.openFolder(at: path.components).status()
            guard status.sharesMount(with: try stage.folder.status()) else {
                throw PackageError.mountPoint(display(path))
            }
        }
        for item in dropped where item.entry.kind == .folder {
            let folder = try lock.item.openFolder(at: item.path.components)
            try stage.requireRetirable(folder, status: folder.status(), path: display(item.path))
        }
    }

    private func recorded(_ item: SaveCheck.Dropped) throws -> RecordedItem {
        RecordedItem(.dropped, try index.status(of: item.entry), digest: index.locked { item.entry.digest })
    }

    /// Returns nil for an addition, which retires nothing.
    private func writeRecord(of stager: Stager, dropped: [SaveCheck.Dropped]) throws -> StageRecord? {
        let mirrored = stager.mirror.folders.first.map { RecordedItem(.copied, $0.status) }
        guard let top = try mirrored ?? dropped.first.map(recorded) else { return nil }
        stager.mirror.inventory.merge(try inventory(of: dropped, below: stager.top))
        let record = try StageRecord(
            of: stager.stage, package: lock.path.name, path: stager.top, top: top, inventory: stager.mirror.inventory)
        try stager.syncs.add(record.write(to: stager.stage))
        return record
    }

    private func perform(_ commit: Commit, record: StageRecord?, at top: PackagePath) throws -> FileName? {
        do {
            return try commit.perform(record)
        } catch {
            guard let error = error as? SystemError else { throw error }
            let path = lock.path.appending(top.components)
            // exFAT answers so for a name with a character that it forbids.
            if error == .missing, record == nil, try commit.folder.status().links > 0 {
                throw PackageError(
                    .invalidPath, at: path.location, reason: "this file system does not allow the name",
                    suggestion: "Choose another name",
                    underlying: error.posixError)
            }
            throw error == .exists || error == .missing
                ? PackageError.conflict(path) : error.explained("save it", at: path)
        }
    }
}

private func zip<First, Second>(_ first: First?, _ second: Second?) -> (First, Second)? {
    first.flatMap { first in second.map { (first, $0) } }
}
