import Dispatch
import Synchronization

/// Notices in which folders of a package something has changed. What happened there is for a refresh to find out.
///
/// It compares the folders that have seen activity with the index on a queue of its own, so the owner's saves neither
/// wait for that nor cause a refresh.
final class PackageWatcher: Sendable {
    private struct Pending {
        var folders: Set<PackagePath> = []
        /// A look failed, so the next is to be made everywhere.
        var isEverywhere: Bool = false
        /// Polling waits until then, so that it takes a fifth of a core at most. Nil while it is under way.
        var restsUntil: ContinuousClock.Instant? = .now
    }

    /// Yields when `look` has something to offer, and ends with the watcher.
    let signals: AsyncStream<Void>
    private let signal: AsyncStream<Void>.Continuation
    private let store: PackageStore
    private let pending: Mutex<Pending> = Mutex(Pending())
    let activity: Mutex<FolderTreeWatcher?> = Mutex(nil)
    private let surveys: DispatchQueue = DispatchQueue(label: "DocPackage.survey")
    /// Cancelled when the watcher goes.
    private let surveying: PackageProgress = PackageProgress()

    /// It starts with a survey of everything, which covers the time before the watches were set.
    init(_ store: PackageStore) {
        self.store = store
        (signals, signal) = AsyncStream.makeStream(bufferingPolicy: .bufferingNewest(1))
        let root = { @Sendable [weak store, first = store.path] in store?.path ?? first }
        let watcher = FolderTreeWatcher(root: root, skipping: store.options.ofForm.external) { [weak self] in
            self?.hear($0)
        }
        activity.withLock { $0 = watcher }
    }

    deinit {
        surveying.cancel()
        signal.finish()
    }

    /// Hands over the folders with activity, or nil for all. If `body` throws, they are offered again.
    func look<Value>(_ body: (Set<PackagePath>?) throws -> Value) rethrows -> Value {
        let taken = pending.withLock { pending in
            defer { (pending.folders, pending.isEverywhere) = ([], false) }
            return pending
        }
        do {
            return try body(taken.isEverywhere ? nil : taken.folders)
        } catch {
            lookAgain()
            throw error
        }
    }

    /// Asks for a look everywhere at the next beat.
    func lookAgain() { pending.withLock { $0.isEverywhere = true } }

    private func hear(_ report: FolderTreeWatcher.Report) {
        switch report {
        case .changed(let folders):
            survey(folders)
        case .beat(let shouldPoll):
            let (restsUntil, hasFailed) = pending.withLock { ($0.restsUntil, $0.isEverywhere) }
            if shouldPoll, let restsUntil, .now >= restsUntil { survey(nil) }
            if hasFailed { signal.yield() }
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
                if let found = try? found.get() {
                    pending.folders.formUnion(found)
                } else {
                    pending.isEverywhere = true
                }
                if folders == nil { pending.restsUntil = .now + (.now - start) * 4 }
            }
            self?.signal.yield()
        }
    }
}
