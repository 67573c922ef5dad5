import Synchronization

/// The index of one folder on disk, through which lazy nodes find their bytes and tell whether those have changed.
///
/// One lock guards the index and all its entries, and only the files of this folder take it. A reader holds it from
/// finding an item to opening it, and a save from its renames to the update of the index, so a reader never looks
/// where an item no longer is. Nothing may load a node while it holds the lock, because loading takes it.
///
/// Linking or renaming a file moves its ctime, as a write does. So the owner does both through the index, which notes
/// them, and calls `endOwnChanges` when its save is over.
final class FolderIndex: @unchecked Sendable {
    let top: IndexEntry
    let traits: FileSystemTraits
    /// Nil for files that are only copied in. Their ctime is not watched, and the umask applies to their modes.
    let use: FormUse?
    let settings: StoreSettings
    /// Only the owner uses it.
    let keep: KeepArea
    private let mount: (id: UInt64, device: UInt64)
    private let lock: Mutex<Void> = Mutex(())
    private var path: SystemPath
    /// A package's root is held open, so that reads follow a move. Other indexes hold no descriptor.
    private var root: Descriptor?
    private var ownChanges: TrustWindow?
    /// Files with several names, by inode. Linking one name moves the ctime of all.
    private var sharedFiles: [UInt64: (stamp: FileStamp, window: TrustWindow)] = [:]
    /// The folders of the last items stay open for the next, for a few threads, where no save rearranges the index.
    private var lastFolders: [(entry: IndexEntry, descriptor: Descriptor)] = []
    /// The number of entries that listings have added.
    private var count: Int = 0
    /// The folders whose nodes were made last, and the number of their entries, where `isSparing`.
    private var recent: (folders: [(entry: IndexEntry, count: Int)], count: Int) = ([], 0)
    /// Files that saves have retired, and that have yet to move from their stages to `keep`.
    var retiredFiles: [IndexEntry.Weak] = []

    /// Items count as opened with their ctimes up to the end of `opening`.
    init(folder: Descriptor, path: SystemPath, for use: FormUse?, opening: TrustWindow, settings: StoreSettings)
        throws
    {
        let status = try folder.status()
        traits = try folder.traits()
        mount = (status.mount, status.device)
        top = IndexEntry(kind: .folder, window: opening)
        top.place = .top
        top.pin(status)
        self.use = use
        self.settings = settings
        self.path = path
        keep = KeepArea(settings: settings)
        root = use == nil ? nil : folder
    }

    /// Freeing a million entries takes a while.
    deinit {
        guard use == .lasting else { return }
        var children = top.takeChildren(leavingCapacity: nil)
        BackgroundRelease.free(&children)
    }

    var isPackage: Bool { use != nil }

    func locked<Value>(_ body: () throws -> Value) rethrows -> Value {
        var value: Value?
        try lock.withLock { _ in value = try body() }
        return value.unsafelyUnwrapped
    }

    // MARK: With the lock held

    func setRoot(_ folder: Descriptor, at path: SystemPath) { (root, self.path) = (folder, path) }

    func find(_ path: PackagePath) -> IndexEntry? { path.components.reduce(top) { $0?.children?[$1] } }

    func shownPath(of entry: IndexEntry) -> SystemPath { path.appending(entry.path ?? entry.formerPath ?? .root) }

    func locate(_ entry: IndexEntry) throws -> ItemAddress {
        switch entry.place {
        case .retired(let stage, let names): return try stage.folder.address(of: names)
        case .kept(let file): return file.address
        case .child(let parent, let name) where use == .reading:
            guard let parent = parent.entry else { throw SystemError.missing }
            if let open = lastFolders.last(where: { $0.entry === parent }) { return open.descriptor[name] }
            guard let found = parent.path else { throw SystemError.missing }
            let folder = try (root ?? path.openForSearch()).openFolder(at: found.components)
            lastFolders = lastFolders.suffix(2 * Cores.count + 1) + [(parent, folder)]
            return folder[name]
        case .top, .child, .gone:
            guard let found = entry.path else { throw SystemError.missing }
            return try (root ?? path.openForSearch()).address(of: found.components)
        }
    }

