import Dispatch
import Synchronization

/// Single operations that need no store: they hold the lock from start to end, and keep nothing afterwards.
extension PackageStore {
    /// Calls `body` with one version of the package at `url`, whatever other savers do meanwhile.
    ///
    /// Savers wait while it runs. After two seconds the version is pinned by clones or hard links and they go on,
    /// where the file system has either. A ``ContentReader`` that `body` returns stays good afterwards.
    public static func read<Value>(
        _ url: URL, options: Options = Options(), progress: PackageProgress = PackageProgress(),
        _ body: (PackageTree) throws -> Value
    ) throws -> Value {
        try read(url, options: options, progress: progress) { tree, allowPinning in
            allowPinning()
            return try body(tree)
        }
    }

    /// The same, but a folder is pinned only once `body` has allowed it.
    static func read<Value>(
        _ url: URL, options: Options, progress: PackageProgress,
        choosing body: (PackageTree, _ allowPinning: () -> Void) throws -> Value
    ) throws -> Value {
        let lock = try PackageLock(url, .shared, settings: options.settings, progress: progress)
        defer { lock.release() }
        let form = try lock.openForm(for: .reading)
        let tree = form.tree
        let timer = PinTimer(form: form, lock: lock, delay: options.pinDelay)
        defer { timer.stop() }
        // Pinning a zip costs nothing.
        guard lock.kind == .file else { return try body(tree, timer.start) }
        timer.start()
        return try body(tree) {}
    }

    /// Edits the package at `url` and saves it, under one lock, so that parallel updates all land.
    ///
    /// If `edit` throws, nothing is saved. With `dryRun`, the result says what would change. Other savers and readers
    /// wait while `edit` runs, so it should not wait for anything itself. The tree is not for use afterwards.
    /// Where the options record a history, `name` is the step's.
    @discardableResult
    public static func update(
        _ url: URL, named name: String? = nil, dryRun: Bool = false, options: Options = Options(),
        progress: PackageProgress = PackageProgress(),
        _ edit: (inout PackageTree) throws -> Void
    ) throws -> SaveResult {
        let lock = try PackageLock(url, dryRun ? .shared : .exclusive, settings: options.settings, progress: progress)
        defer { lock.release() }
        // Tidying may carry files into the top folder, so it comes before that is listed.
        let tidied = dryRun ? [] : StageSweep(package: lock.path, settings: lock.settings).tidy()
        let form = try lock.openForm(for: .updating)
        func edited(_ tree: PackageTree) throws -> PackageTree {
            var tree = tree
            try edit(&tree)
            return tree
        }
        if dryRun { return try form.rehearseSave(of: edited(form.tree), lock: lock) }
        return try form.save(lock: lock, observer: options.observer, named: name, tidied: tidied, edit: edited)
    }
}

/// Pins the version of a read that takes long, and then releases its lock. A mutex guards the form.
private final class PinTimer: @unchecked Sendable {
    private let pinning: PackageProgress = PackageProgress()
    private let turn: Mutex<Void> = Mutex(())
    private let deadline: DispatchTime
    private var subject: (form: any PackageForm, lock: PackageLock)?

    init(form: any PackageForm, lock: PackageLock, delay: Duration) {
        subject = (form, lock)
        deadline = .now() + delay / .seconds(1)
    }

    func start() { DispatchQueue(label: "DocPackage.pin").asyncAfter(deadline: deadline) { self.pin() } }

    private func pin() {
        turn.withLock { _ in
            // Where the version cannot be pinned, the lock stays.
            if (try? subject?.form.pin(progress: pinning)) != nil { subject?.lock.release() }
        }
    }

    /// Returns once no pinning is under way, or will be.
    func stop() {
        pinning.cancel()
        turn.withLock { _ in subject = nil }
    }
}
