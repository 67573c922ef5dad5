import Synchronization

/// A package on disk, and the version of it that was last opened or saved.
///
///     let store = try PackageStore.open(url)
///     var tree = store.tree
///     try tree.append("The end.", to: "text.txt")
///     try store.save(tree)
///
/// Any thread may use a store; its operations run one at a time. It holds a lock only during one. Each has a form that
/// blocks, and an `async` form that waits on a thread of its own and that cancelling the task cancels.
public final class PackageStore: @unchecked Sendable {
    /// What a person should hear about the making of the package, or about an interrupted save that opening it found.
    public let notices: [PackageNotice]
    let options: Options

    /// Held during an operation. It guards `form`, `adopted`, `standIns` and `movedFrom`.
    private let turn: Mutex<Void> = Mutex(())
    private var form: any PackageForm
    /// What `refresh` has adopted, and the generation of the trees that lack it.
    private var adopted: [(generation: Int, path: PackagePath)] = []
    /// What the copies that this store has made hold in place of other programs' busy files.
    private var standIns: StandIns
    /// Where the package was before the last move that was followed, and when that was.
    private var movedFrom: (path: SystemPath, time: Timestamp)?
    /// A copy of the form's state that can be read during an operation.
    private let published: Mutex<(path: SystemPath, tree: PackageTree, index: FolderIndex?)>

    init(form: any PackageForm, options: Options, notices: [PackageNotice] = [], standIns: StandIns = StandIns()) {
        self.standIns = standIns
        self.form = form
        self.options = options
        self.notices = notices
        published = Mutex((form.path, form.tree, (form as? FolderForm)?.index))
    }

    deinit {
        guard form.isLarge else { return }
        // The tree goes to another thread, and the form keeps no part of it.
        var trees: [PackageTree]? = [form.tree, published.withLock { $0.tree }]
        form.tree = PackageTree()
        published.withLock { $0.tree = PackageTree() }
        BackgroundRelease.free(&trees)
    }

    /// Where the package was at the last operation. Each operation first follows a move or a rename.
    public var url: URL { path.url }

    /// The version that was last opened, saved or refreshed. Edit a copy, and pass it to `save`.
    public var tree: PackageTree { published.withLock { $0.tree } }

    var path: SystemPath { published.withLock { $0.path } }

    /// Whether an operation is under way.
    var isBusy: Bool { turn.withLockIfAvailable { _ in } == nil }

    /// Nil for a zip.
    var index: FolderIndex? { published.withLock { $0.index } }

    // MARK: Opening

    /// Opens the package at `url`. It looks at no more than its first few hundred items, and reads no file.
    /// Throws `notFound` or `lockTimedOut`.
    public static func open(
        _ url: URL, options: Options = Options(), progress: PackageProgress = PackageProgress()
    ) throws -> PackageStore {
        let lock = try PackageLock(url, .shared, settings: options.settings, progress: progress)
        defer { lock.release() }
        return PackageStore(
            form: try lock.openForm(for: .lasting), options: options, notices: lock.notices)
    }

    // MARK: Saving

    /// Makes `tree` the package's version, whole or not at all, and returns once it is on disk.
    ///
    /// Only what differs from ``tree`` is written, and what other programs changed elsewhere in the package stays.
    /// Earlier snapshots remain readable. Throws `conflict` where the save would replace another program's change.
    /// After any error but `unconfirmed`, the package and the store are as they were. Where the options record a
    /// history, `name` is the step's.
    @discardableResult
    public func save(_ tree: PackageTree, named name: String? = nil, progress: PackageProgress = PackageProgress())
        throws -> SaveResult
    {
        try save(tree, named: name, dependingOn: [], progress: progress)
    }

    /// The same, and it is a `conflict` too where another program has changed one of these small files.
    func save(_ tree: PackageTree, named name: String?, dependingOn files: [PackagePath], progress: PackageProgress)
        throws -> SaveResult
    {
        try withLock(.exclusive, progress: progress) { lock in
            let isCurrent = {
                // Every save of a zip makes another file.
                try lock.kind == .folder
                    ? self.isUnchanged(at: files, in: lock.item)
                    : self.form.anchor?.status().isSameItem(as: lock.item.status()) == true
            }
            if let file = files.first, (try? isCurrent()) != true {
                throw PackageError.conflict(lock.path.appending(file))
            }
            let tree = try standIns.applied(to: tree, savedAs: form.tree)
            for (generation, path) in adopted where tree.generation <= generation {
                guard try !PackageNode.areIdentical(tree.node(atExactly: path), form.tree.node(atExactly: path)) else {
                    continue
                }
                throw PackageError.conflict(lock.path.appending(path.components))
            }
            return try form.save(lock: lock, observer: options.observer, named: name, committed: publish) { _ in tree }
        }
    }

