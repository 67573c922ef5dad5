import Synchronization

/// The index of one folder on disk, through which lazy nodes find their bytes and tell whether those have changed.
///
/// One lock guards the index and all its entries. A reader holds it from finding an item to opening it, and a save
/// from its rename to the update of the index, so a reader never looks where an item no longer is. Nothing may load a
/// node while it holds the lock, because loading takes it.
final class FolderIndex: @unchecked Sendable {
    let top: IndexEntry
    let traits: FileSystemTraits
    /// False for files that are only copied in. Their ctime is not watched, and the umask applies to their modes.
    let isPackage: Bool
    private let mount: (id: UInt64, device: UInt64)
    private let lock: Mutex<Void> = Mutex(())
    private var path: SystemPath
    /// A package's root is held open, so that reads follow a move. Other indexes hold no descriptor.
    private var root: Descriptor?
    /// Files with several names, by inode. Linking one name moves the ctime of all.
    private var twins: [UInt64: (stamp: FileStamp, window: TrustWindow)] = [:]
    /// Whether the folder of the last item stays open for the next. Only a index that no save rearranges may do that.
    private let keepsLastFolder: Bool
    private var lastFolder: (entry: IndexEntry, descriptor: Descriptor)?

    init(folder: Descriptor, path: SystemPath, window: TrustWindow, isPackage: Bool = true, isOnlyRead: Bool = false)
        throws
    {
        keepsLastFolder = isOnlyRead
        let status = try folder.status()
        traits = try folder.traits()
        mount = (status.mount, status.device)
        top = IndexEntry(kind: .folder, place: .top, window: window)
        top.pin(status)
        self.isPackage = isPackage
        self.path = path
        root = isPackage ? folder : nil
    }

    func locked<Value>(_ body: () throws -> Value) rethrows -> Value {
        var value: Value?
        try lock.withLock { _ in value = try body() }
        return value.unsafelyUnwrapped
    }

    // MARK: With the lock held

    var heldRoot: Descriptor? { root }

    func moveRoot(to folder: Descriptor, path: SystemPath) {
        root = folder
        self.path = path
    }

    func entry(at path: PackagePath) -> IndexEntry? { path.components.reduce(top) { $0?.children?[$1] } }

    func displayPath(of entry: IndexEntry) -> SystemPath {
        path.appending((entry.path ?? entry.formerPath ?? .root).components)
    }

    /// The open folder that holds the item, and the item's name there.
    func locate(_ entry: IndexEntry) throws -> (folder: Descriptor, name: FileName) {
        let (base, names): (Descriptor, [FileName])
        switch entry.place {
        case .retired(let stage, let path): (base, names) = (stage.folder, path)
        case .kept(let file): (base, names) = (file.area.folder, [file.name])
        case .child(let parent, let name) where keepsLastFolder:
            if let lastFolder, lastFolder.entry === parent.entry { return (lastFolder.descriptor, name) }
            guard let parent = parent.entry, let found = parent.path else { throw SystemError.missing }
            let folder = try (root ?? path.openForSearch()).openFolder(at: found.components)
            lastFolder = (parent, folder)
            return (folder, name)
        case .top, .child, .gone:
            guard let found = entry.path else { throw SystemError.missing }
            (base, names) = (try root ?? path.openForSearch(), found.components)
        }
        return (try base.openFolder(at: names.dropLast()), names.last ?? ".")
    }

    /// The folder at the path of the item's folder, below whatever root the package has now.
    func presentFolder(of entry: IndexEntry) throws -> Descriptor? {
        try entry.path.map { try path.openForSearch().openFolder(at: $0.parent.components) }
    }

    /// Whether `found` is, by its status alone, the version of `entry` that was opened. The first such status is pinned.
    func accepts(_ found: FileStatus, for entry: IndexEntry) -> Bool {
        guard found.kind == entry.kind else { return false }
        if let twin = twins[found.inode], twin.stamp == found.stamp, twin.window.covers(found.changed),
            entry.status.map({ $0.stamp == found.stamp }) ?? (entry.listedInode == found.inode)
        {
            if entry.status == nil { entry.pin(found) }
            return true
        }
        if let known = entry.status, found.kind != .folder {
            if found.kind == .fifo || found.kind == .other { return true }
            return (entry.cloneStamp ?? known.stamp).matches(found.stamp, on: traits)
                && (known.changed == found.changed || excuses(found.changed, of: entry))
        }
        // A listing gives the inode below a mount point, not the one on it.
        let isComparable = traits.hasStableInodes && mount == (found.mount, found.device)
        if isComparable, let inode = entry.status?.inode ?? entry.listedInode, inode != found.inode { return false }
        // A ctime in the future comes from another clock, not from a change since the opening.
        guard entry.window.covers(found.changed) || found.changed > Timestamp.now.adding(seconds: 2) else {
            return false
        }
        entry.pin(found)
        return true
    }

