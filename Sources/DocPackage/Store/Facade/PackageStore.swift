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
    /// How a store waits, and where it keeps things.
    public struct Options: Sendable {
        /// How long to wait for another program's lock before throwing `lockTimedOut`.
        public var lockTimeout: Duration
        /// Where what outlives one save goes. Nil means `DOCPKG_STATE_DIR`, else `$XDG_STATE_HOME/docpkg`, else
        /// `~/.local/state/docpkg`.
        public var stateFolder: URL?
        /// Whether a save of several files keeps the folder that it replaced, so that later ones cost only what they
        /// change. Until `close()`, the files of that folder then have a second hard link.
        public var keepsSpares: Bool = true
        var spares: SpareShelf.Policy = SpareShelf.Policy()
        /// How long a read may keep savers waiting before it pins its version and lets go of the lock.
        var pinDelay: Duration = .seconds(2)
        /// Follows every save. `history` sets it.
        var observer: (any CommitObserver)?

        /// Makes options. Set any other property afterwards.
        public init(lockTimeout: Duration = .seconds(10), stateFolder: URL? = nil) {
            self.lockTimeout = lockTimeout
            self.stateFolder = stateFolder
        }

        var statePath: SystemPath? { stateFolder.flatMap { try? SystemPath($0) } ?? SystemPath.stateFolder }
    }

    /// What a person should hear about the making of the package, where this store made it.
    public let notices: [PackageNotice]
    let options: Options

    /// Held during an operation. It guards `form`, `adopted` and `movedFrom`.
    private let turn: Mutex<Void> = Mutex(())
    private var form: any PackageForm
    /// What `refresh` has adopted, and the generation of the trees that lack it.
    private var adopted: [(generation: Int, path: PackagePath)] = []
    /// Where the package was before the last move that was followed, and when that was.
    private var movedFrom: (path: SystemPath, time: Timestamp)?
    /// A copy of the form's state that can be read during an operation.
    private let published: Mutex<(path: SystemPath, tree: PackageTree)>

    init(form: any PackageForm, options: Options, notices: [PackageNotice] = []) {
        self.form = form
        self.options = options
        self.notices = notices
        published = Mutex((form.path, form.tree))
    }

    deinit { if form.hasSpares { _ = withTurn { form.discardSpares(waitingFor: .zero) } } }

    /// Where the package was at the last operation. Each operation first follows a move or a rename.
    public var url: URL { path.url }

    /// The version that was last opened, saved or refreshed. Edit a copy, and pass it to `save`.
    public var tree: PackageTree { published.withLock { $0.tree } }

    var path: SystemPath { published.withLock { $0.path } }

    // MARK: Opening and making

    /// Opens the package at `url`. It lists the top folder and reads no file. Throws `notFound` or `lockTimedOut`.
    public static func open(
        _ url: URL, options: Options = Options(), progress: PackageProgress = PackageProgress()
    ) throws -> PackageStore {
        let lock = try PackageLock(
            SystemPath(ofPackage: url), .shared, timeout: options.lockTimeout, progress: progress)
        defer { lock.release() }
        return PackageStore(form: try openForm(lock, for: .lasting, options: options), options: options)
    }

    /// Makes a package of `tree` at `url`, whole or not at all. Throws `alreadyExists` unless `replacing`.
    ///
    /// It never replaces the home folder, the working folder or a folder that holds one.
    @discardableResult
    public static func create(
        at url: URL, tree: PackageTree = PackageTree(), replacing: Bool = false, options: Options = Options(),
        progress: PackageProgress = PackageProgress()
    ) throws -> PackageStore {
        let made = try write(
            tree, to: Destination(url, replacing: replacing), for: .lasting, options: options, progress: progress)
        guard let form = made.form else { return try open(url, options: options) }
        return PackageStore(form: form, options: options, notices: made.notices)
    }

    /// Makes `tree` the package at `destination`. Only a `lasting` use gets a form.
    static func write(
        _ tree: PackageTree, to destination: Destination, for use: FormUse, options: Options, progress: PackageProgress
    ) throws -> (form: (any PackageForm)?, notices: [PackageNotice]) {
        guard destination.occupant?.kind == .folder else {
            if let layout = destination.zipLayout {
                return try ZipForm.create(
                    tree, at: destination, layout: layout, for: use, options: options, progress: progress)
            }
            if options.observer != nil, destination.occupant?.kind == .file,
                (try? read(destination.path.url) { _ in }) != nil
            {
                throw PackageError(
                    .unsupported, at: destination.path.location,
                    reason: "this is a zip document, and replacing it with a folder could not be undone",
                    suggestion: "Move it away first, or choose another name")
            }
            options.observer?.willCreate(at: destination.path, state: options.statePath)
            let made = try FolderForm.create(
                tree, at: destination.path, replacing: destination.occupant, for: use, options: options,
                progress: progress)
            return (made.form, destination.notices + made.notices)
        }
        // Replacing a package is a save like any other.
        let lock = try PackageLock(destination.path, .exclusive, timeout: options.lockTimeout, progress: progress)
        defer { lock.release() }
        let form = try openForm(lock, for: use, options: options)
        defer { form.close() }
        let result = try form.save(lock: lock, options: options, progress: progress) { _ in tree }
        return (use == .lasting ? form : nil, destination.notices + result.notices)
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
        try withLock(.exclusive, progress: progress) { lock in
            for (generation, path) in adopted where tree.generation <= generation {
                guard try !PackageNode.areIdentical(tree.node(atExactly: path), form.tree.node(atExactly: path)) else {
                    continue
                }
                throw PackageError.conflict(lock.path.appending(path.components))
            }
            return try form.save(lock: lock, options: options, named: name, progress: progress, committed: publish) {
                _ in tree
            }
        }
    }

    /// Writes `tree` as a new package at `url`, which this store stands for from then on. The old package stays as it
    /// is, and shares no file with the new one. Throws as `create` does.
    @discardableResult
    public func save(
        _ tree: PackageTree, as url: URL, replacing: Bool = false, progress: PackageProgress = PackageProgress()
    ) throws -> SaveResult {
        try withTurn {
            var destination = try Destination(url, replacing: replacing, sources: [form.path])
            destination.zipLayout = form.zipLayout(forCopyAt: destination)
            guard destination.path == form.path || !form.path.contains(destination.path) else {
                throw PackageError(
                    .invalidPath, at: destination.path.location, reason: "this is inside the package itself",
                    suggestion: "Choose a place outside it")
            }
            let notices = form.discardSpares(waitingFor: options.lockTimeout)
            let made = try Self.write(tree, to: destination, for: .lasting, options: options, progress: progress)
            form = made.form ?? form
            (adopted, movedFrom) = ([], nil)
            return try SaveResult(whole: tree, notices: notices + made.notices)
        }
    }

    /// Deletes the spare folders that saves have kept, and returns what a person should hear about that. It saves
    /// nothing, and costs one deletion for each of their files. The store and its trees can still be used.
    ///
    /// Letting go of the store does the same, on that thread, without waiting for the package's lock, and without
    /// the notices.
    @discardableResult
    public func close() -> [PackageNotice] { withTurn { form.discardSpares(waitingFor: options.lockTimeout) } }

    // MARK: Other writers

    /// Adopts what other programs have changed into ``tree``, and returns it. Costs one `stat` for each item.
    ///
    /// Start later edits from the new ``tree``, or merge them with it: saving an older tree that lacks their changes is
    /// a `conflict`.
    @discardableResult
    public func refresh(progress: PackageProgress = PackageProgress()) throws -> [PackageChange] {
        try withLock(.shared, progress: progress) { lock in
            let generation = form.tree.generation
            let changes = try form.refresh(nil, lock: lock, progress: progress)
            adopted += changes.map { (generation, $0.path) }
            form.tree.generation += 1
            return changes.map(\.summary)
        }
    }

    /// The same for a caller that brings its own edits up to date, and that may know which folders changed.
    func adoptChanges(in folders: Set<PackagePath>?, progress: PackageProgress) throws -> [NodeChange] {
        try withLock(.shared, progress: progress) { try form.refresh(folders, lock: $0, progress: progress) }
    }

    /// Where nothing is at the path any more, goes to wherever the package's root is now.
    ///
    /// A program that replaces a package by renaming it aside looks at first as if it moved it. So the store goes back
    /// where a package took the old place at once, or is there when the moved one is gone.
    private func followMove() {
        if let anchor = form.anchor, (try? form.path.resolved()) == nil, let found = try? anchor.presentPath(),
            !found.names.contains(where: Stage.isStageName),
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
            defer { state = (form.path, form.tree) }
            return state
        }
        withExtendedLifetime(old) {}
    }

    func withTurn<Value>(_ body: () throws -> Value) rethrows -> Value {
        var value: Value?
        try turn.withLock { _ in
            defer { publish() }
            followMove()
            value = try body()
        }
        return value.unsafelyUnwrapped
    }

    private func withLock<Value>(_ mode: LockMode, progress: PackageProgress, _ body: (PackageLock) throws -> Value)
        throws -> Value
    {
        try withTurn {
            let lock = try PackageLock(form.path, mode, timeout: options.lockTimeout, progress: progress)
            defer { lock.release() }
            return try body(lock)
        }
    }
}
