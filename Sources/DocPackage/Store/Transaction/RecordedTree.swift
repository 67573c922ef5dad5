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

    /// Whether `item` is the recorded one, unwritten since. Known bytes decide, and else the stamp does.
    func isUnchanged(_ item: ItemAddress, _ found: FileStatus, on traits: FileSystemTraits) throws -> Bool {
        let hasStamp = hasStamp(of: found, on: traits)
        guard let fingerprint, found.kind == .file, found.size == stamp.size,
            !hasStamp || found.size <= Limits.recheckedSize
        else { return hasStamp }
        return try unless(\.isDenied) { try Fingerprint.of(item.openFile()) == fingerprint } ?? hasStamp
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

/// An item, and all that is known to be in it where it is a folder. Anything else there is another program's work.
struct RecordedTree: Sendable {
    var top: RecordedItem
    /// Each folder by its path from the top, with those of its items that are not folders.
    var folders: [PackagePath: [FileName: RecordedItem]] = [.root: [:]]
    /// Second versions of those items, which only the record of a spare of release 1.0 has.
    var alternatives: [PackagePath: [FileName: RecordedItem]] = [:]

    init(top: RecordedItem) { self.top = top }

    init(dropping item: FileStatus) { top = RecordedItem(.dropped, item) }

    /// What is recorded at `path`, which is the top or no folder.
    func versions(at path: PackagePath) -> [RecordedItem] {
        path.name.map { [folders[path.parent]?[$0], alternatives[path.parent]?[$0]].compactMap { $0 } } ?? [top]
    }

    mutating func add(_ item: RecordedItem, at path: PackagePath) {
        guard let name = path.name else {
            top = item
            return
        }
        addFolder(at: item.stamp.kind == .folder ? path : path.parent)
        if item.stamp.kind != .folder { folders[path.parent]?[name] = item }
    }

    /// Enters a folder and those above it, where they are missing.
    mutating func addFolder(at path: PackagePath) {
        guard folders[path] == nil else { return }
        folders[path] = [:]
        addFolder(at: path.parent)
    }

    /// The name that a file of `folder` takes while it is judged, which none of the known items has.
    func claimName(in folder: PackagePath) -> FileName {
        var name: FileName = ".docpkg-claim"
        while !versions(at: folder.appending(name)).isEmpty || folders[folder.appending(name)] != nil {
            name = "\(name)-"
        }
        return name
    }

    /// Whether all that is at and below `address` is recorded here and unchanged, so that deleting it loses nothing.
    func accountsFor(_ address: ItemAddress, on traits: FileSystemTraits) throws -> Bool {
        try address.allSatisfy { path, item, found in
            if try item.isClutter(at: path) { return true }
            if found.kind == .folder { return top.stamp.kind == .folder && folders[path] != nil }
            guard let known = path.isRoot ? top : folders[path.parent]?[item.name] else { return false }
            return try known.isUnchanged(item, found, on: traits)
        }
    }

    /// Records all of a staged item, with the bytes of its files of up to `fingerprintedSize`.
    mutating func scan(_ address: ItemAddress, fingerprintedSize: Int64, known: (PackagePath) -> Fingerprint?) throws {
        _ = try address.allSatisfy { path, item, found in
            var recorded = RecordedItem(.staged, found)
            if found.kind == .file, found.size <= fingerprintedSize {
                recorded.fingerprint = try known(path) ?? unless(\.isDenied) { try Fingerprint.of(item.openFile()) }
            }
            add(recorded, at: path)
            return true
        }
    }
}
