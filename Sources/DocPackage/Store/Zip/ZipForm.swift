/// A package that is a zip.
///
/// A save writes the whole file again, from whatever is on disk by then, so that what other programs changed in other
/// members stays. It commits as a folder's save does: stage, record, sync, check again, exchange.
final class ZipForm: PackageForm {
    var path: SystemPath
    var tree: PackageTree
    /// The file as it was last seen, which may have changes that `tree` has not adopted.
    private var contents: ZipContents { didSet { tags.follow(contents.zip.file) } }
    private let tags: ZipTags
    private let use: FormUse
    private var committed: (commit: Commit, retired: RetiredItem)?
    private var keep: ZipKeep = ZipKeep()

    var anchor: Descriptor? { contents.zip.file.descriptor }

    /// The layout for a copy of this package that has the same extension.
    func layout(forCopyNamed name: FileName) -> ZipLayout {
        ZipLayout(of: contents, folder: contents.packageFolder == nil ? nil : name, listsEveryFolder: true)
    }

    /// Reads the zip's directory, and no file in it.
    convenience init(_ lock: PackageLock, for use: FormUse) throws {
        let contents = try Self.open(lock, progress: PackageProgress())
        self.init(contents, tree: try contents.tree, path: lock.path, for: use)
        tags.attach(to: &tree)
        guard use == .lasting else { return }
        try Self.readSymlinks(below: tree.root)
        try ZipComparison.remember(contents)
    }

    /// A symlink has no checksum in the tree, so only its target can be compared once the zip has been overwritten.
    private static func readSymlinks(below node: PackageNode) throws {
        try node.walk(at: .root) { _, node in
            do { _ = try node.symlinkTarget() } catch PackageError.Code.damaged {}
            return true
        }
    }

    private init(_ contents: ZipContents, tree: PackageTree, path: SystemPath, for use: FormUse) {
        self.contents = contents
        self.tree = tree
        self.path = path
        self.use = use
        tags = ZipTags(of: contents.zip.file)
    }

    private static func open(_ lock: PackageLock, progress: PackageProgress) throws -> ZipContents {
        let file = try ArchiveFile(lock.item, name: lock.path.location)
        let notAPackage = file.refusal(
            .notAFolder, "this is neither a folder nor a zip, so it is not a package", "Name a package")
        guard lock.kind == .file else { throw notAPackage }
        guard case let format = try file.format(), format != .zip else {
            do {
                return try ZipContents(document: file, progress: progress)
            } catch let error as PackageError where error.underlying is NotAnArchive {
                throw notAPackage
            }
        }
        throw file.refusal(.notAFolder, "a \(format) cannot be opened as a package", "Unpack it with `docpkg import`")
    }

    /// Runs `open`, and returns nil where the file is readable but is no zip document.
    private static func unlessNoDocument<Value>(_ open: () throws -> Value) throws -> Value? {
        let codes: Set<PackageError.Code> = [
            .notAFolder, .damaged, .invalidPath, .nameCollision, .passwordRequired, .unsupported,
        ]
        do { return try open() } catch let error as PackageError where codes.contains(error.code) { return nil }
    }

