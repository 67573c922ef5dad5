/// Makes a tree safe to copy while other programs work in its package.
///
/// A database that is in use, or that has changed, gives way to a snapshot of it, and its sidecars are left out. A file
/// that keeps growing gives way to what it holds by then. Every other file stays lazy, and throws `changedOnDisk` as ever.
struct SafeCopy {
    /// A file of the tree that is still to be read from disk.
    private struct Item {
        let path: PackagePath
        let node: PackageNode
        let file: DiskFile
        let origin: DiskOrigin
    }

    private(set) var tree: PackageTree
    private(set) var standIns: StandIns = StandIns()
    private(set) var notices: [PackageNotice] = []
    private let package: SystemPath?
    private let isLeftOut: (PackagePath, PackageNode.Kind) -> Bool
    /// Whether the caller has no use for the identity of nodes, so that they need not be kept.
    private let isInPassing: Bool
    private let timeout: Duration
    private let progress: PackageProgress

    /// Takes a first look, which lists every folder and opens the files that have a database's size. `timeout` bounds
    /// the wait for a database's writer. `package` is the one that the tree is of, where the caller knows.
    init(
        of tree: PackageTree, from package: SystemPath? = nil,
        leavingOut isLeftOut: @escaping (PackagePath, PackageNode.Kind) -> Bool = { _, _ in false },
        inPassing: Bool = false, timeout: Duration, progress: PackageProgress
    ) throws {
        (self.tree, self.isLeftOut, self.timeout, self.progress) = (tree, isLeftOut, timeout, progress)
        (self.package, isInPassing) = (package, inPassing)
        try look(atEveryFile: false)
    }

    /// The same for an export, in which what is excluded is not looked at.
    init(
        exporting tree: PackageTree, options: ExportOptions, timeout: Duration = DatabaseBackup.usualTimeout,
        progress: PackageProgress
    ) throws {
        let patterns = options.excluding.map(ExcludePattern.init)
        try self.init(
            of: tree, leavingOut: { path, kind in patterns.contains { $0.matches(path, kind) } }, inPassing: true,
            timeout: timeout, progress: progress)
    }

    /// Calls `copy` with the tree, and again where a database woke up or a file began to grow meanwhile.
    mutating func run<Value>(_ copy: (PackageTree) throws -> Value) throws -> Value {
        while true {
            do {
                return try copy(tree)
            } catch let error as PackageError where error.code == .changedOnDisk {
                guard try lookAgain() else { throw error }
            }
        }
    }

    /// Returns whether another file has given way. None does so twice, which bounds the tries.
    mutating func lookAgain() throws -> Bool {
        let known = standIns.count
        try look(atEveryFile: true)
        return standIns.count > known
    }

    // MARK: Looking

    private mutating func look(atEveryFile: Bool) throws {
        var grown: [(item: Item, size: Int64)] = []
        var pending = [(path: PackagePath.root, node: tree.root)]
        while let (path, node) = pending.popLast() {
            try path.checkDepth()
            var folders: [SystemPath: [Item]] = [:]
            for (name, node) in try listing(of: node) {
                try progress.checkCancellation()
                guard case let path = path.appending(name), !isLeftOut(path, node.kind) else { continue }
                if node.kind == .folder { pending.append((path, node)) }
                guard let item = try suspect(node, at: path, always: atEveryFile) else { continue }
                folders[item.origin.place.parent, default: []].append(item)
            }
            for (place, items) in folders {
                let access = try items.first?.file.holdAccess()
                defer { access?.release() }
                grown += try attempt("read it", place) { try replaceDatabases(among: items) }
            }
        }
        let deadline = ContinuousClock.now + GrowingFile.patience
        for (item, size) in grown {
            let access = try item.file.holdAccess()
            defer { access?.release() }
            try attempt("read it", item.origin.place) {
                guard let file = try GrowingFile(item.origin, seenWith: size, until: deadline, progress: progress),
                    let snapshot = try file.snapshot()
                else { return }
                try replace(item, with: snapshot)
                let message = "it was still growing, so the copy ends after its first \(snapshot.status.size) bytes"
                notices.append(PackageNotice(.leftOut, path: item.origin.place, message))
            }
        }
    }

    /// A folder that cannot be listed is for the copy itself to report.
    private func listing(of node: PackageNode) throws -> [Listing.Item] {
        do {
            do {
                return try node.listing(inPassing: isInPassing)?.items ?? []
            } catch PackageError.Code.changedOnDisk {
                // Each sidecar that comes or goes changes the folder of its database.
                guard let (index, entry) = (node.origin as? DiskAttributes)?.item else { return [] }
                try index.list(entry) { try $0.holdsDatabase() }
                return try node.listing()?.items ?? []
            }
        } catch PackageError.Code.changedOnDisk, PackageError.Code.permissionDenied {
            return []
        }
    }

