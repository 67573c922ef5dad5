/// A file, symlink or FIFO that a save knows to be in the item that it retires.
struct RecordedItem: Equatable, Sendable {
    enum Role: UInt8, Sendable {
        /// The save removes or replaces the item.
        case dropped
        /// The other version of the folder has a hard link to the file.
        case linked
        /// The other version has a copy.
        case copied
        /// The save is putting the item into a spare, where it stays if no commit follows.
        case staged
    }

    var role: Role
    let stamp: FileStamp
    /// Tells the file from a later one that is given its inode number.
    let born: Timestamp
    /// The inode of the copy.
    var twin: UInt64 = 0
    /// Of a dropped file whose bytes are known. It is not stored, so only the save itself can go by it.
    var digest: Int?

    /// Whether the file at `name` still has the recorded bytes, or nil where only its stamp can tell.
    func hasSameBytes(as name: FileName, status: FileStatus, in folder: Descriptor) throws -> Bool? {
        guard let digest, status.kind == .file, status.size == stamp.size, status.size <= Limits.recheckedSize else {
            return nil
        }
        return try unless(\.isDenied) { try Digest.of(folder.openFile(name)) == digest }
    }

    /// Whether `found` is the recorded file or its copy, unwritten since.
    func isUnchanged(_ found: FileStatus, on traits: FileSystemTraits) -> Bool {
        var seen = found.stamp
        if role == .copied, seen.inode == twin { seen.inode = stamp.inode }
        if stamp.kind == .fifo || stamp.kind == .other { return seen.kind == stamp.kind }
        return stamp.matches(seen, on: traits)
    }

    /// Whether `found` is the file that both versions share, so that a write in place has reached both.
    func isLink(_ found: FileStatus, on traits: FileSystemTraits) -> Bool {
        role == .linked && traits.hasStableInodes && found.inode == stamp.inode && found.born == born
    }
}

extension RecordedItem {
    init(_ role: Role, _ status: FileStatus, digest: Int? = nil) {
        self.init(role: role, stamp: status.stamp, born: status.born, digest: digest)
    }
}

/// What is known to be in one folder of a stage. Anything else there is another program's work.
///
/// One save works on it at a time, and each of that save's threads has folders of its own.
final class Inventory: @unchecked Sendable {
    var files: NameTable<RecordedItem> = NameTable()
    var folders: NameTable<Inventory> = NameTable()
    /// Files with the role `staged`. One may stand where `files` has another.
    var staged: NameTable<RecordedItem> = NameTable()
    /// The status that the live folder and the stage's had when they last held exactly these items. Nil is unknown.
    var marks: (live: FileStatus?, spare: FileStatus?) = (nil, nil)

    func folder(at path: PackagePath) -> Inventory? { path.components.reduce(self) { $0?.folders[$1] } }

    /// The folder at `path`, which is entered where it is missing.
    @discardableResult
    func makeFolder(at path: PackagePath) -> Inventory {
        path.components.reduce(self) { parent, name in
            if let known = parent.folders[name] { return known }
            let made = Inventory()
            parent.folders[name] = made
            return made
        }
    }

    func add(_ item: RecordedItem, named name: FileName) {
        if item.role == .staged { staged[name] = item } else { files[name] = item }
    }

    /// Enters a folder, or any other item but the top one.
    func add(_ item: RecordedItem, at path: PackagePath) {
        if item.stamp.kind == .folder {
            makeFolder(at: path)
        } else if let name = path.name {
            makeFolder(at: path.parent).add(item, named: name)
        }
    }

    /// Enters all of `other`, whose files take the place of those with the same path.
    func merge(_ other: Inventory) {
        for (path, source) in other.allFolders {
            let target = makeFolder(at: path)
            for (name, item) in source.files.items + source.staged.items { target.add(item, named: name) }
        }
    }

    func forget(_ name: FileName) {
        if files[name] != nil { files[name] = nil }
        if folders[name] != nil { folders[name] = nil }
        if staged[name] != nil { staged[name] = nil }
        marks = (nil, nil)
    }

    /// This folder and all below it, each before those in it.
    var allFolders: [(path: PackagePath, known: Inventory)] {
        var found = [(path: PackagePath.root, known: self)]
        var next = 0
        while next < found.count {
            let (path, known) = found[next]
            found += known.folders.items.map { (path.appending($0.name), $0.node) }
            next += 1
        }
        return found
    }

    /// Each name at which a folder's listing has an item that is not known, or lacks one that is.
    func differences(from listing: [FolderEntry]) -> [(name: FileName, found: FolderEntry?)] {
        // An inode is found several times as fast as a name.
        var names = [UInt64: FileName](minimumCapacity: files.count)
        files.forEachItem { names[$1.stamp.inode] = $0 }
        let unknown = listing.filter { entry in
            entry.kind == .folder
                ? folders[entry.name] == nil
                : names[entry.inode] != entry.name && files[entry.name]?.stamp.inode != entry.inode
        }.sorted { $0.name < $1.name }
        let found: [(name: FileName, found: FolderEntry?)] = unknown.map { ($0.name, $0) }
        if listing.count - unknown.count == files.count + folders.count { return found }
        let listed = Set(listing.map(\.name))
        let known = files.items.map(\.name) + folders.items.map(\.name)
        return found + known.filter { !listed.contains($0) }.map { ($0, nil) }
    }

    /// The name that a file of this folder takes while it is judged, which none of the known items has.
    var claimName: FileName {
        var name: FileName = ".docpkg-claim"
        while files[name] != nil || folders[name] != nil || staged[name] != nil { name = "\(name)-" }
        return name
    }
}
