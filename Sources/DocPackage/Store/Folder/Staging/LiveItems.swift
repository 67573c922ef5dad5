/// What staging takes from the live package: the inodes of files that move, and the attributes of what is rewritten.
final class LiveItems {
    let lock: PackageLock
    let index: FolderIndex
    let plan: SavePlan
    var update: IndexUpdate
    private let transaction: Transaction
    private let changes: [PackagePath: NodeChange]
    private let renamedTo: Set<PackagePath>
    /// The files that the save drops, by the identity of their nodes.
    private let dropped: [ObjectIdentifier: LeavingItem]
    private var linked: Set<ObjectIdentifier> = []

    init(lock: PackageLock, index: FolderIndex, plan: SavePlan, update: IndexUpdate, for transaction: Transaction) {
        self.lock = lock
        self.index = index
        self.plan = plan
        self.update = update
        self.transaction = transaction
        changes = Dictionary(plan.changes.map { ($0.path, $0) }) { first, _ in first }
        renamedTo = Set(update.moved.map(\.to))
        let files = update.dropped.filter { $0.entry.kind != .folder }
        dropped = Dictionary(files.compactMap { item in item.node.identity.map { ($0, item) } }) { first, _ in first }
    }

    func openFolder(_ path: PackagePath) throws -> Descriptor { try lock.item.openFolder(at: path.components) }

    /// Whether a step of its own brings the item at `path`, so that nothing is staged for it.
    func arrivesByRename(_ path: PackagePath) -> Bool { renamedTo.contains(path) }

    /// Gives a moved or a restored file its own inode back, once. Any other file is copied, so that no two share one.
    func link(_ node: PackageNode, for path: PackagePath, at address: ItemAddress) throws -> Bool {
        let old = node.identity.flatMap { dropped[$0] }
        let kept = node.content?.diskFiles.first { $0.index === index && $0.isSheltered }
        guard let entry = old?.entry ?? kept?.entry, !linked.contains(ObjectIdentifier(entry)) else { return false }
        if !PackageNode.areIdentical(node, old?.node) {
            let permissions = try index.status(of: entry).permissions
            guard node.origin == nil || node.keepsDate, try node.permissions() ?? permissions == permissions else {
                return false
            }
        }
        // A kept file that has another name is in a history too, which a later write in place must not reach.
        guard try index.link(entry, to: address, mayHaveOtherNames: old != nil) else { return false }
        linked.insert(ObjectIdentifier(entry))
        update.linked.append((entry, path))
        return true
    }

    /// Throws `conflict` where `node` is to be copied from a database whose file alone is not the whole of it.
    func requireNoDatabaseInUse(_ node: PackageNode) throws {
        guard let source = node.content?.diskFiles.first(where: \.isLive), source.index.isPackage,
            FileUse.isDatabaseSize(try source.size())
        else { return }
        // What comes from another package brings along the sidecars that a crash left.
        let isInUse = try source.index.reach(source.entry) { file in
            try file.status().map { try file.folder.isDatabaseInUse(file.name, status: $0) } == true
                && (source.index === index || file.folder.uses(of: [(file.name, 0)]).first?.isLocked == true)
        }
        guard isInUse, let place = source.index.origin(of: source.entry)?.place else { return }
        throw PackageError(
            .conflict, at: place.location, reason: "this database is in use, so a copy of its file could lack rows",
            suggestion: "Close the program that uses it, or put it in by its full path, which copies it through SQLite")
    }

    /// A rewritten file takes the attributes that the live one has now, whoever set them.
    func inheritAttributes(for node: PackageNode, at path: PackagePath, into desired: inout ItemWriter.Desired) throws {
        guard node.kind == .file, let old = changes[path]?.old, old.kind == .file, old.origin === node.origin,
            case let file = try lock.item.address(of: path.components), let status = try file.status()
        else { return }
        let exact = node.chosenPermissions == old.chosenPermissions ? nil : node.chosenPermissions
        desired = ItemWriter.Desired(
            attributes: Attributes(
                permissions: exact ?? status.permissions, modified: desired.attributes.modified, owner: status.owner),
            extended: try file.extendedAttributes(), exactPermissions: exact)
        if exact == nil { transaction.inherited.append((path, status, desired.extended)) }
    }

    /// The same for a folder that a swap makes again.
    func attributes(ofFolder folder: Descriptor?, status: FileStatus, at path: PackagePath) throws -> ItemWriter.Desired
    {
        var desired = ItemWriter.Desired(
            attributes: Attributes(status), extended: try folder?.extendedAttributes() ?? [:])
        if let permissions = try changes[path]?.new?.permissions() {
            desired.attributes.permissions = permissions
        } else {
            transaction.inherited.append((path, status, desired.extended))
        }
        return desired
    }
}
