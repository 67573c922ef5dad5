/// An item that a commit knows of, in enough detail to tell later whether another program has written it.
struct RecordedItem: Equatable, Sendable {
    /// The numbers are stored.
    enum Role: UInt8, Sendable {
        /// The commit removes or replaces the item.
        case dropped
        /// The other version has a hard link to the file.
        case linked
        /// The other version has a copy.
        case copied
        /// The commit brings the item into the package.
        case staged
    }

    let role: Role
    let stamp: FileStamp
    /// Tells the file from a later one that is given its inode number.
    let born: Timestamp
    var fingerprint: Fingerprint?

    /// Whether the item at `name` is the recorded one, unwritten since. Known bytes decide, and else the stamp does.
    func isUnchanged(_ name: FileName, _ found: FileStatus, in folder: Descriptor, on traits: FileSystemTraits) throws
        -> Bool
    {
        let hasStamp = hasStamp(of: found, on: traits)
        guard let fingerprint, found.kind == .file, found.size == stamp.size,
            !hasStamp || found.size <= Limits.recheckedSize
        else { return hasStamp }
        return try unless(\.isDenied) { try Fingerprint.of(folder.openFile(name)) == fingerprint } ?? hasStamp
    }

    func hasStamp(of found: FileStatus, on traits: FileSystemTraits) -> Bool {
        switch stamp.kind {
        case .file, .symlink: stamp.matches(found.stamp, on: traits)
        case .folder, .fifo, .other: found.kind == stamp.kind
        }
    }

    func isSameItem(as found: FileStatus) -> Bool { found.inode == stamp.inode && found.born == born }

    /// Whether `found` is the file that both versions share, so that a write in place has reached both.
    func isLink(_ found: FileStatus, on traits: FileSystemTraits) -> Bool {
        role == .linked && traits.hasStableInodes && isSameItem(as: found)
    }
}

extension RecordedItem {
    init(_ role: Role, _ status: FileStatus, fingerprint: Fingerprint? = nil) {
        self.init(role: role, stamp: status.stamp, born: status.born, fingerprint: fingerprint)
    }
}

/// What is known to be in one folder. Anything else there is another program's work.
///
/// One thread fills it, and nobody changes it afterwards.
final class Inventory: @unchecked Sendable {
    /// All items but folders.
    var files: [FileName: RecordedItem] = [:]
    var folders: [FileName: Inventory] = [:]
    /// Second versions of `files`, which only the record of a spare of release 1.0 has.
    var alternatives: [FileName: RecordedItem] = [:]

    func folder(at path: PackagePath) -> Inventory? { path.components.reduce(self) { $0?.folders[$1] } }

    /// The folder at `path`, which is entered where it is missing.
    @discardableResult
    func makeFolder(at path: PackagePath) -> Inventory {
        path.components.reduce(self) { parent, name in
            let folder = parent.folders[name] ?? Inventory()
            parent.folders[name] = folder
            return folder
        }
    }

    /// Enters a folder, or any other item but the top one.
    func add(_ item: RecordedItem, at path: PackagePath) {
        if item.stamp.kind == .folder {
            makeFolder(at: path)
        } else if let name = path.name {
            makeFolder(at: path.parent).files[name] = item
        }
    }

    /// This folder and all below it, each before those in it.
    var allFolders: [(path: PackagePath, known: Inventory)] {
        var found = [(path: PackagePath.root, known: self)]
        var next = 0
        while next < found.count {
            let (path, known) = found[next]
            found += known.folders.sorted { $0.key < $1.key }.map { (path.appending($0.key), $0.value) }
            next += 1
        }
        return found
    }

    /// The name that a file of this folder takes while it is judged, which none of the known items has.
    var claimName: FileName {
        var name: FileName = ".docpkg-claim"
        while files[name] != nil || folders[name] != nil || alternatives[name] != nil { name = "\(name)-" }
        return name
    }
}

/// An item, and all that it holds where it is a folder.
struct RecordedTree: Sendable {
    var top: RecordedItem
    var inventory: Inventory = Inventory()

    /// Whether all that is at and below `name` is recorded here and unchanged, so that deleting it loses nothing.
    func accountsFor(_ name: FileName, in parent: Descriptor, on traits: FileSystemTraits) throws -> Bool {
        try parent.allSatisfy(from: name) { path, folder, name, found in
            if path.isClutter { return true }
            if found.kind == .folder { return top.stamp.kind == .folder && inventory.folder(at: path) != nil }
            guard let item = path.isRoot ? top : inventory.folder(at: path.parent)?.files[name] else { return false }
            return try (item.isLink(found, on: traits) && found.links > 1)
                || item.isUnchanged(name, found, in: folder, on: traits)
        }
    }

    /// Records all of a staged item, with the bytes of its files of up to `fingerprintedSize`.
    mutating func scan(
        _ name: FileName, in parent: Descriptor, fingerprintedSize: Int64, known: (PackagePath) -> Fingerprint?
    ) throws {
        _ = try parent.allSatisfy(from: name) { path, folder, name, found in
            var item = RecordedItem(found.links > 1 ? .linked : .staged, found)
            if found.kind == .file, found.size <= fingerprintedSize {
                item.fingerprint = try known(path) ?? unless(\.isDenied) { try Fingerprint.of(folder.openFile(name)) }
            }
            if path.isRoot { top = item } else { inventory.add(item, at: path) }
            return true
        }
    }
}
