/// Stages a folder of the package again: what is on disk now, whoever put it there, with the save's changes on top.
extension Stager {
    struct Mirror {
        /// All that was taken over unchanged, for the record.
        let inventory: Inventory = Inventory()
        /// Each live folder as it was listed, and what was taken over from it.
        var folders: [(path: PackagePath, status: FileStatus, known: Inventory)] = []
        /// The files that have yet to be linked, and their number.
        var unlinked: (jobs: [Relinking.Job], files: Int) = ([], 0)
        /// From before the first folder was listed.
        var clock: Timestamp?
        /// The live items whose attributes staged ones were given, as they were then.
        var models: [(path: PackagePath, status: FileStatus, extended: ExtendedAttributes)] = []
        /// Entries whose item has a new inode once the stage is live.
        var renewed: [(entry: IndexEntry, status: FileStatus)] = []
        /// The changes that put a node into each folder.
        var arrivals: [PackagePath: [NodeChange]] = [:]
        /// The folders whose own listing the save changes.
        var touched: Set<PackagePath> = []

        init(changes: [NodeChange] = []) {
            for change in changes where !change.isOfFolderItself {
                touched.insert(change.path.parent)
                if change.new != nil { arrivals[change.path.parent, default: []].append(change) }
            }
        }
    }

    func mirrorFolder(_ path: PackagePath, in parent: Descriptor) throws {
        guard let live else { return }
        // Another program may remove a folder meanwhile. If the save changes something in it, its last check says so.
        guard let source = try unless(\.isGone, { try live.root.openFolder(at: path.components) }) else { return }
        let clock = mirror.clock ?? .fileClock
        mirror.clock = clock
        let status = try source.status()
        try stage.requireRetirable(source, status: status, path: display(path))

        var desired: Desired = (Attributes(status), try source.extendedAttributes())
        if let permissions = try live.changes[path]?.new?.permissions() {
            desired.attributes.permissions = permissions
        } else {
            mirror.models.append((path, status, desired.extended))
        }
        if mirror.touched.contains(path) { desired.attributes.modified = nil }
        let folder = try makeFolder(path, in: parent, like: desired, exact: nil)

        // The old folder is about to go, so this is the last chance to learn which version of its items was opened.
        // Where no snapshot outlives the save, only what is known already matters: a copy may be read from it.
        let (entry, children) = try live.index.locked {
            let entry = live.index.entry(at: path)
            return (
                entry, window == nil ? entry?.children : try entry.flatMap { try live.index.load($0, from: source) }
            )
        }
        if let entry, children != nil { mirror.renewed.append((entry, try folder.status())) }

        let known = mirror.inventory.makeFolder(at: path.relative(to: top))
        known.marks.spare = status.asMark(readAfter: clock)
        mirror.folders.append((path, status, known))
        var names: [FileName] = []
        let isTouched = mirror.touched.contains(path)
        for item in try source.list() {
            guard !isTouched || live.changes[path.appending(item.name)]?.isOfFolderItself != false else { continue }
            if item.kind == .folder {
                pending.append((path.appending(item.name), .mirror))
            } else {
                names.append(item.name)
            }
        }
        for change in mirror.arrivals[path] ?? [] {
            if let node = change.new { try place(node, at: change.path, in: folder) }
        }
        mirror.unlinked.jobs.append(Relinking.Job(path: path, names: names, entries: children, known: known))
        mirror.unlinked.files += names.count
        // The listings are still in the processor's cache, and few are in memory.
        if mirror.unlinked.files >= 16_384 { try linkUnchanged() }
    }

    /// Takes the unchanged files that have been listed over: by hard links, or by copies where those are refused.
    func linkUnchanged() throws {
        guard let live, case let jobs = mirror.unlinked.jobs.filter({ !$0.names.isEmpty }) else { return }
        mirror.unlinked = ([], 0)
        let relinking = Relinking(
            root: live.root, index: live.index, package: package, stage: stage, top: top, excuse: excuse,
            progress: progress)
        for file in try relinking.run(jobs) {
            _ = try making(file.path) {
                try unless(\.isGone) {
                    let (folder, name) = (try stagedFolder(file.path.parent), stagedName(file.path))
                    let source = try live.root.openFolder(at: file.path.parent.components)
                    try copyUnchanged(file.path, status: file.status, from: source, in: folder)
                    guard let copy = try folder.status(of: name) else { return }
                    var item = RecordedItem(.copied, file.status)
                    item.twin = copy.inode
                    file.known.files[name] = item
                    if let entry = file.entry { mirror.renewed.append((entry, copy)) }
                }
            }
        }
    }