    /// The present status of `item`, or nil unless it is the version of `entry` that was opened.
    func acceptedStatus(of item: ItemAddress, for entry: IndexEntry) throws -> FileStatus? {
        try item.status().flatMap { accepts($0, of: item, for: entry) ? $0 : nil }
    }

    /// Whether `item`, whose status is `found`, is the version of `entry` that was opened. It reads none of its bytes.
    /// The first such status is pinned.
    func accepts(_ found: FileStatus, of item: ItemAddress, for entry: IndexEntry) -> Bool {
        guard found.kind == entry.kind else { return false }
        let attributeHash = { [self] in isPackage ? try? item.extendedAttributes().hashValue : nil }
        if let shared = sharedFiles[found.inode], shared.stamp == found.stamp, shared.window.covers(found.changed),
            entry.status.map({ $0.stamp == found.stamp }) ?? (entry.listedInode == found.inode)
        {
            if entry.status == nil { entry.pin(found, attributeHash: attributeHash()) }
            return true
        }
        if let known = entry.status {
            if found.kind == .fifo || found.kind == .other { return true }
            let hasStamp = (entry.cloneStamp ?? known.stamp).matches(found.stamp, on: traits)
            if hasStamp, known.changed == found.changed || isOwnChange(found.changed, of: entry) { return true }
            if hasStamp, known.isDataless != found.isDataless {
                entry.pin(found, attributeHash: attributeHash())
                return true
            }
            // Other extended attributes explain the ctime. Where the bytes are known, they decide.
            if hasStamp, entry.fingerprint == nil, let old = entry.attributeHash, let new = attributeHash(), new != old
            {
                entry.pin(found, attributeHash: new)
                return true
            }
            if found.kind != .folder { return false }
        }
        // A listing gives the inode below a mount point, not the one on it.
        let isComparable = traits.hasStableInodes && mount == (found.mount, found.device)
        if isComparable, let inode = entry.status?.inode ?? entry.listedInode, inode != found.inode { return false }
        // A ctime in the future comes from another clock, not from a change since the opening.
        guard entry.window.covers(found.changed) || found.changed > Timestamp.now.adding(seconds: 2) else {
            return false
        }
        entry.pin(found, attributeHash: attributeHash())
        return true
    }

    /// Whether a new ctime says nothing about the bytes.
    func isOwnChange(_ changed: Timestamp, of entry: IndexEntry) -> Bool {
        !isPackage || entry.isSheltered || (entry.wasChangedByOwner && entry.window.covers(changed))
    }

    var ownWindow: TrustWindow {
        let window = ownChanges ?? TrustWindow()
        ownChanges = window
        return window
    }

    /// Lets the owner link or rename the item until `endOwnChanges`. The item must have been accepted just before.
    func expectOwnCtimeChange(of entry: IndexEntry) {
        guard entry.kind != .folder else { return }
        entry.noteOwnChange(during: ownWindow)
        if let status = entry.status { expectOwnCtimeChange(ofOtherNamesOf: status) }
    }

    func expectOwnCtimeChange(ofOtherNamesOf file: FileStatus) {
        if file.links > 1 { sharedFiles[file.inode] = (file.stamp, ownWindow) }
    }

    /// Takes the listing of `folder` as the entry's, unless it has one. Returns nil where the folder has changed.
    func load(_ entry: IndexEntry, from folder: Descriptor) throws -> [FileName: IndexEntry]? {
        if let children = entry.children { return children }
        let listing = try folder.listInAnyOrder()
        guard accepts(try folder.status(), of: folder["."], for: entry) else { return nil }
        adopt(listing, as: entry)
        return entry.children
    }

    private func adopt(_ listing: [FolderEntry], as entry: IndexEntry) {
        entry.takeChildren(leavingCapacity: listing.count)
        count += listing.count
        for item in listing {
            entry.adopt(IndexEntry(kind: item.kind, listedInode: item.inode, window: entry.window), as: item.name)
        }
    }

    /// Whether the package is very large, and no save can change the index, so that nodes can be made twice.
    private var isSparing: Bool { use == .reading && count > Limits.keptItems }

    // MARK: Taking the lock

