import Synchronization

/// The `flock` on a package's root, or on its file: shared to read, exclusive to save. It comes with the app's file
/// access, and is released with the value.
final class PackageLock: Sendable {
    let path: SystemPath
    let kind: FileStatus.Kind
    let settings: StoreSettings
    /// That of the operation which holds the lock.
    let progress: PackageProgress
    /// What became of a commit that had been cut short, unless somebody has heard it already.
    let notices: [PackageNotice]
    private let access: AccessHold?
    /// The live item first, then the one that is staged to replace it or that it has replaced.
    private let held: Mutex<[Descriptor]>

    /// The package's root or file, open.
    var item: Descriptor { held.withLock { $0[0] } }

    convenience init(_ url: URL, _ mode: LockMode, settings: StoreSettings, progress: PackageProgress) throws {
        try self.init(SystemPath(url), mode, settings: settings, progress: progress) { try SystemPath(ofPackage: url) }
    }

    /// Waits for the lock on whatever is by then at the real path, which `locate` gives, and finishes a commit that was
    /// cut short there.
    init(
        _ given: SystemPath, _ mode: LockMode, settings: StoreSettings, progress: PackageProgress,
        locate: () throws -> SystemPath
    ) throws {
        var (path, access) = try settings.gate.hold(
            given, for: mode == .shared ? .reading : .writing, progress: progress, locate: locate)
        var sweep = StageSweep(package: path, settings: settings, mayWrite: mode == .exclusive || access == nil)
        var notices: [PackageNotice] = []
        let (item, kind) = try attempt("open the package", path) {
            do {
                return try Self.wait(for: sweep, mode, noting: &notices, progress: progress)
            } catch is StageSweep.NeedsWriting {
                access?.release()
                (access, sweep.mayWrite) = (try settings.gate.hold(path, for: .writing, progress: progress), true)
                return try Self.wait(for: sweep, mode, noting: &notices, progress: progress)
            }
        }
        (self.path, self.kind, self.settings, self.access) = (path, kind, settings, access)
        self.progress = progress
        self.notices = settings.recoveryHandler == nil ? notices : []
        held = Mutex([item])
        for notice in notices { settings.recoveryHandler?(notice) }
    }

    private static func wait(
        for sweep: StageSweep, _ mode: LockMode, noting notices: inout [PackageNotice], progress: PackageProgress
    ) throws -> (Descriptor, FileStatus.Kind) {
        let (deadline, open) = (sweep.settings.gate.deadline, sweep.package.openFile)
        // A replacement in two renames may end between two looks, so one miss proves nothing.
        var misses = 0
        while misses < 4 {
            try progress.checkCancellation()
            var item = try unless({ $0 == .missing }, open)
            guard try item?.lock(mode, until: deadline, progress: progress) != false else {
                throw PackageError.locked(sweep.package)
            }
            defer { item?.unlock() }
            let status = try item?.status()
            // Only the holder of the live root's lock may judge a commit in it.
            if let status, try unless(\.isGone, open)?.status().isSameItem(as: status) != true { continue }
            guard let heard = try sweep.finishInterruptedCommit() else {
                guard ContinuousClock.now < deadline else { throw PackageError.locked(sweep.package) }
                item.take()?.unlock()
                pause(for: .microseconds(200))
                continue
            }
            notices += heard.filter { !notices.contains($0) }
            if let status, let locked = item.take() { return (locked, status.kind) }
            misses += 1
        }
        throw SystemError.missing
    }

    deinit { release() }

    /// Locks a staged root too, before it goes live, so that the package is never unlocked during a save.
    func extend(to staged: Descriptor) throws {
        guard try staged.tryLock(.exclusive) else { throw SystemError.exists }
        held.withLock { held in
            // What an earlier try staged never went live.
            for item in held.dropFirst() { item.unlock() }
            held = [held[0], staged]
        }
    }

    /// Notes that the staged root is now the live one.
    func moveToExtension() { held.withLock { $0.reverse() } }

    func release() {
        held.withLock { for item in $0 { item.unlock() } }
        access?.release()
    }
}
