import Dispatch
import Synchronization

/// Notices in which folders of a package something has changed. What happened there is for a refresh to find out.
///
/// It compares the folders that have seen activity with the index on a queue of its own, so the owner's saves neither
/// wait for that nor cause a refresh.
final class PackageWatcher: Sendable {
    private struct Pending {
        /// Nil where a look has failed, so that the next is to be made everywhere.
        var folders: Set<PackagePath>? = []
        /// Polling waits until then, so that it takes a fifth of a core at most. Nil while it is under way.
        var restsUntil: ContinuousClock.Instant? = .now
    }

    /// Yields when `look` has something to offer, and ends with the watcher.
    let signals: AsyncStream<Void>
    private let signal: AsyncStream<Void>.Continuation
    private let store: PackageStore
    private let pending: Mutex<Pending> = Mutex(Pending())
    /// One of the two is set.
    let activity: Mutex<(own: FolderTreeWatcher?, host: HostWatcher?)> = Mutex((nil, nil))
    private let surveys: DispatchQueue = DispatchQueue(label: "DocPackage.survey")
    /// Cancelled when the watcher goes.
    private let surveying: PackageProgress = PackageProgress()

    /// It starts with a survey of everything, which covers the time before the watches were set.
    /// `save` is for a file access that asks for unsaved edits.
    init(_ store: PackageStore, save: @escaping @Sendable () async throws -> Void = {}) {
        self.store = store
        (signals, signal) = AsyncStream.makeStream(bufferingPolicy: .bufferingNewest(1))
        let (settings, hear) = (store.options.settings, { @Sendable [weak self] in self?.hear($0) ?? () })
        let host = settings.gate.access.flatMap {
            HostWatcher(of: store.path, through: $0, save: save) { hear(.changed($0)) }
        }
        let root = { @Sendable [weak store, first = store.path] in store?.path ?? first }
        let own =
            host == nil
            ? FolderTreeWatcher(root: root, skipping: settings.external, gate: settings.gate, report: hear) : nil
        activity.withLock { $0 = (own, host) }
    }

    /// Has the app's file access observe the package where it is now.
    func followMove() { activity.withLock { $0.host }?.follow(to: store.path) }

    deinit { stop() }

    func stop() {
        activity.withLock { $0.host }?.stop()
        surveying.cancel()
        signal.finish()
    }

    /// Hands over the folders with activity, or nil for all. If `body` throws, they are offered again.
    func look<Value>(_ body: (Set<PackagePath>?) throws -> Value) rethrows -> Value {
        let taken = pending.withLock { pending in
            defer { pending.folders = [] }
            return pending.folders
        }
        defer { followMove() }
        do {
            return try body(taken)
        } catch {
            lookAgain()
            throw error
        }
    }

    /// Asks for a look everywhere in a moment.
    func lookAgain() {
        pending.withLock { $0.folders = nil }
        surveys.asyncAfter(deadline: .now() + 0.4) { [signal] in signal.yield() }
    }

    private func hear(_ report: FolderTreeWatcher.Report) {
        switch report {
        case .changed(let folders):
            survey(folders)
        case .poll:
            if let restsUntil = pending.withLock({ $0.restsUntil }), .now >= restsUntil { survey(nil) }
        }
    }

    /// Finds those of `folders`, or of all, that differ from the index, and then signals.
    private func survey(_ folders: Set<PackagePath>?) {
        if folders == nil { pending.withLock { $0.restsUntil = nil } }
        surveys.async { [weak self, weak store, weak index = store.index, surveying] in
            let start = ContinuousClock.now
            let found = Result {
                try index?.differingFolders(among: folders, progress: surveying) {
                    // A save would have to fight for the index, and nothing could be adopted before its end.
                    while store?.isBusy == true { pause(for: .milliseconds(1)) }
                } ?? [.root]
            }
            self?.pending.withLock { pending in
                if let found = try? found.get() { pending.folders?.formUnion(found) } else { pending.folders = nil }
                if folders == nil { pending.restsUntil = .now + (.now - start) * 4 }
            }
            self?.signal.yield()
        }
    }
}