    /// Writes `tree` as a new zip, or saves it over the zip document that is there.
    static func create(
        _ tree: PackageTree, at destination: Destination, layout: ZipLayout, for use: FormUse,
        options: PackageStore.Options, progress: PackageProgress
    ) throws -> (form: (any PackageForm)?, notices: [PackageNotice]) {
        var (lock, written): (PackageLock?, ZipContents?)
        defer { lock?.release() }
        if destination.occupant?.kind == .file {
            let held = try PackageLock(destination.path, .exclusive, timeout: options.lockTimeout, progress: progress)
            lock = held
            if let form = try unlessNoDocument({ try openForm(held, for: use, options: options) }) {
                let result = try form.save(lock: held, options: options, progress: progress) { _ in tree }
                return (form, destination.notices + result.notices)
            }
        }
        options.observer?.willCreate(at: destination.path, state: options.statePath)
        var tree = tree
        if ArchiveName(destination.path.name).convention == .textPack { try tree.addAssetsFolder() }
        let rewrite = try ZipRewrite(new: tree, layout: layout, name: destination.path.location)
        var notices = destination.notices + rewrite.notices
        try destination.publishFile(progress: progress) { file in
            notices += try ZipTags.copy(from: tree, to: file, named: destination.path.location)
            try rewrite.write(to: file, progress: progress)
            written = try rewrite.verify(file, progress: progress)
        }
        guard use == .lasting, let written else { return (nil, notices) }
        try? ZipComparison.bind(tree.root, to: written.tree.root)
        try? ZipComparison.remember(written)
        return (ZipForm(written, tree: tree, path: destination.path, for: use), notices)
    }

    func tidy(progress: PackageProgress) -> [PackageNotice] { StageSweep(in: path.parent).tidy(for: path) }

    /// Brings `contents` up to the file that is locked.
    private func follow(_ lock: PackageLock, progress: PackageProgress) throws {
        let isCurrent = try attempt("read it", path) { try contents.zip.isStill(lock.item) }
        if !isCurrent || contents.zip.file.name != path.location {
            let old = contents.zip
            contents = try Self.open(lock, progress: progress)
            if isCurrent { try ZipComparison.bind(tree, copiedFrom: old, to: contents.tree) }
            if use == .lasting { try ZipComparison.remember(contents) }
        }
    }

    func changes(from old: PackageTree, to new: PackageTree, progress: PackageProgress) throws -> [NodeChange] {
        try new.nodeChanges(from: old) { old, new in
            do {
                return try old.hasSameValue(as: new, progress: progress)
            } catch PackageError.Code.changedOnDisk, PackageError.Code.damaged {
                return false
            }
        }
    }

    /// The rewrite that saves `tree`, or nil where nothing differs. Throws `conflict`.
    private func plan(
        _ tree: PackageTree, lock: PackageLock, progress: PackageProgress
    ) throws -> (changes: [NodeChange], rewrite: ZipRewrite)? {
        let changes = try changes(from: self.tree, to: tree, progress: progress)
        if changes.isEmpty { return nil }
        guard try Self.unlessNoDocument({ try follow(lock, progress: progress) }) != nil else {
            throw PackageError.conflict(path)
        }
        let live = try contents.tree
        let clashes = try changes.filter { try !ZipComparison.canApply($0, to: live) }
        if let first = clashes.first {
            throw PackageError.conflict(path.appending(first.path.components), more: clashes.count - 1)
        }
        let status = try attempt("save it", path) { try lock.item.status() }
        guard status.permissions & 0o222 != 0 || FileOwner.currentUser == 0 else {
            throw PackageError(
                .readOnly, at: path.location, reason: "the zip is read-only",
                suggestion: "Make it writable, or save to another place")
        }
        return (changes, try ZipRewrite(contents, changes: changes))
    }

    func rehearse(_ tree: PackageTree, lock: PackageLock, progress: PackageProgress) throws -> [PackageChange] {
        try plan(tree, lock: lock, progress: progress)?.changes.map(\.summary) ?? []
    }

    func commit(_ tree: PackageTree, lock: PackageLock, progress: PackageProgress) throws -> SaveResult {
        var result = SaveResult()
        do {
            let status = try attempt("save it", path) { try lock.item.status() }
            if let (changes, rewrite) = try plan(tree, lock: lock, progress: progress) {
                result.changes = changes.map(\.summary)
                let old = contents.zip
                result.notices = try attempt("save it", path) {
                    try replace(status, with: rewrite, lock: lock, progress: progress)
                }
                // The save is done, and contents that are not rebound can still be read where they were.
                if use == .lasting { try? rebind(tree, after: changes, to: old) }
            }
        } catch let error as PackageError where error.code == .changedOnDisk && error.location == path.location {
            throw PackageError.conflict(path)
        }
        self.tree = tree
        return result
    }

