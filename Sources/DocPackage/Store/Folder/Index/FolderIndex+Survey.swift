/// An item, as the index knows it and as a survey has found it on disk.
struct SurveyedItem {
    /// The folder that was looked through.
    let folder: PackagePath
    /// It has the name "." where the item is that folder itself.
    let address: ItemAddress
    let entry: IndexEntry?
    let found: FileStatus?
    /// Whether it is the version that was opened. A folder is, unless it has changed before it was ever listed.
    let isAccepted: Bool
    /// The folder has taken the place of the one that the index knows, as after another program's swap.
    let isInNewFolder: Bool

    var path: PackagePath { address.name == "." ? folder : folder.appending(address.name) }
}

/// Looking through many items at once.
extension FolderIndex {
    /// Compares the items in `folders`, or all items, with the disk, nearest first and up to `limit`. It pins the status
    /// of those that had none, and changes nothing else, so a save may run meanwhile.
    ///
    /// With `isDeep` it goes on below `folders`, as it always does in a new folder. `wait` is called before each folder.
    func survey(
        _ folders: [IndexEntry]? = nil, isDeep: Bool = false, limit: Int = .max, progress: PackageProgress,
        wait: () -> Void = {}, visit: (SurveyedItem) throws -> Void
    ) throws {
        var pending = (folders ?? [top]).map { (entry: $0, isDeep: isDeep || folders == nil) }[...]
        var (left, visited) = (limit, Set<PackagePath>())
        while left > 0, let (entry, isDeep) = pending.popFirst() {
            wait()
            guard let path = locked({ entry.path }), path.components.count < Limits.depth, visited.insert(path).inserted
            else { continue }
            let hold = try holdAccess(for: entry)
            defer { hold?.release() }
            try unless(\.isOutOfReach) {
                let (folder, wasListed, known) = try locked {
                    let folder = try locate(entry).openFolder()
                    return (folder, entry.children != nil, try load(entry, from: folder))
                }
                let status = try folder.status()
                let isNew = isReplaced(entry, by: status)
                func report(_ name: FileName, _ entry: IndexEntry?, _ found: FileStatus?, isAccepted: Bool) throws {
                    try visit(
                        SurveyedItem(
                            folder: path, address: folder[name], entry: entry, found: found, isAccepted: isAccepted,
                            isInNewFolder: isNew))
                }
                try report(".", entry, status, isAccepted: known != nil)
                guard let known else { return }
                let added = try wasListed ? folder.listInAnyOrder().map(\.name).filter { known[$0] == nil } : []
                for name in known.keys.prefix(left) + added {
                    try progress.checkCancellation()
                    guard settings.external.isEmpty || !settings.external.contains(path.appending(name)) else {
                        continue
                    }
                    switch (known[name], try folder.status(of: name)) {
                    case (let child?, let found?) where child.kind == .folder && found.kind == .folder:
                        if isDeep || isNew || isReplaced(child, by: found) { pending.append((child, true)) }
                    case (let child?, let found?):
                        try report(
                            name, child, found, isAccepted: locked { accepts(found, of: folder[name], for: child) })
                    case (let child, let found):
                        if child != nil || found != nil { try report(name, child, found, isAccepted: false) }
                    }
                }
                left -= known.count
            }
        }
    }

    func isReplaced(_ folder: IndexEntry, by found: FileStatus) -> Bool {
        locked { folder.status?.isSameItem(as: found) != true }
    }

    /// The folders that the index has at these paths, each before those in it.
    func folders(at paths: Set<PackagePath>?) -> [IndexEntry]? {
        paths?.sorted().compactMap(entry(at:)).filter { $0.kind == .folder }
    }

    /// The folders that a refresh has to look at, of `paths` or of all.
    func differingFolders(among paths: Set<PackagePath>?, progress: PackageProgress, wait: () -> Void) throws -> Set<
        PackagePath
    > {
        // Without a ctime, only its bytes tell whether a file has changed.
        let isToBeRead = { [self] (item: SurveyedItem) in
            traits.makesUpInodes && locked { item.entry?.fingerprint != nil }
        }
        var differing: Set<PackagePath> = []
        try survey(folders(at: paths), progress: progress, wait: wait) { item in
            if !item.isAccepted || item.isInNewFolder || isToBeRead(item) { differing.insert(item.folder) }
        }
        return differing
    }

    /// Lets this save delete hard links to any of the package's files.
    func expectOwnCtimeChangesEverywhere(progress: PackageProgress) throws {
        guard use != .lasting else {
            return try survey(progress: progress) { item in
                if item.isAccepted, let entry = item.entry { locked { expectOwnCtimeChange(of: entry) } }
            }
        }
        // An item that has not been reached yet is taken as it is by then.
        locked {
            for (_, entry) in top.subtree(at: .root) where entry.status != nil { expectOwnCtimeChange(of: entry) }
        }
    }

    /// Whether more than `limit` items are known to be at or below `path`. It looks at no more than that many.
    func knowsMore(than limit: Int, below path: PackagePath) -> Bool {
        locked {
            var (pending, count) = (find(path).map { [$0] } ?? [], 0)
            while count <= limit, let children = pending.popLast()?.children {
                count += children.count
                if count <= limit { pending += children.values.filter { $0.children != nil } }
            }
            return count > limit
        }
    }
}
