/// How a ``PackageDocument`` behaves.
public struct DocumentOptions: Sendable {
    /// When unsaved edits are saved.
    public struct Autosave: Sendable {
        /// The time without an edit after which they are saved.
        public var quiet: Duration
        /// The longest time from the first unsaved edit to a save, even while edits go on.
        public var longest: Duration

        /// Makes a schedule.
        public init(quiet: Duration = .seconds(2), longest: Duration = .seconds(10)) {
            self.quiet = quiet
            self.longest = longest
        }
    }

    /// What happens where another program changes a file that has unsaved edits. Later releases may add policies.
    public struct ConflictPolicy: Hashable, Sendable, CustomStringConvertible {
        /// The policy's name, as it is spelled in Swift.
        public let description: String

        /// The document is in conflict until the app resolves it.
        public static let ask: ConflictPolicy = ConflictPolicy(description: "ask")
        /// Changes to different lines or JSON keys are merged. The rest is a conflict.
        public static let merge: ConflictPolicy = ConflictPolicy(description: "merge")
        /// The document's version stays, and an undo gives theirs.
        public static let mine: ConflictPolicy = ConflictPolicy(description: "mine")
        /// Their version is taken, and an undo gives the document's.
        public static let theirs: ConflictPolicy = ConflictPolicy(description: "theirs")
    }

    /// Nil turns autosave off. Unsaved edits then go to a recovery draft.
    public var autosave: Autosave?
    /// Whether the document adopts other programs' changes as they happen. It always does before a save that they touch.
    public var watches: Bool
    /// What happens on a conflict.
    public var conflictPolicy: ConflictPolicy
    /// The app's own mergers, for the `merge` policy.
    public var mergers: [FileMerger]
    /// How much undo is kept.
    public var undoLimit: UndoLimit
    /// The options of the document's store.
    public var store: PackageStore.Options
    var clock: DocumentClock = DocumentClock()

    /// Makes options.
    public init(
        autosave: Autosave? = Autosave(), watches: Bool = true, conflictPolicy: ConflictPolicy = .ask,
        mergers: [FileMerger] = [], undoLimit: UndoLimit = UndoLimit(),
        store: PackageStore.Options = PackageStore.Options()
    ) {
        self.autosave = autosave
        self.watches = watches
        self.conflictPolicy = conflictPolicy
        self.mergers = mergers
        self.undoLimit = undoLimit
        self.store = store
    }

    /// The options for the store of a model. Throws `invalidPath` for a layout whose external paths cannot be.
    func store<Model: PackageModel>(for model: Model.Type) throws -> PackageStore.Options {
        var options = store
        options.externalPaths = try FieldFormat<Model>.model.externalPaths()
        return options
    }
}

/// How much undo is kept. The oldest steps go first, and the newest stays whatever its size.
public struct UndoLimit: Sendable {
    /// The most steps.
    public var steps: Int
    /// The most bytes of memory that they hold, roughly. Files that stay on disk do not count.
    public var bytes: Int

    /// Makes a limit.
    public init(steps: Int = 1000, bytes: Int = 64 << 20) {
        self.steps = steps
        self.bytes = bytes
    }
}

/// The time that autosave and coalescing go by. Tests bring their own.
struct DocumentClock: Sendable {
    var now: @Sendable () -> ContinuousClock.Instant = { .now }
    var sleep: @Sendable (_ until: ContinuousClock.Instant) async throws -> Void = { try await Task.sleep(until: $0) }
}
