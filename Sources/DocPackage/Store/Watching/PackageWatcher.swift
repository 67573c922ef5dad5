import Dispatch
import Synchronization

/// Notices in which folders of a package something happens. What happened is for a refresh to find out, which is also
/// how the owner's own saves come to nothing.
///
/// It listens to the kernel, and polls where that is not possible. `queue` guards all but `pending`.
final class PackageWatcher: @unchecked Sendable {
    private struct Pending {
        var folders: Set<PackagePath> = []
        var isEverywhere: Bool = false
        /// Looking everywhere is not asked for again before this, so that polling takes a fifth of a core at most.
        var restsUntil: ContinuousClock.Instant = .now
    }

    /// Where the watches are. When it is no longer so, they are all set again.
    private struct Site: Equatable {
        let path: SystemPath
        let inodes: [UInt64?]

        init(_ path: SystemPath) {
            let parent = try? path.parent.openForSearch()
            self.path = path
            inodes = [(try? parent?.status())?.inode, (try? parent?.status(of: path.name))?.inode]
        }
    }

    private struct Watch {
        let path: PackagePath
        /// The folders in this one, until an event says that they have changed.
        var folders: [FileName]?
    }

    private static let beat: Double = 0.4
    /// A write through a mapping or through a hard link elsewhere makes no event.
    private static let beatsBetweenChecks: Int = 150

    /// Yields when `look` has something to offer, and ends with the watcher.
    let signals: AsyncStream<Void>
    let queue: DispatchQueue = DispatchQueue(label: "DocPackage.watch")
    private let signal: AsyncStream<Void>.Continuation
    private let store: PackageStore
    private let interceptor: (any CallInterceptor)? = SystemCall.interceptor
    private let pending: Mutex<Pending> = Mutex(Pending())
    private let events: FolderEvents?
    private var sources: [any DispatchSourceProtocol] = []
    /// Those of a folder that was replaced are kept for a while, because a spare comes back with the next save.
    private var watches: [Int32: Watch] = [:]
    private var hasLostEvents: Bool = false
    private var parentWatch: Int32?
    private var site: Site?
    private var isPolling: Bool = false
    private var beats: Int = 0
    private var lastPath: SystemPath?
    /// For a while after a move, another package may take the old place, which no watch covers.
    private var pollsUntilBeat: Int = 0
    /// Events since the last signal: where, which new folders need watches, and when the first and the last came.
    private var burst:
        (folders: Set<PackagePath>, newFolders: Set<PackagePath>, first: DispatchTime, last: DispatchTime)?

    /// Its first signal asks for a look everywhere, which covers the time before the watches were set.
    init(_ store: PackageStore) {
        self.store = store
        (signals, signal) = AsyncStream.makeStream(bufferingPolicy: .bufferingNewest(1))
        events = try? FolderEvents()
        let timer = DispatchSource.makeTimerSource(queue: queue)
        timer.schedule(deadline: .now(), repeating: Self.beat, leeway: .milliseconds(50))
        timer.setEventHandler { [weak self] in self?.tick() }
        sources = [timer]
        if let events {
            let reader = DispatchSource.makeReadSource(fileDescriptor: events.descriptor.raw, queue: queue)
            reader.setEventHandler { [weak self] in
                // A save makes dozens of events. The kernel collects them meanwhile, and wakes nobody.
                pause(for: .milliseconds(10))
                self?.receive(events.take())
            }
            // The descriptor must stay open until the source has let go of it.
            reader.setCancelHandler { withExtendedLifetime(events) {} }
            sources.append(reader)
        }
        for source in sources { source.activate() }
    }

    deinit {
        for source in sources { source.cancel() }
        signal.finish()
    }

    /// Hands over the folders with activity, or nil for all. If `body` throws, they are offered again.
    func look<Value>(_ body: (Set<PackagePath>?) throws -> Value) rethrows -> Value {
        let start = ContinuousClock.now
        let taken = pending.withLock { pending in
            defer { (pending.folders, pending.isEverywhere) = ([], false) }
            return pending
        }
        defer { if taken.isEverywhere { pending.withLock { $0.restsUntil = .now + (.now - start) * 4 } } }
        do {
            return try body(taken.isEverywhere ? nil : taken.folders)
        } catch {
            lookAgain()
            throw error
        }
    }

    /// Asks for a look everywhere at the next beat.
    func lookAgain() { pending.withLock { $0.isEverywhere = true } }