    private func copyUnchanged(_ path: PackagePath, status: FileStatus, from source: Descriptor, in folder: Descriptor)
        throws
    {
        let name = stagedName(path)
        guard status.sharesMount(with: try source.status()) else { throw PackageError.mountPoint(display(path)) }
        switch status.kind {
        case .file:
            // A write during the copy changes the stamp, and then the retired file is carried over the copy.
            let original = try source.openFile(name)
            progress.expect(status.size)
            _ = try makeFile(path, in: folder, like: (Attributes(status), try original.extendedAttributes())) { file in
                guard try !file.clone(original) else { return try progress.advance(status.size) }
                _ = try copy(SpoolSource(original, range: 0..<status.size).open(), size: status.size, to: file)
            }
        case .symlink:
            try makeSymlink(path, in: folder, to: try source.readSymlink(name), like: Attributes(status))
        case .fifo:
            try folder.makeFIFO(name, permissions: status.permissions)
            try folder.setPermissions(of: name, to: status.permissions)
        case .folder, .other:
            throw PackageError(
                .unsupported, at: display(path).location,
                reason: "this socket or device cannot be linked into the new version",
                suggestion: "Remove it, or save as its owner")
        }
    }

    /// Brings the stage up to what other programs did while it was being built and synced, so that the commit does not
    /// undo that. What they added is carried over after the commit.
    func catchUp() throws {
        guard let live else { return }
        try dropRemovedItems(from: live)
        for (path, old, extended) in mirror.models {
            try unless(\.isOutOfReach) {
                let item = try live.root.openFolder(at: path.parent.components).openFile(path.name ?? ".")
                guard case let status = try item.status(), status.changed != old.changed, status.kind == old.kind else {
                    return
                }
                let present = try item.extendedAttributes()
                guard (status.permissions, status.owner) != (old.permissions, old.owner) || present != extended else {
                    return
                }
                let staged = try (path == top ? stage.folder : stagedFolder(path.parent)).openFile(stagedName(path))
                try attributes.match(
                    staged, to: status, extended: present, replacing: extended, staysOpen: path == top,
                    path: display(path))
                try staged.sync()
            }
        }
    }

    private func dropRemovedItems(from live: Live) throws {
        for (path, listed, known) in mirror.folders.reversed() {
            let source = try unless(\.isGone) { try live.root.openFolder(at: path.components) }
            guard try source?.status().changed != listed.changed else { continue }
            let folder = try stagedFolder(path)
            let present = Set(try source?.list().map(\.name) ?? [])
            for (name, item) in known.files.items where item.role != .dropped && !present.contains(name) {
                try folder.unlink(name)
            }
            try folder.sync()
            if source == nil, path != top {
                try unless(\.isOccupied) { try stagedFolder(path.parent).removeFolder(stagedName(path)) }
            }
        }
    }
}

extension Stage {
    /// Throws unless a live folder could be emptied once it is retired.
    func requireRetirable(_ live: Descriptor, status: FileStatus, path: @autoclosure () -> SystemPath) throws {
        guard status.sharesMount(with: try folder.status()) else { throw PackageError.mountPoint(path()) }
        guard try status.owner.user == FileOwner.currentUser || live.isWritable() else {
            throw PackageError(
                .permissionDenied, at: path().location,
                reason: "this save must replace the folder, which is another user's and read-only",
                suggestion: "Have its owner make it writable, or save each change on its own")
        }
    }
}

extension PackageError {
    static func mountPoint(_ place: some ErrorPlace) -> PackageError {
        PackageError(
            .unsupported, at: place.location, reason: "this is a mount point, which no save can replace in one step",
            suggestion: "Keep the package in a folder of one file system, with nothing mounted on it or in it")
    }
}