    /// Makes the store stand for the package that `copy` writes of `tree`, given the present one.
    func move(
        toCopyOf tree: PackageTree,
        _ copy: (PackageTree, any PackageForm) throws -> (
            form: (any PackageForm)?, result: SaveResult, standIns: StandIns
        )
    ) throws -> SaveResult {
        try lend(tree) {
            let made = try copy($0, $1)
            form = made.form ?? form
            standIns.add(made.standIns)
            (adopted, movedFrom) = ([], nil)
            var result = made.result
            result.changes = try SaveResult(whole: form.tree, notices: []).changes
            return result
        }
    }

    /// Lends `tree`, made ready for a copy, and the present package.
    func lend<Value>(_ tree: PackageTree, to copy: (PackageTree, any PackageForm) throws -> Value) throws -> Value {
        try withTurn {
            // A package that the system no longer grants is a good reason to save elsewhere.
            try? options.gate.reading(form.path, followMove)
            return try copy(standIns.applied(to: tree, savedAs: form.tree), form)
        }
    }

    /// Lets `rename` move the locked package. It must say where to, as soon as that is done.
    func move(progress: PackageProgress, _ rename: (PackageLock, _ didMove: (SystemPath) -> Void) throws -> Void) throws
    {
        try withLock(.exclusive, progress: progress) { try rename($0) { (form.path, movedFrom) = ($0, nil) } }
    }

    /// Does nothing, since a store holds nothing between its operations that letting go of it would not release.
    @discardableResult
    public func close() -> [PackageNotice] { [] }

    /// What saving `tree` would do. It throws what the save would, as far as that can be told without staging.
    func rehearse(_ tree: PackageTree, progress: PackageProgress) throws -> SaveResult {
        try withLock(.shared, progress: progress) { try form.rehearseSave(of: tree, lock: $0) }
    }

    // MARK: Other writers

    /// Adopts what other programs have changed into ``tree``, and returns it. Costs one `stat` for each item.
    ///
    /// Start later edits from the new ``tree``, or merge them with it: saving an older tree that lacks their changes is
    /// a `conflict`.
    @discardableResult
    public func refresh(progress: PackageProgress = PackageProgress()) throws -> [PackageChange] {
        try withLock(.shared, progress: progress) { lock in
            let generation = form.tree.generation
            let changes = try form.refresh(nil, lock: lock)
            adopted += changes.map { (generation, $0.path) }
            form.tree.generation += 1
            return changes.map(\.summary)
        }
    }

    /// The same for a caller that brings its own edits up to date, and that may know which folders changed.
    func adoptChanges(in folders: Set<PackagePath>?, progress: PackageProgress) throws -> [NodeChange] {
        try withLock(.shared, progress: progress) { try form.refresh(folders, lock: $0) }
    }

    /// Where nothing is at the path any more, goes to wherever the package's root is now, unless that is the trash.
    ///
    /// A program that replaces a package by renaming it aside looks at first as if it moved it. So the store goes back
    /// where a package took the old place at once, or is there when the moved one is gone.
    private func followMove() {
        if let anchor = form.anchor, (try? form.path.resolved()) == nil, let found = try? anchor.presentPath(),
            !found.names.contains(where: Stage.isStageName), !found.isInTrash || form.path.isInTrash,
            (try? found.openFile().status().isSameItem(as: anchor.status())) == true
        {
            movedFrom = (form.path, .now)
            form.path = found
        }
        guard let (path, time) = movedFrom, let successor = try? path.openFile().status(),
            successor.changed < time.adding(seconds: 2) || (try? form.path.resolved()) == nil
        else { return }
        (form.path, movedFrom) = (path, nil)
    }

    // MARK: Taking turns

    private func publish() {
        // The old tree is released outside the lock, because that can delete kept files.
        let old = published.withLock { state in
            defer { state = (form.path, form.tree, (form as? FolderForm)?.index) }
            return state
        }
        withExtendedLifetime(old) {}
    }

    private func withTurn<Value>(_ body: () throws -> Value) rethrows -> Value {
        var value: Value?
        try turn.withLock { _ in
            defer { publish() }
            value = try body()
        }
        return value.unsafelyUnwrapped
    }

    private func withLock<Value>(_ mode: LockMode, progress: PackageProgress, _ body: (PackageLock) throws -> Value)
        throws -> Value
    {
        try withTurn {
            let lock = try PackageLock(form.path, mode, settings: options.settings, progress: progress) {
                followMove()
                return form.path
            }
            defer { lock.release() }
            return try body(lock)
        }
    }
}
