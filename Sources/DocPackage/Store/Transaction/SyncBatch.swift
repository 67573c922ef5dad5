/// Syncs what was staged: a few items each by itself, and many with one `syncfs`.
struct SyncBatch {
    private static let fewItems: Int = 16

    private let stage: Stage
    private let syncsWhole: Bool
    /// Nil once there are too many.
    private var waiting: [Descriptor]? = []

    init(stage: Stage) throws {
        self.stage = stage
        syncsWhole = try stage.folder.traits().syncsWhole
    }

    /// Takes an item that is complete.
    mutating func add(_ item: Descriptor) throws {
        guard syncsWhole else { return try item.sync() }
        waiting?.append(item)
        if waiting?.count ?? 0 > Self.fewItems { waiting = nil }
    }

    /// Says that there will be more than a few items, so that none is kept open.
    mutating func expectMany() { if syncsWhole { waiting = nil } }

    /// Syncs the items, and the names in the stage's own folder.
    mutating func flush() throws { try take(with: [stage.folder])() }

    /// The syncing of the items so far, for the caller to run.
    mutating func take(with more: [Descriptor] = []) -> @Sendable () throws -> Void {
        defer { waiting = [] }
        return { [waiting, folder = stage.folder] in
            try waiting.map { try Descriptor.sync($0 + more) } ?? folder.syncFileSystem()
        }
    }
}

extension Descriptor {
    /// Syncs several items at once, so that their waits for the disk overlap.
    static func sync(_ items: [Descriptor]) throws { try Cores.forEach(items.count) { try items[$0].sync() } }
}
