import Synchronization

/// A hidden, locked folder in which new items are built and into which old ones retire.
///
/// It holds `new`, the staged item, which an exchange turns into the retired one; `old`, an item that was renamed
/// aside; `record`, a `StageRecord`; and `k1`..., kept files. A spare's also holds `home`, and items on their
/// way into `new`.
final class Stage: Sendable {
    static let new: FileName = "new"
    static let old: FileName = "old"
    static let record: FileName = "record"
    /// An empty file which says that `old` was moved aside item by item.
    static let piecemeal: FileName = "piecemeal"
    /// A symlink to the package of a spare that is not beside it.
    static let home: FileName = "home"
    /// Where spares are in the state folder.
    static let spareFolder: FileName = "spare"
    private static let arrivalPrefix: String = ".docpkg-arrival-"

    let folder: Descriptor
    private let place: Mutex<(parent: Descriptor, path: SystemPath)>

    var parent: Descriptor { place.withLock { $0.parent } }
    var path: SystemPath { place.withLock { $0.path } }
    var parentPath: SystemPath { path.parent }
    var name: FileName { path.name }

    /// Makes and locks a stage in the folder at `path`.
    convenience init(in path: SystemPath) throws {
        let parent = try path.openFolder()
        // Another process may tidy the folder away before it is locked.
        for _ in 0..<100 {
            let name = StageName.fresh().text
            try parent.makeFolder(name, permissions: 0o700)
            do {
                guard let folder = try Self.lock(name, in: parent) else { continue }
                self.init(folder, named: name, in: parent, at: path)
                return
            } catch {
                try? parent.removeFolder(name)
                throw error
            }
        }
        throw SystemError.missing
    }

    /// Makes the stage for work on the item at `path`, and explains a refusal.
    convenience init(beside path: SystemPath) throws {
        do {
            try self.init(in: path.parent)
        } catch let error as SystemError where error.isDenied {
            throw PackageError.noPlaceForStage(beside: path, underlying: error.posixError)
        }
    }

    /// Takes over a stage that is there. Returns nil where it is gone, or somebody holds it.
    convenience init?(claiming name: FileName, in parent: Descriptor, at path: SystemPath) throws {
        guard let folder = try Self.lock(name, in: parent) else { return nil }
        self.init(folder, named: name, in: parent, at: path)
    }

    private init(_ folder: Descriptor, named name: FileName, in parent: Descriptor, at path: SystemPath) {
        self.folder = folder
        place = Mutex((parent, path.appending([name])))
    }

    private static func lock(_ name: FileName, in parent: Descriptor) throws -> Descriptor? {
        guard let folder = try unless(\.isGone, { try parent.openFolder(name) }), try folder.tryLock(.exclusive),
            try parent.status(of: name)?.isSameItem(as: folder.status()) == true
        else { return nil }
        return folder
    }

    /// An empty stage goes. Any other is left, unlocked, for the next save.
    deinit {
        try? parent.removeFolder(name)
        folder.unlock()
    }

    /// Deletes a stage whose `new` never went live, or holds nothing any more.
    func discard() throws {
        try folder.deleteTree(Self.new)
        for item in isSpare ? try folder.list() : [] where Self.isArrivalName(item.name) {
            try folder.deleteTree(item.name)
        }
        for name in [Self.piecemeal, Self.record, Self.home] { try unless(\.isGone) { try folder.unlink(name) } }
    }

    /// Discards the stage of a save that failed, if that can be done. What a failed roll-back left in `old` is the
    /// package's, so that stage stays for the next opener.
    func abandon() {
        if !isArmed, (try? folder.status(of: Self.old) == nil) != false { try? discard() }
    }

    /// What is in a spare's stage, and was not put there by this library.
    func foreignNames() throws -> [FileName] {
        try folder.list().map(\.name).filter {
            ![Self.new, Self.record, Self.home].contains($0) && !Self.isArrivalName($0)
        }
    }

    static func keptName(_ number: Int) -> FileName { "k\(number)" }

    static func isKeptName(_ name: FileName) -> Bool {
        UInt32(name.description.dropFirst()).map { keptName(Int($0)) } == name
    }

    static func arrivalName(_ number: Int) -> FileName { "\(arrivalPrefix)\(number)" }

    private static func isArrivalName(_ name: FileName) -> Bool { name.bytes.starts(with: arrivalPrefix.utf8) }

    // MARK: Two-step swaps

    /// Whether the stage has a swap name, which says that the package may be incomplete.
    var isArmed: Bool { StageName(name)?.isOfSwap == true }

    func arm(for package: FileName) throws { try move(to: parent, at: parentPath, as: .swap(in: package)) }

    func disarm() throws { if isArmed { try move(to: parent, at: parentPath, as: .fresh()) } }

    // MARK: Spares

    var isSpare: Bool { StageName(name)?.isOfSpare == true }

    /// Takes a spare's name, in the folder at `place` or else where the stage is.
    func becomeSpare(of package: SystemPath, in place: SystemPath?) throws {
        if place != nil {
            try folder.makeSymlink(Self.home, to: package.bytes)
            try folder.sync()
        }
        let destination = try place?.openFolder() ?? parent
        try move(to: destination, at: place ?? parentPath, as: .spare(of: package.name))
        try destination.sync()
    }

    private func move(to destination: Descriptor, at path: SystemPath, as newName: StageName) throws {
        try parent.rename(name, to: destination, as: newName.text)
        place.withLock { $0 = (destination, path.appending([newName.text])) }
    }
}

extension Descriptor {
    /// Opens a folder of a stage to empty it, and first lifts its protection. It refuses to cross a mount.
    func openForEmptying(_ name: FileName) throws -> Descriptor {
        guard let status = try status(of: name), status.kind == .folder else { throw SystemError.missing }
        guard status.sharesMount(with: try self.status()) else { throw SystemError.crossesMount }
        if status.permissions & 0o700 != 0o700 {
            try unless(\.isRefusal) { try setPermissions(of: name, to: status.permissions | 0o700) }
        }
        return try openFolder(name)
    }

    /// Deletes an item that this library made, with all that is below it. It holds few descriptors at any depth.
    func deleteTree(_ top: FileName) throws {
        guard let status = try status(of: top) else { return }
        guard status.kind == .folder else { return try unlink(top) }
        var folders = [[top]]
        var next = 0
        while next < folders.count {
            let path = folders[next]
            let folder = try openFolder(at: path.dropLast()).openForEmptying(path[path.count - 1])
            for item in try folder.list() {
                if item.kind == .folder { folders.append(path + [item.name]) } else { try folder.unlink(item.name) }
            }
            next += 1
        }
        for path in folders.reversed() { try openFolder(at: path.dropLast()).removeFolder(path[path.count - 1]) }
    }
}

extension PackageError {
    static func noPlaceForStage(beside path: SystemPath, underlying: (any Error)? = nil) -> PackageError {
        PackageError(
            .readOnly, at: path.parent.location,
            reason: "this folder is read-only, and a safe save of \(path.name) needs a temporary folder in it",
            suggestion: "Make it writable, or save to another place", underlying: underlying)
    }
}
