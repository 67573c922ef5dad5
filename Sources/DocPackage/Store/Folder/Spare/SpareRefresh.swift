/// Makes a spare the twin of the live folder again, but for the paths that a save is about to change.
struct SpareRefresh {
    let spare: Spare
    let live: Spare.Live
    /// The live folder at the spare's `top`.
    let root: Descriptor
    /// Below the spare's `top`.
    let changing: Set<PackagePath>
    let progress: PackageProgress
    var attributes: AttributeWriter = AttributeWriter()

    /// Costs one `stat` for each live folder, and a listing of those that are not as they were last seen. With
    /// `onlyUnmarked`, it follows just those that the last saves have changed.
    mutating func run(onlyUnmarked: Bool = false) throws {
        let (clock, linked) = (Timestamp.fileClock, Inventory())
        try spare.record.inventory.forEachChangedFolder(
            of: .live, in: root, skipping: changing, onlyUnmarked: onlyUnmarked
        ) { path, known, status in
            try progress.checkCancellation()
            try follow(path, known: known, status: status, noting: linked)
            known.marks.live = status.asMark(readAfter: clock)
        }
        try spare.announce(linked)
    }

    /// Follows these folders alone.
    mutating func run(in folders: Set<PackagePath>) throws {
        let linked = Inventory()
        for path in folders.sorted() {
            guard let known = spare.record.inventory.folder(at: path),
                let status = try unless(\.isGone, { try root.openFolder(at: path.components).status() }),
                known.marks.live != status
            else { continue }
            try follow(path, known: known, status: status, noting: linked)
        }
        try spare.announce(linked)
    }

    /// Links the live items at paths where the spare has nothing. Files cost no listing.
    mutating func fill(_ paths: [PackagePath]) throws {
        let linked = Inventory()
        var hasFolders = false
        for path in paths {
            guard let name = path.name, let known = spare.record.inventory.folder(at: path.parent),
                known.files[name] == nil, known.folders[name] == nil,
                let source = try unless(\.isGone, { try root.openFolder(at: path.parent.components) }),
                let found = try source.status(of: name)
            else { continue }
            try add(found.kind, at: path, from: source, to: spare.folder(at: path.parent), known: known, noting: linked)
            known.marks = (nil, nil)
            hasFolders = hasFolders || found.kind == .folder
        }
        try spare.announce(linked)
        // With the right time, the next save finds nothing to change in these folders, and can mark them.
        for path in Set(paths.map(\.parent)).sorted() {
            try unless(\.isGone) {
                try spare.folder(at: path).setModified(root.openFolder(at: path.components).status().modified)
            }
        }
        if hasFolders { try run(onlyUnmarked: true) }
    }

    /// The entry of each folder that stays, and the status that it has once the spare is live.
    func renewedFolders() throws -> [(entry: IndexEntry, status: FileStatus)] {
        try live.index.locked {
            var renewed: [(entry: IndexEntry, status: FileStatus)] = []
            var pending = live.index.entry(at: spare.top).map { [(entry: $0, known: spare.record.inventory)] } ?? []
            while let (entry, known) = pending.popLast() {
                guard let children = entry.children else { continue }
                if let status = known.marks.spare {
                    renewed.append((entry, status))
                } else {
                    guard let path = entry.path?.relative(to: spare.top), !changing.contains(path) else { continue }
                    renewed.append((entry, try spare.folder(at: path).status()))
                }
                known.folders.forEachItem { name, child in
                    if let entry = children[name] { pending.append((entry, child)) }
                }
            }
            return renewed
        }
    }

    private mutating func follow(_ path: PackagePath, known: Inventory, status: FileStatus, noting linked: Inventory)
        throws
    {
        let (source, folder) = (try root.openFolder(at: path.components), try spare.folder(at: path))
        let place = spare.top.appending(path: path)
        let display = { [live] in live.path.appending(place.components) }
        try spare.stage.requireRetirable(source, status: status, path: display())
        // The live folder is about to retire, so this is the last chance to learn which of its items were opened.
        try live.index.locked { _ = try live.index.entry(at: place).map { try live.index.load($0, from: source) } }

        let differences = known.differences(from: try source.listInAnyOrder()).filter {
            !changing.contains(path.appending($0.name))
        }
        let outdated = differences.map(\.name).filter { known.files[$0] != nil || known.folders[$0] != nil }
        if !outdated.isEmpty { try spare.remove(outdated.map(path.appending), of: live) }
        for case (let name, let found?) in differences {
            try add(found.kind, at: path.appending(name), from: source, to: folder, known: known, noting: linked)
        }
        let (extended, present) = (try source.extendedAttributes(), try folder.extendedAttributes())
        if try !differences.isEmpty || Attributes(folder.status()) != Attributes(status) || present != extended {
            try attributes.match(folder, to: status, extended: extended, replacing: present, path: display())
            if !changing.contains(where: { $0.parent == path }) { try folder.setModified(status.modified) }
            spare.unsynced.insert(path)
            known.marks.spare = nil
        }
    }

    /// Gives the spare an empty folder, or a link to a file that is still there.
    private func add(
        _ kind: FileStatus.Kind, at path: PackagePath, from source: Descriptor, to folder: Descriptor, known: Inventory,
        noting linked: Inventory
    ) throws {
        guard let name = path.name else { return }
        spare.unsynced.insert(path.parent)
        guard kind != .folder else {
            try folder.makeFolder(name, permissions: 0o700)
            known.folders[name] = Inventory()
            linked.makeFolder(at: path)
            spare.unsynced.insert(path)
            return
        }
        guard let found = try source.status(of: name) else { return }
        live.excuse(found, at: spare.top.appending(path: path))
        guard try unless(\.isGone, { try source.link(name, to: folder, as: name) }) != nil,
            let item = try folder.status(of: name).map({ RecordedItem(.linked, $0) })
        else { return }
        known.files[name] = item
        linked.add(item, at: path)
    }
}
