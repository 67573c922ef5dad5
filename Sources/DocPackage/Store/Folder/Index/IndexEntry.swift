/// What is known of one item on disk: where it is now, and which version of it was opened.
///
/// The lock of its `FolderIndex` guards every property but `kind`.
final class IndexEntry: @unchecked Sendable {
    enum Place {
        case top
        case child(of: Weak, FileName)
        /// A save retired the file, and it is still in that save's stage.
        case retired(Stage, [FileName])
        case kept(KeptFile)
        case gone
    }

    /// A reference that does not keep its entry alive. Folders own their entries, so the way up is one.
    struct Weak {
        weak var entry: IndexEntry?
    }

    /// All that is known of a file that has been looked at and no more, in half the memory of its entry.
    private struct PackedFile {
        let name: FileName
        let status: FileStatus
        let seenAt: Timestamp
        let attributeHash: Int?
    }

    let kind: FileStatus.Kind
    var place: Place = .gone
    /// The path that the item had when it left the package, for errors.
    var formerPath: PackagePath?
    /// The inode that the listing gave, which pins the item before its first `stat`.
    let listedInode: UInt64?
    private(set) var status: FileStatus?
    private(set) var seenAt: Timestamp = Timestamp(seconds: 0)
    /// Before the first `stat`, the ctimes that predate the opening. Later, those that the owner caused.
    private(set) var window: TrustWindow
    private(set) var wasChangedByOwner: Bool = false
    /// The stamp of the clone that stands in for the file.
    var cloneStamp: FileStamp?
    /// Known once the bytes have all been read or written.
    var fingerprint: Fingerprint?
    /// A hash of the extended attributes that the item had with `status`.
    var attributeHash: Int?
    /// A symlink's target, once it has been read.
    var target: [UInt8]?
    private var unpacked: [FileName: IndexEntry]?
    private var packed: [PackedFile] = []

    init(kind: FileStatus.Kind, listedInode: UInt64? = nil, window: TrustWindow) {
        self.kind = kind
        self.listedInode = listedInode
        self.window = window
    }

    /// Takes `status` as that of the version that was opened.
    func pin(_ status: FileStatus, attributeHash: Int? = nil) {
        self.status = status
        self.attributeHash = attributeHash
        seenAt = .now
    }

    func noteOwnChange(during window: TrustWindow) {
        self.window = window
        wasChangedByOwner = true
    }

    /// A folder's entries, once it has been listed.
    var children: [FileName: IndexEntry]? {
        unpack()
        return unpacked
    }

    /// Gives up the folder's entries. It is listed and empty afterwards where it gets a `capacity`.
    @discardableResult
    func takeChildren(leavingCapacity capacity: Int?) -> [FileName: IndexEntry]? {
        defer { unpacked = capacity.map(Dictionary.init(minimumCapacity:)) }
        return children
    }

    func setChild(_ child: IndexEntry?, named name: FileName) {
        unpack()
        unpacked?[name] = child
    }

    func adopt(_ child: IndexEntry, as name: FileName) {
        child.place = .child(of: Weak(entry: self), name)
        setChild(child, named: name)
    }

    /// Saves memory, and changes nothing else: the entries of files that nobody refers to give way to what they know.
    func packChildren() {
        guard var entries = unpacked.take() else { return }
        var kept: [FileName: IndexEntry] = [:]
        packed.reserveCapacity(packed.count + entries.count)
        var index = entries.startIndex
        while index != entries.endIndex {
            let isUnused = isKnownUniquelyReferenced(&entries.values[index])
            let (name, entry) = entries[index]
            if isUnused, entry.kind == .file, case .child = entry.place, let status = entry.status,
                entry.window === window, !entry.wasChangedByOwner, entry.cloneStamp == nil, entry.fingerprint == nil
            {
                packed.append(
                    PackedFile(name: name, status: status, seenAt: entry.seenAt, attributeHash: entry.attributeHash))
            } else {
                kept[name] = entry
            }
            entries.formIndex(after: &index)
        }
        unpacked = kept
    }

    private func unpack() {
        guard !packed.isEmpty else { return }
        let (files, count) = (packed, packed.count + (unpacked?.count ?? 0))
        packed = []
        unpacked?.reserveCapacity(count)
        for file in files {
            let entry = IndexEntry(kind: .file, window: window)
            (entry.status, entry.seenAt, entry.attributeHash) = (file.status, file.seenAt, file.attributeHash)
            adopt(entry, as: file.name)
        }
    }

    func leave(_ path: PackagePath?, for place: Place) { (formerPath, self.place) = (path, place) }

    /// The path from the package's root, or nil for an item that is not in the package.
    var path: PackagePath? {
        var names: [FileName] = []
        var entry: IndexEntry? = self
        while case .child(let parent, let name) = entry?.place {
            names.append(name)
            entry = parent.entry
        }
        guard case .top = entry?.place else { return nil }
        return PackagePath(components: names.reversed())
    }

    /// Whether the file is outside the package, where only this library touches it.
    var isSheltered: Bool {
        switch place {
        case .retired, .kept: true
        case .top, .child, .gone: false
        }
    }

    /// This entry and the known ones below it, each folder before its items.
    func subtree(at path: PackagePath) -> [(path: PackagePath, entry: IndexEntry)] {
        var found = [(path: path, entry: self)]
        var next = 0
        while next < found.count {
            let (path, entry) = found[next]
            found += (entry.children ?? [:]).map { (path.appending($0.key), $0.value) }
            next += 1
        }
        return found
    }
}