    /// Whether the nodes that were just made of a folder's entries may be forgotten. If so, it packs the entries of
    /// earlier folders, but not of so recent ones that their files are likely still being read.
    func mayForgetNodes(of entry: IndexEntry) -> Bool {
        locked {
            guard isSparing else { return false }
            while recent.count > min(256 * (2 * Cores.count + 4), Limits.keptItems) {
                let oldest = recent.folders.removeFirst()
                oldest.entry.packChildren()
                recent.count -= oldest.count
            }
            let count = (entry.children?.count ?? 0) + 1
            recent.folders.append((entry, count))
            recent.count += count
            return true
        }
    }

    var heldRoot: Descriptor? { locked { root } }
    var opening: TrustWindow { locked { top.window } }

    /// Takes the locked folder as the root, which another program's save may have replaced.
    func follow(_ lock: PackageLock) { locked { setRoot(lock.item, at: lock.path) } }

    func entry(at path: PackagePath) -> IndexEntry? { locked { find(path) } }

    func displayPath(of entry: IndexEntry) -> SystemPath { locked { shownPath(of: entry) } }

    /// The status of the folder that is now at the path of the item's folder, below whatever root the package has now.
    func presentFolder(of entry: IndexEntry) -> FileStatus? {
        locked { entry.path.flatMap { try? path.openForSearch().openFolder(at: $0.parent.components).status() } }
    }

    /// From now on, a change of any ctime is another program's.
    func endOwnChanges() {
        let (window, path) = locked {
            defer { ownChanges = nil }
            return (ownChanges, self.path)
        }
        guard use == .lasting else { return }
        window?.closeNow(latest: traits.isLocal ? nil : try? path.parent.openForSearch().status().changed)
    }

    /// Waits for the app's file access, which comes before the lock. A file that has left the package needs none.
    func holdAccess(for entry: IndexEntry) throws -> AccessHold? {
        guard settings.gate.access != nil, let path = locked({ entry.isSheltered ? nil : path }) else { return nil }
        return try settings.gate.hold(path)
    }

    func withAccess<Value>(to entry: IndexEntry, _ body: () throws -> Value) throws -> Value {
        let hold = try holdAccess(for: entry)
        defer { hold?.release() }
        return try body()
    }

    /// Runs `body` on the item where it is now. An item that is gone, or that `body` answers nil for, has changed.
    func reach<Value>(_ entry: IndexEntry, _ body: (ItemAddress) throws -> Value?) throws -> Value {
        let hold = try holdAccess(for: entry)
        defer { hold?.release() }
        return try locked {
            let value = try attempt("read it", shownPath(of: entry)) {
                try unless(\.isGone) { try body(locate(entry)) }
            }
            guard case let value?? = value else { throw PackageError.changedOnDisk(shownPath(of: entry)) }
            return value
        }
    }

    func status(of entry: IndexEntry) throws -> FileStatus {
        try locked { entry.status } ?? reach(entry) { try acceptedStatus(of: $0, for: entry) }
    }

    func children(of entry: IndexEntry) throws -> [FileName: IndexEntry] {
        try locked { entry.children } ?? reach(entry) { try load(entry, from: $0.openFolder()) }
    }

    /// Lists a folder that has changed since the opening all the same, where `isExplained` says so of it.
    func list(_ entry: IndexEntry, ifChangeIsExplained isExplained: (Descriptor) throws -> Bool) throws {
        try reach(entry) { item -> Void? in
            let folder = try item.openFolder()
            let (status, inode) = (try folder.status(), entry.status?.inode ?? entry.listedInode)
            guard status.inode == inode || !traits.hasStableInodes, try isExplained(folder) else { return nil }
            if entry.children == nil { adopt(try folder.listInAnyOrder(), as: entry) }
            return entry.pin(status)
        }
    }

    func origin(of entry: IndexEntry) -> DiskOrigin? {
        locked {
            guard let found = entry.path ?? entry.formerPath else { return nil }
            let isComparable = traits.hasStableInodes || entry.path == nil
            return DiskOrigin(
                root: (root, path), path: found, inode: isComparable ? entry.status?.inode ?? entry.listedInode : nil,
                status: entry.status, fingerprint: entry.fingerprint, isInPackage: isPackage)
        }
    }
}
