extension FolderIndex {
    /// Adopts what other programs changed, everywhere or directly in `paths`, into the index and into `tree`.
    /// A failure leaves both as they were.
    func refresh(_ tree: inout PackageTree, in paths: Set<PackagePath>?, lock: PackageLock) throws -> [NodeChange] {
        let (window, progress) = (TrustWindow(), lock.progress)
        var fresh: [PackagePath: IndexEntry?] = [:]
        var renewed: [(entry: IndexEntry, status: FileStatus)] = []
        defer { if !fresh.isEmpty { window.closeNow() } }
        try survey(isReplaced(top, by: lock.item.status()) ? nil : folders(at: paths), progress: progress) { item in
            if let entry = item.entry, let found = item.found, found.kind == entry.kind {
                if found.kind == .folder ? item.isAccepted : !item.isAccepted && isOnlyRelinked(entry, as: item) {
                    return renewed.append((entry, found))
                }
                if try hasSameBytes(entry, isAccepted: item.isAccepted, progress: progress) { return }
            }
            fresh.updateValue(try makeEntry(for: item, window: window, progress: progress), forKey: item.path)
        }
        let tops = fresh.filter { !$0.key.ancestors.contains(where: fresh.keys.contains) }.sorted { $0.key < $1.key }
        let changes = try tops.map { NodeChange(path: $0, old: try tree.node(atExactly: $0), new: $1.map(node)) }
        tree = try changes.reduce(into: tree) { try $0.set($1.new, atExactly: $1.path) }
        locked {
            for (entry, status) in renewed { entry.pin(status, attributeHash: entry.attributeHash) }
            for (path, entry) in tops {
                for (path, old) in find(path)?.subtree(at: path) ?? [] { old.leave(path, for: .gone) }
                if let name = path.name { find(path.parent)?.setChild(entry, named: name) }
            }
        }
        return changes
    }

    /// Another program's swap links every file into a new folder, which moves the ctime and nothing else.
    private func isOnlyRelinked(_ entry: IndexEntry, as item: SurveyedItem) -> Bool {
        locked {
            guard entry.fingerprint == nil, let known = entry.status, let found = item.found else { return false }
            // Our own hard links raise the link count, so an older count cannot be compared with this one.
            let isCountCurrent = !entry.wasChangedByOwner || !entry.window.covers(entry.seenAt)
            return (item.isInNewFolder || (isCountCurrent && found.links != known.links))
                && known.stamp.matches(found.stamp, on: traits)
        }
    }

    /// Known bytes decide, unless the status is the same and can be relied on.
    private func hasSameBytes(_ entry: IndexEntry, isAccepted: Bool, progress: PackageProgress) throws -> Bool {
        guard !isAccepted || !traits.hasStableInodes, locked({ entry.fingerprint != nil }) else { return isAccepted }
        return try unless([.changedOnDisk, .permissionDenied]) {
            try openFile(entry, distrustingYouth: true, progress: progress)
        } != nil
    }

    /// Returns nil for an item that is gone.
    private func makeEntry(for item: SurveyedItem, window: TrustWindow, progress: PackageProgress) throws -> IndexEntry?
    {
        guard let found = item.found else { return nil }
        let entry = IndexEntry(kind: found.kind, window: window)
        entry.pin(found, attributeHash: try? item.address.extendedAttributes().hashValue)
        // The entry can find its item from here, though its folder does not list it yet.
        locked { entry.place = .child(of: IndexEntry.Weak(entry: find(item.path.parent)), item.path.name ?? ".") }
        if found.kind == .folder { try survey([entry], isDeep: true, progress: progress) { _ in } }
        return entry
    }
}