    // MARK: On the queue

    private func tick() {
        guard burst == nil else { return }
        beats += 1
        if site != Site(store.path) { return watchEverything() }
        let isDue = pending.withLock { pending in
            if isPolling || beats < pollsUntilBeat || beats % Self.beatsBetweenChecks == 0, .now >= pending.restsUntil {
                pending.isEverywhere = true
            }
            return pending.isEverywhere
        }
        if isDue { signal.yield() }
    }

    private func receive(_ received: [FolderEvents.Event]) {
        var (folders, newFolders) = (Set<PackagePath>(), Set<PackagePath>())
        for event in received {
            if event.isOverflow
                || (event.watch == parentWatch && (event.name == nil ? event.isOfName : event.name == site?.path.name))
            {
                if event.isOverflow || event.isOfName { site = nil }
                hasLostEvents = hasLostEvents || event.isOverflow
                folders.insert(.root)
            } else if let folder = watches[event.watch]?.path {
                if event.endsWatch { watches[event.watch] = nil } else { folders.insert(folder) }
                guard let name = event.name, event.isOfFolder, event.isOfName else { continue }
                newFolders.insert(folder.appending(name))
                watches[event.watch]?.folders = nil
            }
        }
        guard !folders.isEmpty else { return }
        if burst == nil {
            burst = ([], [], .now(), .now())
            queue.asyncAfter(deadline: .now() + 0.06) { [weak self] in self?.endBurst() }
        }
        burst?.folders.formUnion(folders)
        burst?.newFolders.formUnion(newFolders)
        burst?.last = .now()
    }

    /// Waits for a lull, so that a program's several writes are seen as one change, but not for more than a beat.
    private func endBurst() {
        guard let ended = burst else { return }
        if case let due = min(ended.last + 0.05, ended.first + Self.beat), due > .now() {
            return queue.asyncAfter(deadline: due) { [weak self] in self?.endBurst() }
        }
        burst = nil
        pending.withLock { $0.folders.formUnion(ended.folders) }
        guard site != nil else { return watchEverything() }
        for folder in ended.newFolders { watch(below: folder) }
        signal.yield()
    }

    private func watchEverything() {
        let path = store.path
        if let lastPath, lastPath != path { pollsUntilBeat = beats + 8 }
        let startsAfresh = lastPath != path || hasLostEvents || isPolling
        (site, lastPath, hasLostEvents) = (Site(path), path, false)
        let old = Set(watches.keys).union([parentWatch].compactMap { $0 })
        if startsAfresh { watches = [:] }
        let parent = try? path.parent.openFolder()
        // On a network or in FUSE, the kernel hears only of this machine's own changes.
        isPolling = (try? parent?.traits())?.isLocal != true
        parentWatch = parent.flatMap(add)
        let current = watch(below: .root)
        if watches.count > 3 * current.count { watches = watches.filter { current.contains($0.key) } }
        for watch in old where watches[watch] == nil && watch != parentWatch { events?.unwatch(watch) }
        pending.withLock { _ = $0.folders.insert(.root) }
        if startsAfresh || isPolling { lookAgain() }
        signal.yield()
    }

    /// Returns the watches of a folder and of all below it. What happened in one before its watch was set shows in the
    /// next look. A folder that has been watched all along is neither listed nor looked at.
    @discardableResult
    private func watch(below top: PackagePath) -> Set<Int32> {
        guard let root = try? store.path.openFolder() else { return [] }
        var (found, unseen, rest) = (Set<Int32>(), Set<PackagePath>(), [top])
        while let path = rest.popLast() {
            guard path.components.count < Limits.depth, let folder = try? root.openFolder(at: path.components) else {
                continue
            }
            guard let watch = add(folder) else { break }
            found.insert(watch)
            if watches[watch]?.path != path {
                watches[watch] = Watch(path: path)
                unseen.insert(path)
            }
            let folders = watches[watch]?.folders ?? (try? folder.list())?.filter { $0.kind == .folder }.map(\.name)
            watches[watch]?.folders = folders
            rest += (folders ?? []).map(path.appending)
        }
        pending.withLock { $0.folders.formUnion(unseen) }
        return found
    }

    private func add(_ folder: Descriptor) -> Int32? {
        let watch = SystemCall.$interceptor.withValue(interceptor) { try? events?.watch(folder) }
        if watch == nil { isPolling = true }
        return watch
    }
}
