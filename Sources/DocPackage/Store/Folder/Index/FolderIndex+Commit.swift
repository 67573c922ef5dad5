/// An item that a save removes, replaces or moves.
struct LeavingItem {
    let path: PackagePath
    let node: PackageNode
    let entry: IndexEntry
}

/// An item that was written into a stage for a node.
struct StagedItem {
    let path: PackagePath
    let node: PackageNode
    let status: FileStatus
    var fingerprint: Fingerprint?
    var attributeHash: Int?
}

/// What a commit changes in the index.
struct IndexUpdate {
    /// Each folder before the items in it.
    var dropped: [LeavingItem] = []
    var staged: [StagedItem] = []
    var moved: [(item: LeavingItem, to: PackagePath)] = []
    /// The files that were staged as another name of one that the index knows.
    var linked: [(entry: IndexEntry, to: PackagePath)] = []
    /// The folders that a swap has made again.
    var renewed: [(path: PackagePath, status: FileStatus)] = []
}

/// How the index, and the contents that read through it, take part in a commit.
extension FolderIndex {
    /// Whether an item that is about to leave is the version that was opened, and a folder holds nothing new.
    func isUnchanged(_ item: LeavingItem, listingFolders: Bool, progress: PackageProgress) throws -> Bool {
        let entry = item.entry
        return try unless([.changedOnDisk]) {
            if locked({ entry.fingerprint != nil }) {
                _ = try openFile(entry, distrustingYouth: true, progress: progress)
                return true
            }
            let target = try item.node.symlinkTarget()
            return try reach(entry) { live in
                guard let found = try live.status(), found.kind == entry.kind else { return false }
                if found.kind == .folder {
                    guard listingFolders else { return true }
                    let folder = try live.openFolder()
                    let names = Set(try folder.listInAnyOrder().map(\.name))
                    return try names.symmetricDifference((entry.children ?? [:]).keys).allSatisfy {
                        try folder[$0].isClutter(at: item.path.appending($0))
                    }
                }
                if accepts(found, of: live, for: entry) { return true }
                guard let target, try live.folder.readSymlink(live.name) == target else { return false }
                entry.pin(found)
                return true
            }
        } ?? false
    }

    func recorded(_ entry: IndexEntry) throws -> RecordedItem {
        RecordedItem(.dropped, try status(of: entry), fingerprint: locked { entry.fingerprint })
    }

    /// Gives an unchanged item another name. Returns false where that is refused, and unless `mayHaveOtherNames`,
    /// where it has one already, through which it could still be written.
    func link(_ entry: IndexEntry, to address: ItemAddress, mayHaveOtherNames: Bool) throws -> Bool {
        try locked {
            let source = try locate(entry)
            guard let found = try source.status(), mayHaveOtherNames || found.links == 1,
                accepts(found, of: source, for: entry)
            else { return false }
            expectOwnCtimeChange(of: entry)
            return try unless(\.isRefusal) { try source.link(to: address) } != nil
        }
    }

    /// Readies the index for a swap that links `files` of the live `folder` at `path` into a new one.
    func expectLinks(to files: [(name: FileName, status: FileStatus)], in folder: Descriptor, at path: PackagePath)
        throws
    {
        try locked {
            // The old folder is about to go, so this is the last chance to learn which version of its items was opened.
            let entry = find(path)
            let children = use == .lasting ? try entry.flatMap { try load($0, from: folder) } : entry?.children
            for (name, status) in files {
                // A file that another program has written must go on looking changed, under each of its names.
                let known = children?[name]
                guard known.map({ accepts(status, of: folder[name], for: $0) }) ?? top.window.covers(status.changed)
                else { continue }
                if let known { expectOwnCtimeChange(of: known) }
                expectOwnCtimeChange(ofOtherNamesOf: status)
            }
        }
    }

    /// Runs the renames of a commit, and makes the index say where everything is afterwards.
    func apply(_ update: IndexUpdate, lock: PackageLock? = nil, renaming: () throws -> RetiredItems?) throws {
        let written: [(FileContent, IndexEntry)] = try locked {
            for item in update.dropped + update.moved.map(\.item) { expectOwnCtimeChange(of: item.entry) }
            let retired = try renaming()
            if let lock { setRoot(lock.item, at: lock.path) }
            guard use == .lasting else { return [] }
            for (path, status) in update.renewed where find(path)?.children != nil { find(path)?.pin(status) }
            for item in (update.dropped + update.moved.map(\.item)).reversed() {
                if let name = item.path.name { find(item.path.parent)?.setChild(nil, named: name) }
                item.entry.leave(item.path, for: .gone)
                if item.entry.kind == .file, let retired, let names = retired.names(of: item.path) {
                    item.entry.place = .retired(retired.stage, names)
                    retiredFiles.append(IndexEntry.Weak(entry: item.entry))
                }
            }
            let written = update.staged.compactMap(enter)
            for (entry, path) in update.linked + update.moved.map({ ($0.entry, $1) }) { adopt(entry, at: path) }
            return written
        }
        // Contents that were streamed from elsewhere are read from the files that now hold them.
        for (content, entry) in written where content.inMemory == nil {
            let file = DiskFile(index: self, entry: entry)
            content.rebind { [file] + $0.filter { $0 is ZipMember || $0.isLive } }
        }
        // A file that has a live copy in the package need not be kept.
        for content in update.dropped.compactMap(\.node.content) where use == .lasting {
            content.rebind { sources in
                let own = sources.compactMap { $0 as? DiskFile }.filter { $0.index === self }
                guard own.contains(where: \.isLive) else { return sources }
                return sources.filter { source in !own.contains { $0 === source && !$0.isLive } }
            }
        }
    }

    /// Returns the content that was written, where the item is a file.
    private func enter(_ item: StagedItem) -> (FileContent, IndexEntry)? {
        let entry = item.path.isRoot ? top : IndexEntry(kind: item.status.kind, window: ownWindow)
        entry.pin(item.status, attributeHash: item.attributeHash)
        entry.fingerprint = item.fingerprint
        entry.takeChildren(leavingCapacity: entry.kind == .folder ? 0 : nil)
        expectOwnCtimeChange(of: entry)
        adopt(entry, at: item.path)
        return item.node.content.map { ($0, entry) }
    }

    private func adopt(_ entry: IndexEntry, at path: PackagePath) {
        if let name = path.name { find(path.parent)?.adopt(entry, as: name) }
    }
}