    private func replace(
        _ old: FileStatus, with rewrite: ZipRewrite, lock: PackageLock, progress: PackageProgress
    ) throws -> [PackageNotice] {
        let stage = try Stage(beside: path)
        do {
            let file = try stage.folder.createFile(Stage.new, permissions: 0o600)
            try rewrite.write(to: file, progress: progress)
            var (attributes, syncs) = (AttributeWriter(), try SyncBatch(stage: stage))
            let readable = try stage.folder.openFile(Stage.new)
            try attributes.apply(
                Attributes(old), extended: try lock.item.extendedAttributes(), to: file, path: path)
            let written = try rewrite.verify(readable, progress: progress)
            let record = try StageRecord(of: stage, package: path.name, top: RecordedItem(.dropped, old))
            try syncs.add(file)
            try syncs.add(record.write(to: stage))
            try syncs.flush()
            try lock.extend(to: readable)
            guard try stage.parent.status(of: path.name)?.stamp.matches(old.stamp, on: stage.parent.traits()) == true
            else { throw PackageError.conflict(path) }
            try progress.checkCancellation()
            // Unlike a folder, a file can be replaced in one step where there is no exchange.
            if try !stage.folder.exchange(Stage.new, with: path.name, in: stage.parent) {
                try stage.folder.rename(Stage.new, to: stage.parent, replacing: path.name)
            }
            lock.moveToExtension()
            contents = written
            committed = (
                Commit(stage: stage, folder: stage.parent, name: path.name),
                RetiredItem(name: Stage.new, stage: stage, record: record, files: [])
            )
            return rewrite.notices + attributes.notices
        } catch {
            stage.abandon()
            throw error
        }
    }

    /// Lets `tree` read from the file that was just written, so that the old one can go.
    private func rebind(_ tree: PackageTree, after changes: [NodeChange], to old: ZipFile) throws {
        try contents.zip.version.startNoting()
        let live = try contents.tree
        for change in changes where !change.isOfFolderItself {
            if let node = change.new, let written = try live.node(atExactly: change.path) {
                try ZipComparison.bind(node, to: written)
            }
        }
        try ZipComparison.bind(tree, copiedFrom: old, to: live)
        try keep.watch(changes, outside: contents.zip)
        try ZipComparison.remember(contents)
    }

    func finish() throws -> [PackageNotice] {
        defer { committed = nil }
        guard let committed else { return [] }
        keep.rescue()
        try committed.commit.confirm(path)
        return committed.retired.settle()
    }

    func refresh(_ folders: Set<PackagePath>?, lock: PackageLock, progress: PackageProgress) throws -> [NodeChange] {
        try follow(lock, progress: progress)
        let changes = try ZipComparison.changes(from: tree, to: contents.tree, progress: progress)
        var refreshed = tree
        for change in changes {
            if let node = change.new, !change.isOfFolderItself { try Self.readSymlinks(below: node) }
            // A folder whose permissions changed keeps its items, which are changes of their own.
            let items = change.isOfFolderItself ? change.old?.payload : nil
            try refreshed.set(
                items.map { PackageNode($0, origin: change.new?.origin) } ?? change.new, atExactly: change.path)
        }
        if refreshed.root.origin !== tree.root.origin { tags.attach(to: &refreshed) }
        tree = refreshed
        return changes
    }

    func storedAttributes(of node: PackageNode, at path: PackagePath) throws -> Attributes? {
        guard try tree.node(atExactly: path)?.identity == node.identity else { return nil }
        return try contents.tree.node(atExactly: path)?.attributes()
    }

    /// The open file is the version already, because every save replaces the file.
    func pin(progress: PackageProgress) {}

    func close() {}
}
