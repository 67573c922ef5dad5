/// Builds nodes in a stage, with all that is below them.
///
/// Folders wait in a queue and are opened by their names, so that few descriptors are open at any depth.
final class TreeStager {
    let transaction: Transaction
    var writer: ItemWriter
    let stage: Stage
    /// Set for a save of a package that is there.
    private let live: LiveItems?
    private(set) var fileCount: Int = 0
    /// Folders that still lack their time and their last permissions, each before those in it.
    private var unfinished: [(path: PackagePath, names: [FileName], permissions: UInt16?, modified: Timestamp?)] = []
    private(set) var staged: [StagedItem] = []
    /// The permissions that folders at the top of a slot are to get once they are in the package. One that its owner
    /// cannot write could not be renamed there.
    private(set) var latePermissions: [PackagePath: UInt16] = [:]

    /// Holds `nodes`, which are all that will be staged, against the limits, and tells the progress of them.
    init(
        for nodes: [(path: PackagePath, node: PackageNode)], in transaction: Transaction, isIndexed: Bool,
        live: LiveItems? = nil
    ) throws {
        let (stage, syncs) = try transaction.staging()
        writer = ItemWriter(
            package: transaction.site.path, syncs: syncs, attributes: transaction.attributes,
            progress: transaction.progress, isIndexed: isIndexed)
        self.transaction = transaction
        self.stage = stage
        self.live = live
        var unpacked = UnpackedSize()
        for (path, node) in nodes {
            try node.walk(at: path, inPassing: !writer.isIndexed) { path, item in
                guard live?.arrivesByRename(path) != true else { return false }
                try unpacked.add(item.content)
                if let content = item.content { writer.progress.expect(try content.size()) }
                fileCount += item.kind == .file ? 1 : 0
                return true
            }
        }
    }

    /// Builds `node`, which is for `path` in the package, at the end of `names` in the stage.
    ///
    /// `putOff` is offered each item below it that is no folder, with its folder's path and names. It returns true for
    /// one that the caller will write before `finish`.
    func build(
        _ node: PackageNode, for path: PackagePath, at names: [FileName],
        putOff: (Listing.Item, PackagePath, [FileName]) throws -> Bool = { _, _, _ in false }
    ) throws {
        var pending = [(node: node, path: path, names: names)]
        while let (node, path, names) = pending.popLast() {
            try path.checkDepth()
            try writer.making(path) {
                guard let listing = try node.listing(inPassing: !writer.isIndexed) else {
                    if node.kind != .special { transaction.stagedFileCounts[Array(names.dropLast())]? += 1 }
                    return try place(node, for: path, at: stage.folder.address(of: names))
                }
                let folder = try makeFolder(for: path, at: names, like: writer.desired(of: node))
                if writer.isIndexed { staged.append(StagedItem(path: path, node: node, status: try folder.status())) }
                var count = 0
                defer { transaction.stagedFileCounts[names] = count }
                for (name, child) in listing.items {
                    let inner = path.appending(name)
                    if live?.arrivesByRename(inner) == true { continue }
                    count += child.kind == .file || child.kind == .symlink ? 1 : 0
                    if child.kind == .folder {
                        pending.append((child, inner, names + [name]))
                    } else if try !putOff((name, child), path, names) {
                        try writer.making(inner) { try place(child, for: inner, at: folder[name]) }
                    }
                }
            }
        }
    }

    @discardableResult
    func makeFolder(for path: PackagePath, at names: [FileName], like desired: ItemWriter.Desired) throws -> Descriptor
    {
        var (folder, last) = try writer.makeFolder(for: path, at: stage.folder.address(of: names), like: desired)
        if names.count == 1, let wanted = last, wanted & 0o700 != 0o700 {
            last = wanted | 0o700
            // A package is made to be edited.
            if !path.isRoot { latePermissions[path] = wanted }
        }
        unfinished.append((path, names, last, desired.attributes.modified))
        return folder
    }

    /// Completes all that was built, and hands it over to be synced.
    func finish() throws {
        for (path, names, permissions, modified) in unfinished.reversed() {
            try writer.making(path) {
                let folder = try stage.folder.openFolder(at: names)
                if let modified { try unless(\.isRefusal) { try folder.setModified(modified) } }
                if let permissions { try unless(\.isRefusal) { try folder.setPermissions(permissions) } }
                try writer.syncs.add(folder)
            }
        }
    }

    private func place(_ node: PackageNode, for path: PackagePath, at address: ItemAddress) throws {
        if try live?.link(node, for: path, at: address) == true {
            return try writer.progress.advance(node.content?.size() ?? 0)
        }
        try live?.requireNoDatabaseInUse(node)
        var desired = try writer.desired(of: node)
        try live?.inheritAttributes(for: node, at: path, into: &desired)
        guard let item = try writer.write(node, for: path, at: address, like: desired) else { return }
        staged.append(item)
        transaction.stagedFingerprints[path] = item.fingerprint
    }
}