    /// Lets the owner link or rename the item while `window` is open. The item must have been accepted just before.
    func excuse(_ entry: IndexEntry, during window: TrustWindow) {
        entry.excuse(during: window)
        if let status = entry.status, status.links > 1 { excuseOtherNames(of: status, during: window) }
    }

    func excuseOtherNames(of file: FileStatus, during window: TrustWindow) { twins[file.inode] = (file.stamp, window) }

    /// Whether a new ctime says nothing about the bytes.
    func excuses(_ changed: Timestamp, of entry: IndexEntry) -> Bool {
        !isPackage || entry.isSheltered || (entry.isExcused && entry.window.covers(changed))
    }

    /// Takes the listing of `folder` as the entry's, unless it has one. Returns nil where the folder has changed.
    func load(_ entry: IndexEntry, from folder: Descriptor) throws -> [FileName: IndexEntry]? {
        if let children = entry.children { return children }
        let listing = try folder.list()
        guard accepts(try folder.status(), for: entry) else { return nil }
        entry.children = [:]
        for item in listing {
            entry.adopt(IndexEntry(kind: item.kind, listedInode: item.inode, window: entry.window), as: item.name)
        }
        return entry.children
    }

    // MARK: Taking the lock

    /// Runs `body` on the item where it is now. An item that is gone, or that `body` answers nil for, has changed.
    func reach<Value>(_ entry: IndexEntry, _ body: (Descriptor, FileName) throws -> Value?) throws -> Value {
        try locked {
            let value = try attempt("read it", displayPath(of: entry)) {
                try unless(\.isGone) {
                    let (folder, name) = try locate(entry)
                    return try body(folder, name)
                }
            }
            guard case let value?? = value else { throw PackageError.changedOnDisk(displayPath(of: entry)) }
            return value
        }
    }

    func status(of entry: IndexEntry) throws -> FileStatus {
        try locked { entry.status }
            ?? reach(entry) { folder, name in
                try folder.status(of: name).flatMap { accepts($0, for: entry) ? $0 : nil }
            }
    }

    func children(of entry: IndexEntry) throws -> [FileName: IndexEntry] {
        try locked { entry.children } ?? reach(entry) { try load(entry, from: $0.openFolder($1)) }
    }

    /// Opens the version of a file that was opened. Where the status has changed and the bytes are known, they decide.
    ///
    /// With `distrustingYouth` they also decide for a file that was seen so soon after its last change that another
    /// change could have got the same times.
    func openFile(
        _ entry: IndexEntry, distrustingYouth: Bool = false, progress: PackageProgress = PackageProgress()
    ) throws -> (file: Descriptor, status: FileStatus) {
        let (file, status, digest) = try reach(entry) { folder, name -> (Descriptor, FileStatus, Int?)? in
            // Opening a FIFO or a device can disturb it.
            guard try folder.status(of: name)?.kind == .file else { return nil }
            let file = try folder.openFile(name)
            let status = try file.status()
            if accepts(status, for: entry) {
                let isYoung = distrustingYouth && entry.seenAt < status.modified.adding(seconds: 2)
                return (file, status, isYoung ? entry.digest : nil)
            }
            guard let digest = entry.digest, status.kind == .file, status.size == entry.status?.size else { return nil }
            return (file, status, digest)
        }
        guard let digest else { return (file, status) }
        let path = locked { displayPath(of: entry) }
        guard try attempt("read it", path, { try Digest.of(file, progress: progress) }) == digest else {
            throw PackageError.changedOnDisk(path)
        }
        locked { entry.pin(status) }
        return (file, status)
    }

    /// Lets the owner delete hard links to any of the package's files while `window` is open.
    func excuseEveryFile(during window: TrustWindow, progress: PackageProgress) throws {
        try forEachUnchanged(below: top, progress: progress) { entry, _, _ in excuse(entry, during: window) }
    }

    /// Visits each item below `entry` that is still the version that was opened, folders apart, with the lock held.
    /// Afterwards every status below `entry` that can be known is pinned.
    func forEachUnchanged(
        below entry: IndexEntry, progress: PackageProgress,
        _ visit: (IndexEntry, _ folder: Descriptor, FileName) throws -> Void = { _, _, _ in }
    ) throws {
        var pending = [entry]
        while let next = pending.popLast() {
            try progress.checkCancellation()
            try locked {
                _ = try unless(\.isOutOfReach) {
                    guard let path = next.path, path.components.count < Limits.depth else { return }
                    let (parent, name) = try locate(next)
                    let folder = try parent.openFolder(name)
                    for (name, child) in try load(next, from: folder) ?? [:] {
                        if child.kind == .folder {
                            pending.append(child)
                        } else if let found = try folder.status(of: name), accepts(found, for: child) {
                            try visit(child, folder, name)
                        }
                    }
                }
            }
        }
    }
}
