import Synchronization

/// The `flock` on a package's root, or on its file: shared to read, exclusive to save. It is released with the value.
final class PackageLock: Sendable {
    let path: SystemPath
    let kind: FileStatus.Kind
    /// What became of a commit that had been cut short, unless somebody has heard it already.
    let notices: [PackageNotice]
    /// The live item first, then the one that is staged to replace it or that it has replaced.
    private let held: Mutex<[Descriptor]>

    /// The package's root or file, open.
    var item: Descriptor { held.withLock { $0[0] } }

    /// Waits for the lock on whatever `path` names by then, and finishes a commit that was cut short there.
    init(
        _ path: SystemPath, _ mode: LockMode, timeout: Duration, state: SystemPath?,
        hearing hear: ((PackageNotice) -> Void)? = nil, progress: PackageProgress
    ) throws {
        let deadline = ContinuousClock.now + min(max(timeout, .zero), .seconds(1_000_000_000))
        self.path = path
        let (item, kind, notices) = try attempt("open the package", path) {
            var (misses, notices) = (0, [PackageNotice]())
            while true {
                try progress.checkCancellation()
                switch try Self.tryLocking(
                    StageSweep(package: path, state: state), mode, until: deadline, noting: &notices, progress: progress
                ) {
                case .locked(let item, let kind):
                    return (item, kind, notices)
                case .missing:
                    // A replacement in two renames may have ended between the two looks.
                    misses += 1
                    guard misses < 4 else { throw SystemError.missing }
                case .busy:
                    guard ContinuousClock.now < deadline else {
                        throw PackageError(
                            .lockTimedOut, at: path.location, reason: "another program holds the package's lock",
                            suggestion: "Try again when it has finished, or wait longer")
                    }
                    pause(for: .microseconds(200))
                case .replaced:
                    continue
                }
            }
        }
        self.kind = kind
        self.notices = hear == nil ? notices : []
        for notice in notices { hear?(notice) }
        held = Mutex([item])
    }

    private enum Try {
        case locked(Descriptor, FileStatus.Kind)
        case missing, busy, replaced
    }

    private static func tryLocking(
        _ sweep: StageSweep, _ mode: LockMode, until deadline: ContinuousClock.Instant,
        noting notices: inout [PackageNotice],
        progress: PackageProgress
    ) throws -> Try {
        let item = try unless({ $0 == .missing }, sweep.package.openFile)
        guard try item?.lock(mode, until: deadline, progress: progress) != false else { return .busy }
        var isKept = false
        defer { if !isKept { item?.unlock() } }
        let status = try item?.status()
        let isStillThere = { try unless(\.isGone, sweep.package.openFile)?.status().isSameItem(as: $0) == true }
        // Only the holder of the live root's lock may judge a commit in it.
        guard try status.map(isStillThere) != false else { return .replaced }
        guard let heard = try sweep.finishInterruptedCommit() else { return .busy }
        notices += heard.filter { !notices.contains($0) }
        guard let item, let status else { return .missing }
        isKept = true
        return .locked(item, status.kind)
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

    func release() { held.withLock { for item in $0 { item.unlock() } } }
}
