extension FolderIndex {
    /// Adopts what other programs changed, everywhere or directly in `folders`, into the index and into `tree`.
    /// A failure leaves both as they were.
    func refresh(_ tree: inout PackageTree, in folders: Set<PackagePath>?, lock: PackageLock) throws -> [NodeChange] {
        var scan = Rescan(index: self, root: lock.item, tree: tree, progress: lock.progress)
        defer { if !scan.changes.isEmpty { scan.window.closeNow() } }
        try scan.run(folders)
        var refreshed = tree
        for change in scan.changes { try refreshed.set(change.new, atExactly: change.path) }
        scan.updateIndex()
        tree = refreshed
        return scan.changes.sorted { $0.path < $1.path }
    }
}

/// Compares the index with the disk, and makes fresh entries and nodes for what differs.
private struct Rescan {
    let index: FolderIndex
    let root: Descriptor
    let tree: PackageTree
    let progress: PackageProgress
    let window: TrustWindow = TrustWindow()
    var changes: [NodeChange] = []
    var replacements: [(path: PackagePath, entry: IndexEntry?)] = []
    var renewed: [(entry: IndexEntry, status: FileStatus)] = []
    var pending: [(path: PackagePath, isDeep: Bool)] = []

    mutating func run(_ folders: Set<PackagePath>?) throws {
        let isNewRoot = try !root.status().isSameItem(as: index.status(of: index.top))
        // Parents come first, so that a folder that was replaced is met from above.
        pending = folders == nil || isNewRoot ? [(.root, true)] : (folders ?? []).sorted(by: >).map { ($0, false) }
        var visited: Set<PackagePath> = []
        var replaced: Set<PackagePath> = []
        while let (path, isDeep) = pending.popLast() {
            try progress.checkCancellation()
            guard !(path.ancestors + [path]).contains(where: replaced.contains), path.components.count < Limits.depth,
                visited.insert(path).inserted
            else { continue }
            let known = replacements.count
            try unless(\.isOutOfReach) { try compare(path, isDeep: isDeep) }
            replaced.formUnion(replacements[known...].map(\.path))
        }
    }

    private mutating func compare(_ path: PackagePath, isDeep: Bool) throws {
        guard let entry = index.entry(at: path), entry.kind == .folder else { return }
        let folder = try root.openFolder(at: path.components)
        let status = try folder.status()
        guard let children = try index.locked({ try index.load(entry, from: folder) }) else {
            // It changed before it was ever listed, so nobody can say how.
            return try replace(path, with: status)
        }
        let wasReplaced = index.locked { entry.status?.isSameItem(as: status) != true }
        renewed.append((entry, status))
        for name in Set(try folder.list().map(\.name)).union(children.keys) {
            guard case let child = path.appending(name), !index.settings.external.contains(child) else { continue }
            let found = try folder.status(of: name)
            guard let old = children[name], let found, found.kind == old.kind else {
                if children[name] != nil || found != nil { try replace(child, with: found) }
                continue
            }
            if found.kind == .folder {
                if isDeep || index.locked({ old.status?.isSameItem(as: found) != true }) {
                    pending.append((child, true))
                }
            } else if try !isUnchanged(old, found, of: folder[name], wasRelinked: wasReplaced) {
                try replace(child, with: found)
            }
        }
    }

    private mutating func isUnchanged(_ entry: IndexEntry, _ found: FileStatus, of item: ItemAddress, wasRelinked: Bool)
        throws -> Bool
    {
        let (isAccepted, known, fingerprint) = index.locked {
            (index.accepts(found, of: item, for: entry), entry.status, entry.fingerprint)
        }
        if fingerprint != nil, !isAccepted || !index.traits.hasStableInodes {
            return try unless([.changedOnDisk, .permissionDenied]) {
                try index.openFile(entry, distrustingYouth: true, progress: progress)
            } != nil
        }
        if isAccepted { return true }
        // Another program's swap links every file into a new folder, which moves the ctime and nothing else. Our own
        // hard links raise the link count, so an older count cannot be compared with this one.
        let isCountCurrent = index.locked { !entry.wasChangedByOwner || !entry.window.covers(entry.seenAt) }
        guard wasRelinked || (isCountCurrent && found.links != known?.links),
            known?.stamp.matches(found.stamp, on: index.traits) == true
        else { return false }
        renewed.append((entry, found))
        return true
    }

    private mutating func replace(_ path: PackagePath, with found: FileStatus?) throws {
        let entry = found.map { IndexEntry(kind: $0.kind, window: window) }
        if let entry, let found, let name = path.name {
            entry.pin(found, attributeHash: try? root.address(of: path.components).extendedAttributes().hashValue)
            // The entry can find its item from here, though its folder does not list it yet.
            index.locked { entry.place = .child(of: IndexEntry.Weak(entry: index.find(path.parent)), name) }
            if found.kind == .folder { try index.survey([entry], progress: progress) }
        }
        replacements.append((path, entry))
        changes.append(NodeChange(path: path, old: try tree.node(atExactly: path), new: entry.map(index.node)))
    }

    func updateIndex() {
        index.locked {
            for (entry, status) in renewed { entry.pin(status, attributeHash: entry.attributeHash) }
            for (path, entry) in replacements {
                guard let name = path.name, let parent = index.find(path.parent) else { continue }
                for (path, old) in parent.children?[name]?.subtree(at: path) ?? [] {
                    old.leave(path, for: .gone)
                }
                parent.setChild(entry, named: name)
            }
        }
    }
}
