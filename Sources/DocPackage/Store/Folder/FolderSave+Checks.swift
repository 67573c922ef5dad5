/// Looks at the live package before a save: is all that it touches still as it was opened, and may it be changed?
extension FolderSave {
    private func display(_ path: PackagePath) -> SystemPath { lock.path.appending(path) }

    private func liveFolder(_ path: PackagePath) throws -> Descriptor? {
        try attempt("open it", display(path)) { try lock.item.folder(at: path) }
    }

    private var touchedFolders: [PackagePath] { plan.touchedFolders.union([.root]).sorted() }

    func requireWritable() throws {
        // The commit first sets the mode of a folder that the save itself makes writable.
        let opened = try plan.changes.filter {
            try $0.isOfFolderItself && !$0.path.isRoot && ($0.new?.permissions() ?? 0) & 0o700 == 0o700
        }.map(\.path)
        for path in touchedFolders where try !opened.contains(path) && liveFolder(path)?.isWritable() == false {
            throw PackageError(
                .readOnly, at: display(path).location,
                reason: "this \(path.isRoot ? "package" : "folder") is read-only",
                suggestion: "Make it writable, or save under another name")
        }
    }

    /// Loads all that leaves its place, for the record and for the snapshots that will outlive the save.
    func leavingItems(moving destinations: [PackagePath: PackagePath]) throws -> IndexUpdate {
        var update = IndexUpdate()
        for change in plan.changes {
            try change.old?.walk(at: change.path) { path, node in
                try lock.progress.checkCancellation()
                // A socket that a save left out is in the tree and not on disk.
                guard let entry = index.entry(at: path) else {
                    guard node.kind == .special else { throw PackageError.conflict(display(path)) }
                    return false
                }
                // A rename or a change of mode moves the ctime, after which these could not be trusted.
                _ = try (node.symlinkTarget(), node.listing())
                if index.use == .lasting, node.kind != .file { try node.origin?.detach() }
                if change.isOfFolderItself { return false }
                let item = LeavingItem(path: path, node: node, entry: entry)
                if let destination = destinations[path] {
                    update.moved.append((item, destination))
                } else {
                    update.dropped.append(item)
                }
                return destinations[path] == nil
            }
        }
        return update
    }

    /// Throws `conflict` unless what leaves is unchanged and no open database, and the places of additions are free.
    func requireUnchanged(_ update: IndexUpdate) throws {
        try requireNoOpenDatabase(update)
        let isChanged = { [self] in try !index.isUnchanged($0, listingFolders: $1, progress: lock.progress) }
        // A desktop's own files in a folder that goes are nobody's work.
        let dropped = try update.dropped.filter { item in
            try plan.itemPaths.contains(item.path) || !item.path.isClutter
                || liveFolder(item.path.parent)?[item.path.name ?? "."].isClutter(at: item.path) == false
        }
        var conflicts = try dropped.filter { try isChanged($0, true) }.map(\.path)
        conflicts += try update.moved.filter { try isChanged($0.item, false) }.map(\.item.path)
        conflicts += try plan.changes.filter { change in
            try change.old == nil
                ? liveFolder(change.path.parent) == nil || isListed(change.path)
                : change.isOfFolderItself && !hasKnownPermissions(change)
        }.map(\.path)
        if let first = conflicts.first { throw PackageError.conflict(display(first), more: conflicts.count - 1) }
    }

    /// Whether a folder has the permissions that it was last seen with, or saved with, or that it is to get.
    private func hasKnownPermissions(_ change: NodeChange) throws -> Bool {
        guard let live = try liveFolder(change.path)?.status().permissions else { return false }
        let seen = try index.entry(at: change.path).map(index.status(of:))?.permissions
        let known = try [seen, change.old?.permissions(), change.new?.permissions()]
        return arePermissions(live, among: known, at: change.path)
    }

    /// Whether the file system has an item for this path, if only under another spelling of its name.
    func isTaken(_ path: PackagePath) throws -> Bool { try liveFolder(path.parent)?[path.name ?? "."].exists() == true }

    private func isListed(_ path: PackagePath) throws -> Bool {
        try isTaken(path) && liveFolder(path.parent)?.listInAnyOrder().contains { $0.name == path.name } == true
    }

    /// Returns a check that throws `conflict` where another program has since put other folders in the places of those
    /// that the save works in.
    func watchFolders() throws -> () throws -> Void {
        let inodes = try touchedFolders.map { ($0, try liveFolder($0)?.status().inode) }
        return { [self] in
            let root = try unless(\.isGone, lock.path.openFolder)
            for (path, inode) in inodes where index.traits.hasStableInodes || path.isRoot {
                guard try unless(\.isGone, { try root?.openFolder(at: path.components).status().inode }) == inode else {
                    throw PackageError.conflict(display(path))
                }
            }
        }
    }

    /// Throws unless items can be renamed between the package and a stage in `place`, and the dropped ones deleted.
    func requireRetirable(_ dropped: [LeavingItem], into place: Descriptor) throws {
        let home = try place.status()
        let folders = dropped.filter { $0.entry.kind == .folder }.map(\.path)
        for path in touchedFolders + folders {
            guard let folder = try liveFolder(path), case let status = try folder.status() else { continue }
            guard status.sharesMount(with: home) else {
                throw PackageError(
                    .unsupported, at: display(path).location,
                    reason: "this is a mount point, and a save cannot rename items across one",
                    suggestion:
                        "Keep the package in a folder of one file system, with nothing mounted where it is edited")
            }
            guard try status.owner.user == FileOwner.currentUser || folder.isWritable() else {
                throw PackageError(
                    .permissionDenied, at: display(path).location,
                    reason: "this save must remove the folder, which is another user's and read-only",
                    suggestion: "Have its owner make it writable")
            }
        }
    }
}
