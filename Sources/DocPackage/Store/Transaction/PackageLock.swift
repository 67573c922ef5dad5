import Synchronization

/// The `flock` on a package's root, or on its file: shared to read, exclusive to save. It is released with the value.
final class PackageLock: Sendable {
    let path: SystemPath
    let kind: FileStatus.Kind
    /// The live item first, then the one that is staged to replace it or that it has replaced.
    private let held: Mutex<[Descriptor]>

    /// The package's root or file, open.
    var item: Descriptor { held.withLock { $0[0] } }

    /// Waits for the lock on whatever `path` names by then, and finishes a swap that was cut short there.
    init(_ path: SystemPath, _ mode: LockMode, timeout: Duration, progress: PackageProgress) throws {
        let deadline = ContinuousClock.now + min(max(timeout, .zero), .seconds(1_000_000_000))
        self.path = path
        let (item, kind) = try attempt("open the package", path) {
            var misses = 0
            while true {
                try progress.checkCancellation()
                switch try Self.tryLocking(path, mode, until: deadline, progress: progress) {
                case .locked(let item, let kind):
                    return (item, kind)
                case .missing:
                    // A two-step swap may have ended between the two looks.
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
        held = Mutex([item])
    }

    private enum Try {
        case locked(Descriptor, FileStatus.Kind)
        case missing, busy, replaced
    }

    private static func tryLocking(
        _ path: SystemPath, _ mode: LockMode, until deadline: ContinuousClock.Instant, progress: PackageProgress
    ) throws -> Try {
        let sweep = StageSweep(in: path.parent)
        guard let item = try unless({ $0 == .missing }, path.openFile) else {
            return try sweep.finishSwap(of: path.name) ? .missing : .busy
        }
        guard try item.lock(mode, until: deadline, progress: progress) else { return .busy }
        var isKept = false
        defer { if !isKept { item.unlock() } }
        guard try sweep.finishSwap(of: path.name) else { return .busy }
        let status = try item.status()
        guard try unless(\.isGone, path.openFile)?.status().isSameItem(as: status) == true else { return .replaced }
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

extension SystemPath {
    /// The real path of the package at `url`. The package may be missing, as it is in the middle of a two-step swap.
    init(ofPackage url: URL) throws {
        let given = try SystemPath(url)
        self = try attempt("open the package", given) {
            var path = try given.resolvedDestination()
            for _ in 0..<40 {
                let parent = try path.parent.openForSearch()
                guard try parent.status(of: path.name)?.kind == .symlink else { break }
                let target = try parent.readSymlink(path.name)
                path = try SystemPath(target.first == .slash ? target : path.parent.bytes + [.slash] + target)
                    .resolvedDestination()
            }
            return path
        }
    }
}