    /// The file, where it may be a database or a sidecar, or is known to have changed.
    private func suspect(_ node: PackageNode, at path: PackagePath, always: Bool) throws -> Item? {
        let files = node.content?.diskFiles ?? []
        // A file and its copies share one content, which can be read from any of them.
        let isOwn = { (file: DiskFile) in
            file.origin.map { $0.path == path && $0.root.path == package ?? $0.root.path } == true
        }
        guard let file = files.count == 1 ? files[0] : files.first(where: isOwn) ?? files.first else { return nil }
        do {
            let isPlain = try !FileUse.isDatabaseSize(file.size()) && path.name?.databaseOfSidecar == nil
            if isPlain, !always { return nil }
        } catch PackageError.Code.changedOnDisk, PackageError.Code.permissionDenied {}
        return file.origin.map { Item(path: path, node: node, file: file, origin: $0) }
    }

    // MARK: Databases

    /// Deals with the databases and sidecars among the files of one folder, and returns the others that may have grown.
    private mutating func replaceDatabases(among items: [Item]) throws -> [(item: Item, size: Int64)] {
        guard let folder = try items.first?.origin.openFolder() else { return [] }
        var present: [(item: Item, status: FileStatus)] = []
        for item in items {
            let status = try item.origin.status(in: folder)
            if try isSpentSidecar(item, status: status, in: folder) {
                try replace(item, with: nil)
            } else if let status {
                present.append((item, status))
            }
        }
        let candidates = present.filter { FileUse.isDatabaseSize($0.status.size) }
        let uses = try folder.uses(of: candidates.map { ($0.item.origin.place.name, $0.status.size) })
        var databases: Set<PackagePath> = []
        for ((item, status), use) in zip(candidates, uses) {
            let name = item.origin.place.name
            guard
                try use.isDatabase || (use.isLocked && status.size > 0 && folder.isDatabaseInUse(name, status: status))
            else { continue }
            databases.insert(item.path)
            guard
                try status.mayMissWrites || folder.isDatabaseInUse(name, status: status)
                    || !isUnchanged(item, status: status)
            else {
                continue
            }
            try replace(item, with: FileSnapshot(ofDatabase: name, in: folder, timeout: timeout, progress: progress))
        }
        return present.filter { !databases.contains($0.item.path) && $0.status.size > $0.item.origin.status?.size ?? 0 }
            .map { ($0.item, $0.status.size) }
    }

    /// Whether the file is a sidecar whose contents a snapshot of its database has, or has no use for.
    private func isSpentSidecar(_ item: Item, status: FileStatus?, in folder: Descriptor) throws -> Bool {
        guard let name = item.origin.place.name.databaseOfSidecar, let database = try folder.status(of: name),
            database.kind == .file, let use = try folder.uses(of: [(name, database.size)]).first
        else { return false }
        // An empty file `travel` makes no sidecar of `travel-journal`, unless a first transaction was under way.
        let isBeingMade =
            (use.isLocked && FileUse.isDatabaseSize(database.size)) || (database.size == 0 && status == nil)
        guard use.isDatabase || isBeingMade else { return false }
        guard let status, try !folder.isDatabaseInUse(name, status: database) else { return true }
        // A journal that stays between transactions could turn hot unseen before it is read.
        return try !isUnchanged(item, status: status)
            || (status.mayMissWrites && status.kind == .file && folder.isJournal(item.origin.place.name))
    }

    private func isUnchanged(_ item: Item, status: FileStatus) throws -> Bool {
        guard let known = item.origin.status, known.size == status.size, known.modified == status.modified else {
            return false
        }
        do { _ = try item.file.open() } catch PackageError.Code.changedOnDisk { return false }
        return true
    }

    private mutating func replace(_ item: Item, with snapshot: FileSnapshot?) throws {
        let node = snapshot.map { snapshot in
            guard item.origin.isInPackage else { return item.node.replacing(.file(snapshot.content)) }
            let attributes = FixedAttributes(Attributes(snapshot.status), extended: snapshot.extendedAttributes)
            var node = PackageNode(.file(snapshot.content), origin: attributes)
            node.chosenPermissions = item.node.chosenPermissions
            return node
        }
        try tree.set(node, atExactly: item.path)
        standIns.add(node, for: item.node, at: item.path)
    }
}

extension DiskFile {
    fileprivate var origin: DiskOrigin? { index.origin(of: entry) }
}

extension Descriptor {
    fileprivate func holdsDatabase() throws -> Bool {
        let names = try listInAnyOrder().filter { $0.kind == .file }.map(\.name)
        let files = try zip(names, statuses(of: names)).compactMap { name, status in status.map { (name, $0.size) } }
        return try uses(of: files.filter { FileUse.isDatabaseSize($1) }).contains(where: \.isDatabase)
    }
}
