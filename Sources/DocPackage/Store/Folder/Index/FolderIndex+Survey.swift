/// Looking through many items at once.
extension FolderIndex {
    /// Pins the status of the items in `folders`, and with `isDeep` of all below them, nearest first and up to `limit`.
    /// Returns the folders in which something is not as it was opened. A save may run meanwhile.
    ///
    /// `wait` is called before each folder. `visit` gets each unchanged item that is no folder, with the lock held.
    @discardableResult
    func survey(
        _ folders: [IndexEntry], isDeep: Bool = true, limit: Int = .max, progress: PackageProgress,
        visit: (IndexEntry, ItemAddress) throws -> Void = { _, _ in }, wait: () -> Void = {}
    ) throws -> Set<PackagePath> {
        var (pending, left, differing) = (folders[...], limit, Set<PackagePath>())
        while left > 0, let entry = pending.popFirst() {
            wait()
            guard let path = locked({ entry.path }), path.components.count < Limits.depth else { continue }
            let hold = try holdAccess(for: entry)
            defer { hold?.release() }
            let isSame = try unless(\.isOutOfReach) {
                let (folder, wasListed, known) = try locked {
                    let folder = try locate(entry).openFolder()
                    return (folder, entry.children != nil, try load(entry, from: folder))
                }
                guard let known else { return false }
                let external = settings.external
                let isFollowed = { (name: FileName) in external.isEmpty || !external.contains(path.appending(name)) }
                var isSame = try !wasListed || lists(known, in: folder, where: isFollowed)
                for (name, child) in known.prefix(left) where isFollowed(name) {
                    try progress.checkCancellation()
                    if child.kind == .folder {
                        if isDeep { pending.append(child) }
                        continue
                    }
                    let found = try folder.status(of: name)
                    try locked {
                        guard let found, accepts(found, of: folder[name], for: child) else {
                            isSame = false
                            return
                        }
                        // Without a ctime, only its bytes tell whether a file has changed.
                        if !traits.hasStableInodes, !traits.isLocal, child.fingerprint != nil { isSame = false }
                        try visit(child, folder[name])
                    }
                }
                left -= known.count
                return isSame
            }
            if isSame != true { differing.insert(path) }
        }
        return differing
    }

    /// Whether `folder` has just the `known` names, and no other folder has taken the place of one in it.
    private func lists(_ known: [FileName: IndexEntry], in folder: Descriptor, where isFollowed: (FileName) -> Bool)
        throws -> Bool
    {
        let listing = try folder.listInAnyOrder().filter { isFollowed($0.name) }
        return locked {
            listing.count == known.keys.count(where: isFollowed)
                && listing.allSatisfy { item in
                    guard let entry = known[item.name], entry.kind == item.kind else { return false }
                    return item.kind != .folder || (entry.status?.inode ?? entry.listedInode) == item.inode
                }
        }
    }

    /// The folders that a refresh has to look at, of `folders` or of all.
    func differingFolders(among folders: Set<PackagePath>?, progress: PackageProgress, wait: () -> Void) throws -> Set<
        PackagePath
    > {
        let entries = (folders ?? [.root]).compactMap(entry(at:)).filter { $0.kind == .folder }
        return try survey(entries, isDeep: folders == nil, progress: progress, wait: wait)
    }

    /// Lets this save delete hard links to any of the package's files.
    func expectOwnCtimeChangesEverywhere(progress: PackageProgress) throws {
        guard use != .lasting else {
            try survey([top], progress: progress) { entry, _ in expectOwnCtimeChange(of: entry) }
            return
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
