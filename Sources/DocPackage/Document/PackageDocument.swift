import Observation

/// An open document: a model with undo, saved to a package by itself, and kept up to date with it.
///
///     let note = try await PackageDocument<Note>.open(url)
///     note.model.text += "Hello"
///     note.undo()
///     try await note.close()
///
/// Edits are synchronous and touch no disk. Everything else is `async`, runs one operation at a time with its I/O off
/// the main actor, and throws `cancelled` where its task is cancelled before it has committed.
@MainActor
@Observable
public final class PackageDocument<Model: PackageModel> {
    /// Where the package is. It follows a move or a rename, and is nil until an untitled document is saved.
    public internal(set) var url: URL?
    /// The paths that another program changed while they had unsaved edits, in order.
    public internal(set) var conflicts: [PackagePath] = []
    /// Why the last save failed, until one succeeds.
    public internal(set) var saveError: PackageError?
    /// The last thing that another program did to the package.
    public internal(set) var lastEvent: PackageEvent?
    /// What saves have had to say, such as where a recovery folder is. Remove those that the app has shown.
    public var notices: [PackageNotice] = []
    /// Unsaved edits of this package that a crash left behind, newest first. Offer to ``restore(_:)`` one.
    public internal(set) var recoveryDrafts: [RecoveryDraft] = []
    /// How this document behaves.
    public let options: DocumentOptions

    var stack: UndoStack<Model>
    /// The package as it was last read or written.
    var saved: Reading<Model>
    var isSaving: Bool = false
    var isReadOnly: Bool = false
    var isClosed: Bool = false
    var location: LastKnownLocation = LastKnownLocation()

    @ObservationIgnored var store: PackageStore?
    /// What `revert` goes back to.
    @ObservationIgnored var checkpoint: Model
    @ObservationIgnored var outside: OutsideChanges<Model> = OutsideChanges()
    @ObservationIgnored var schedule: AutosaveSchedule = AutosaveSchedule()
    @ObservationIgnored var watcher: PackageWatcher?
    @ObservationIgnored var draft: DraftWriter?
    let turns: TurnQueue = TurnQueue()

    private init(_ reading: Reading<Model>, options: DocumentOptions) {
        self.options = options
        saved = reading
        checkpoint = reading.model
        stack = UndoStack(reading.model, format: reading.format, limit: options.undoLimit)
    }

    /// The end of a tree or a store can delete files, which must not hold up the thread that lets go of the document.
    deinit {
        let (empty, format) = (Model(), _saved.format)
        BackgroundRelease.replace(&_stack, with: UndoStack(empty, format: format, limit: options.undoLimit))
        BackgroundRelease.replace(&_saved, with: Reading(unsaved: empty))
        BackgroundRelease.replace(&checkpoint, with: empty)
        BackgroundRelease.replace(&outside, with: OutsideChanges())
        BackgroundRelease.replace(&draft, with: nil)
        BackgroundRelease.replace(&watcher, with: nil)
        BackgroundRelease.replace(&store, with: nil)
    }

    /// An untitled document. It gets its place from ``save(as:replacing:progress:)``. Any model but the empty one
    /// counts as unsaved.
    public convenience init(_ model: Model = Model(), options: DocumentOptions = DocumentOptions()) {
        self.init(Reading(unsaved: model), options: options)
        if !saved.patches(from: Model(), to: model).isEmpty { stack.loseSavedState() }
    }

    /// Opens a folder package or a zip. It reads the model's text, data and JSON, and none of its lazy files.
    ///
    /// Throws `notFound`, `newerVersion`, or `damaged` with the name of the file.
    public static func open(
        _ url: URL, options: DocumentOptions = DocumentOptions(), progress: PackageProgress = PackageProgress()
    ) async throws -> PackageDocument {
        let (store, reading, drafts) = try await runBlocking(progress) {
            let (store, reading) = try retrying(after: [.changedOnDisk]) {
                let store = try PackageStore.open(url, options: options.store, progress: progress)
                return (store, try Reading<Model>(opening: store.tree, at: store.path))
            }
            try progress.checkCancellation()
            return (
                store, reading,
                RecoveryDraft.all(of: Model.self, options: options.store).filter { $0.package == store.path }
            )
        }
        let document = PackageDocument(reading, options: options)
        document.offer(drafts)
        await document.attach(store)
        return document
    }

    /// Makes a package of `model` at `url`, and opens it. Throws `alreadyExists` unless `replacing`.
    public static func create(
        at url: URL, model: Model = Model(), replacing: Bool = false, options: DocumentOptions = DocumentOptions(),
        progress: PackageProgress = PackageProgress()
    ) async throws -> PackageDocument {
        let document = PackageDocument(model, options: options)
        try await document.save(as: url, replacing: replacing, progress: progress)
        return document
    }

    // MARK: State

    /// The document's contents. Setting it, or any part of it, is an edit that can be undone, so a control can bind to
    /// it. Changes of one text or JSON file that follow each other within a second are one step.
    public var model: Model {
        get { stack.model }
        set { record(newValue, name: nil) }
    }

    /// The contents as they are on disk. In a conflict, this is their version and ``model`` is the document's.
    public var savedModel: Model { saved.model }

    /// The files that another program has left in a state that the model cannot read. They are never saved over.
    public var damagedFiles: [PackageError] { saved.damage.sorted { $0.key < $1.key }.map(\.value) }

    /// What a window would show.
    public var state: DocumentState {
        let conditions: [(DocumentState, Bool)] = [
            (.closed, isClosed), (.saving, isSaving), (.inConflict, !conflicts.isEmpty), (.deleted, location.isDeleted),
            (.readOnly, isReadOnly), (.saveFailed, saveError != nil),
        ]
        return conditions.first(where: \.1)?.0 ?? .normal
    }

    /// The number of undo steps between the present state and the saved one.
    public var changeCount: Int { stack.changeCount }

    /// Whether the document is at any state but the one that was saved.
    public var hasUnsavedChanges: Bool { changeCount != 0 }
}

/// Runs `body` again, a few times, where it meets another writer.
func retrying<Value>(after codes: Set<PackageError.Code>, _ body: () throws -> Value) throws -> Value {
    for _ in 0..<4 {
        do { return try body() } catch let error as PackageError where codes.contains(error.code) {}
    }
    return try body()
}

extension PackageError.Code {
    /// The document has no place yet. Save it under a name first.
    public static let untitled: PackageError.Code = PackageError.Code("untitled")
    /// The document was closed.
    public static let closed: PackageError.Code = PackageError.Code("closed")
}
