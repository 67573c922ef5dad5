/// A package that is a zip.
///
/// A save writes the whole file again, from whatever is on disk by then, so that what other programs changed in other
/// members stays.
final class ZipForm: PackageForm {
    var path: SystemPath
    var tree: PackageTree
    /// The file as it was last seen, which may have changes that `tree` has not adopted.
    private(set) var contents: ZipContents { didSet { tags.follow(contents.zip.file) } }
    private let tags: ZipTags
    private let use: FormUse
    private var committed: Transaction?
    private var keep: ZipKeep = ZipKeep()

    var anchor: Descriptor? { contents.zip.file.descriptor }

    var isLarge: Bool { contents.zip.indices.count > Limits.quicklyFreedItems }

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
            _ = try unless([.damaged], node.symlinkTarget)
            return true
        }
    }

    init(_ contents: ZipContents, tree: PackageTree, path: SystemPath, for use: FormUse) {
        self.contents = contents
        self.tree = tree
        self.path = path
        self.use = use
        tags = ZipTags(of: contents.zip.file)
    }

    private static func open(_ lock: PackageLock, progress: PackageProgress) throws -> ZipContents {
        let file = try ArchiveFile(lock.item, name: lock.path.location, gate: lock.settings.gate)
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
    static func unlessNoDocument<Value>(_ open: () throws -> Value) throws -> Value? {
        try unless([.notAFolder, .damaged, .invalidPath, .nameCollision, .passwordRequired, .unsupported], open)
    }

    func tidy(lock: PackageLock) -> [PackageNotice] {
        StageSweep(package: path, settings: lock.settings).tidy()
    }

    func expectLinksToGo(progress: PackageProgress) {}

    /// Brings `contents` up to the file that is locked.
    private func follow(_ lock: PackageLock) throws {
        let isCurrent = try attempt("read it", path) { try contents.zip.isStill(lock.item) }
        if !isCurrent || contents.zip.file.name != path.location {
            let old = contents.zip
            contents = try Self.open(lock, progress: lock.progress)
            if isCurrent { try ZipComparison.bind(tree, copiedFrom: old, to: contents.tree) }
            if use == .lasting { try ZipComparison.remember(contents) }
        }
    }

    func changes(from old: PackageTree, to new: PackageTree, progress: PackageProgress) throws -> [NodeChange] {
        try new.nodeChanges(from: old) { old, new in
            try unless([.changedOnDisk, .damaged]) { try old.hasSameValue(as: new, progress: progress) } ?? false
        }
    }

    static func isWritable(_ zip: FileStatus) -> Bool { zip.permissions & 0o222 != 0 || FileOwner.currentUser == 0 }

    /// The rewrite that makes `changes`. Throws `conflict`.
    private func plan(_ changes: [NodeChange], lock: PackageLock) throws -> ZipRewrite {
        guard try Self.unlessNoDocument({ try follow(lock) }) != nil else {
            throw PackageError.conflict(path)
        }
        let live = try contents.tree
        let clashes = try changes.filter { try !ZipComparison.canApply($0, to: live) }
        if let first = clashes.first {
            throw PackageError.conflict(path.appending(first.path.components), more: clashes.count - 1)
        }
        let status = try attempt("save it", path) { try lock.item.status() }
        guard Self.isWritable(status) else {
            throw PackageError(
                .readOnly, at: path.location, reason: "the zip is read-only",
                suggestion: "Make it writable, or save to another place")
        }
        return try ZipRewrite(contents, changes: changes)
    }

    func rehearse(_ changes: [NodeChange], lock: PackageLock) throws -> SaveResult {
        _ = try plan(changes, lock: lock)
        return Self.result(of: changes)
    }

    private static func result(of changes: [NodeChange]) -> SaveResult {
        SaveResult(changes, commit: .rename, because: "a zip is one file")
    }

    func write(_ changes: [NodeChange], of tree: PackageTree, lock: PackageLock) throws -> SaveResult {
        var result = Self.result(of: changes)
        let replaced = try attempt("save it", path) {
            let old = try lock.item.status()
            let rewrite = try plan(changes, lock: lock)
            let replaced = contents.zip
            try replace(old, with: rewrite, lock: lock)
            result.notices = rewrite.notices
            return replaced
        }
        // The save is done, and contents that are not rebound can still be read where they were.
        if use == .lasting { try? rebind(tree, after: changes, to: replaced) }
        return result
    }

    private func replace(_ old: FileStatus, with rewrite: ZipRewrite, lock: PackageLock) throws {
        let transaction = try Transaction(
            for: path, settings: lock.settings, withoutExchange: .overwrite, progress: lock.progress)
        let extended = try lock.item.extendedAttributes()
        transaction.inherited = [(.root, old, extended)]
        var written = contents
        try transaction.commit {
            try transaction.stageFile(permissions: 0o600, replacing: old) { file, address in
                try rewrite.write(to: file, progress: lock.progress)
                let readable = try address.openFile()
                try transaction.attributes.apply(
                    Attributes(old), extended: extended, to: file, at: path.location)
                written = try rewrite.verify(readable, gate: lock.settings.gate, progress: lock.progress)
                try lock.extend(to: readable)
            }
        } checkAgain: {
            // A new ctime that nothing else explains comes from a write which kept the size and the mtime.
            guard let now = try transaction.site.root.status(),
                try now.stamp.matches(old.stamp, on: lock.item.traits()),
                try now.changed == old.changed || old.isDataless
                    || (now.links, now.permissions, now.owner) != (old.links, old.permissions, old.owner)
                    || lock.item.extendedAttributes() != extended
            else { throw PackageError.conflict(path) }
        }
        lock.moveToExtension()
        contents = written
        committed = transaction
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
        guard let transaction = committed.take() else { return [] }
        keep.rescue()
        return try transaction.finish()
    }

    func refresh(_ folders: Set<PackagePath>?, lock: PackageLock) throws -> [NodeChange] {
        try follow(lock)
        let changes = try ZipComparison.changes(from: tree, to: contents.tree, progress: lock.progress)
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
}
