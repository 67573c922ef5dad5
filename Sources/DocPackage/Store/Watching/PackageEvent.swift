/// Something that another program did to a package.
public struct PackageEvent: Sendable, Equatable {
    /// What happened. Later releases may add kinds.
    public struct Kind: Hashable, Sendable, CustomStringConvertible {
        /// The kind's name, as it is spelled in Swift.
        public let description: String

        /// Items in it changed.
        public static let changed: Kind = Kind(description: "changed")
        /// It was moved or renamed, or a folder above it was.
        public static let moved: Kind = Kind(description: "moved")
        /// It is gone.
        public static let deleted: Kind = Kind(description: "deleted")
        /// It is back after it was gone. The changes are those since then.
        public static let restored: Kind = Kind(description: "restored")
    }

    /// What happened.
    public let kind: Kind
    /// Where the package is now, or was last.
    public let url: URL
    /// What changed in it, in the order of a walk.
    public let changes: [PackageChange]
}

/// Where a package was last seen, from which the next look works out what has happened.
struct LastKnownLocation: Sendable, Equatable {
    var path: SystemPath?
    var isDeleted: Bool = false
    var detail: ChangeDetail = .clutter

    /// Refreshes the store, where `watcher` has seen activity or else everywhere. Returns where the package is now, and
    /// what has happened since it was here.
    func look(at store: PackageStore, asking watcher: PackageWatcher?, progress: PackageProgress) throws
        -> (seen: LastKnownLocation, events: [PackageEvent])
    {
        let refresh = { (folders: Set<PackagePath>?) in
            try unless([.notFound]) {
                detail.summary(of: try store.adoptChanges(in: isDeleted ? nil : folders, progress: progress))
            }
        }
        let changes = try watcher.map { try $0.look(refresh) } ?? refresh(nil)
        let seen = LastKnownLocation(path: store.path, isDeleted: changes == nil, detail: detail)
        let event = { [PackageEvent(kind: $0, url: store.url, changes: $1)] }
        guard let changes else { return (seen, isDeleted ? [] : event(.deleted, [])) }
        if isDeleted { return (seen, event(.restored, changes)) }
        return (seen, (seen.path == path ? [] : event(.moved, [])) + (changes.isEmpty ? [] : event(.changed, changes)))
    }
}

extension PackageStore {
    /// What other programs do to the package at `url`, from the moment that this returns until the stream is dropped.
    ///
    /// It follows the package through saves, moves, and a deletion and return. Starting costs one `stat` for each item.
    public static func watch(_ url: URL, options: Options = Options()) async throws -> AsyncStream<PackageEvent> {
        try await watch(url, detail: .clutter, options: options)
    }

    /// The same, with a choice of which changes the events name. Where none is left, there is no event.
    public static func watch(_ url: URL, detail: ChangeDetail, options: Options = Options()) async throws
        -> AsyncStream<PackageEvent>
    {
        let store = try await open(url, options: options)
        try await runBlocking { _ = try store.adoptChanges(in: nil, progress: PackageProgress()) }
        let (stream, continuation) = AsyncStream<PackageEvent>.makeStream()
        let task = Task {
            [watcher = PackageWatcher(store), start = LastKnownLocation(path: store.path, detail: detail)] in
            var location = start
            for await _ in watcher.signals {
                // The watcher signals again for what could not be read.
                let result = try? await runBlocking { [location] in
                    try location.look(at: store, asking: watcher, progress: PackageProgress())
                }
                location = result?.seen ?? location
                for event in result?.events ?? [] { continuation.yield(event) }
            }
        }
        continuation.onTermination = { _ in task.cancel() }
        return stream
    }

    /// Whether permissions and the disk allow a save. It blocks.
    var isWritable: Bool {
        (try? withAccess {
            let (item, _) = (try path.openFile(), try Stage.place(for: path, settings: options.settings))
            let status = try item.status()
            return try status.kind == .folder ? item.isWritable() : ZipForm.isWritable(status)
        }) == true
    }
}
