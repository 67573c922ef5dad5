import Synchronization

/// A hidden, locked folder in which new items are built and into which old ones retire. It holds the items of some
/// `Slot`s and a `StageRecord`, or else files that are kept for snapshots.
final class Stage: Sendable {
    /// Where stages go in the state folder, when they cannot be beside their packages.
    static let shelf: FileName = "stages"

    private struct Place {
        var parent: Descriptor
        var path: SystemPath
        var lasting: SystemPath
    }

    let traits: FileSystemTraits
    let lease: FolderLease
    private let place: Mutex<Place>
    private let note: SweepNote?

    var folder: Descriptor { lease.folder }
    var path: SystemPath { place.withLock { $0.path } }
    var parent: Descriptor { place.withLock { $0.parent } }

    /// The nearest folder that is known to outlast a restart, as one in which the stage was armed does.
    var lastingPlace: SystemPath { place.withLock { $0.lasting } }

    private init(
        _ lease: FolderLease, in parent: Descriptor, at path: SystemPath, traits: FileSystemTraits,
        note: SweepNote? = nil
    ) {
        self.lease = lease
        self.traits = traits
        self.note = note
        place = Mutex(Place(parent: parent, path: path.appending([lease.name]), lasting: path))
    }

    /// Makes a stage for the item at `package`.
    convenience init(for package: SystemPath, settings: StoreSettings) throws {
        try self.init(in: Self.place(for: package, settings: settings)) {
            SweepNote(on: $0, for: package, settings: settings)
        }
    }

    /// Makes a stage in the folder at `path`.
    convenience init(in path: SystemPath, note findNote: (Descriptor) -> SweepNote? = { _ in nil }) throws {
        let parent = try path.openFolder()
        let (traits, note) = (try parent.traits(), findNote(parent))
        let lease = try FolderLease.make(in: parent) { StageName.fresh().text }
        note?.hand(to: lease.name)
        self.init(lease, in: parent, at: path, traits: traits, note: note)
    }

    /// Takes over a stage that is there. Returns nil where it is gone, or somebody holds it.
    convenience init?(claiming path: SystemPath) throws {
        let parent = try path.parent.openFolder()
        guard let lease = try FolderLease(claiming: path.name, in: parent) else { return nil }
        self.init(lease, in: parent, at: path.parent, traits: try parent.traits())
    }

    /// An empty stage goes. Any other is left, unlocked, for the next save.
    deinit {
        lease.resume()
        if (try? parent.removeFolder(path.name)) != nil { note?.takeBack(from: lease.name) }
    }

    /// Where the stages of the item at `path` go: in the folder that the app lends, beside it, or in the state folder.
    static func place(for path: SystemPath, settings: StoreSettings) throws -> SystemPath {
        if let lent = try settings.gate.stagingFolder(for: path) { return lent }
        if try unless(\.isDenied, path.parent.openFolder)?.isWritable() == true { return path.parent }
        // Any other item has to be renamed into its folder.
        let state = try path.status()?.kind == .folder ? settings.state : nil
        if let place = state?.privateFolder(named: shelf, onMountOf: path) { return place }
        throw PackageError(
            .readOnly, at: path.parent.location,
            reason: "this folder is read-only, and a safe save of \(path.name) needs a temporary folder in it",
            suggestion: state == nil
                ? "Make it writable, or save to another place"
                : "Make it writable, or set DOCPKG_STATE_DIR to a folder on the same disk")
    }

    /// Deletes what was staged and the record, where no old item is in a slot.
    func discard() throws {
        // Without its record, what is left of the staged items is not mistaken for another program's work.
        try removeRecord()
        for item in try folder.list() where Slot.isNew(item.name) { try folder.deleteTree(item.name) }
    }

    func removeRecord() throws {
        for phase in StageRecord.Phase.allCases { try unless(\.isGone) { try folder.unlink(phase.rawValue) } }
    }

    /// Lets others claim the stage, while this process may still read from it.
    func giveUp() { folder.unlock() }

    static func keptName(_ number: Int) -> FileName { "k\(number)" }

    static func isKeptName(_ name: FileName) -> Bool {
        UInt32(name.description.dropFirst()).map { keptName(Int($0)) } == name
    }

    /// Whether this is a tree of hard links that release 1.0 kept between saves.
    var isSpare: Bool { StageName(path.name)?.isOfSpare == true }

    /// Whether the stage has a name which says that its package may be partly changed.
    var isArmed: Bool { StageName(path.name)?.isArmed == true }

    func rename(to new: SystemPath) throws {
        let folder = try new.parent == path.parent ? parent : new.parent.openFolder()
        try parent.rename(path.name, to: folder, replacing: new.name)
        place.withLock {
            $0 = Place(
                parent: folder, path: new, lasting: StageName(new.name)?.isArmed == true ? new.parent : $0.lasting)
        }
    }
}
