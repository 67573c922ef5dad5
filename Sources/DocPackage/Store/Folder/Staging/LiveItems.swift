/// What staging takes from the live package: the inodes of files that move, and the attributes of what is rewritten.
final class LiveItems {
    private let root: Descriptor
    private let index: FolderIndex
    private let changes: [PackagePath: NodeChange]
    private let renamedTo: Set<PackagePath>
    /// The files that the save drops, by the identity of their nodes.
    private let dropped: [ObjectIdentifier: LeavingItem]
    private var linked: Set<ObjectIdentifier> = []
    private(set) var inherited: InheritedAttributes = InheritedAttributes()

    init(root: Descriptor, index: FolderIndex, changes: [NodeChange], update: IndexUpdate) {
        self.root = root
        self.index = index
        self.changes = Dictionary(changes.map { ($0.path, $0) }) { first, _ in first }
        renamedTo = Set(update.moved.map(\.to))
        let files = update.dropped.filter { $0.entry.kind != .folder }
        dropped = Dictionary(files.compactMap { item in item.node.identity.map { ($0, item) } }) { first, _ in first }
    }

    /// Whether a step of its own brings the item at `path`, so that nothing is staged for it.
    func arrivesByRename(_ path: PackagePath) -> Bool { renamedTo.contains(path) }

    /// Gives a moved or a restored file its own inode back, once. Any other file is copied, so that no two share one.
    func link(_ node: PackageNode, as name: FileName, in folder: Descriptor) throws -> IndexEntry? {
        let old = node.identity.flatMap { dropped[$0] }
        let kept = node.content?.sources.lazy.compactMap { $0 as? DiskFile }.first {
            $0.index === self.index && $0.isSheltered
        }
        guard let entry = old?.entry ?? kept?.entry, !linked.contains(ObjectIdentifier(entry)) else { return nil }
        if !PackageNode.areIdentical(node, old?.node) {
            let permissions = try index.status(of: entry).permissions
            guard node.origin == nil || node.keepsDate, try node.permissions() ?? permissions == permissions else {
                return nil
            }
        }
        // A kept file that has another name is in a history too, which a later write in place must not reach.
        guard try index.link(entry, to: folder, as: name, mayHaveOtherNames: old != nil) else { return nil }
        linked.insert(ObjectIdentifier(entry))
        return entry
    }

    /// Throws `conflict` where `node` is to be copied from a database whose file alone is not the whole of it.
    func requireNoDatabaseInUse(_ node: PackageNode) throws {
        guard let source = node.content?.sources.lazy.compactMap({ $0 as? DiskFile }).first(where: \.isLive),
            source.index.isPackage, FileUse.isDatabaseSize(try source.size())
        else { return }
        // What comes from another package brings along the sidecars that a crash left.
        let isInUse = try source.index.reach(source.entry) { [index] folder, name in
            try folder.status(of: name).map { try folder.isDatabaseInUse(name, status: $0) } == true
                && (source.index === index || folder.uses(of: [(name, 0)]).first?.isLocked == true)
        }
        guard isInUse, let place = source.index.origin(of: source.entry)?.place else { return }
        throw PackageError(
            .conflict, at: place.location, reason: "this database is in use, so a copy of its file could lack rows",
            suggestion: "Close the program that uses it, or put it in by its full path, which copies it through SQLite")
    }

    /// A rewritten file takes the attributes that the live one has now, whoever set them.
    func inheritAttributes(for node: PackageNode, at path: PackagePath, into desired: inout ItemWriter.Desired) throws {
        guard node.kind == .file, let old = changes[path]?.old, old.kind == .file, old.origin === node.origin,
            let name = path.name, case let parent = try root.openFolder(at: path.parent.components),
            let status = try parent.status(of: name)
        else { return }
        let exact = node.chosenPermissions == old.chosenPermissions ? nil : node.chosenPermissions
        desired = ItemWriter.Desired(
            attributes: Attributes(
                permissions: exact ?? status.permissions, modified: desired.attributes.modified, owner: status.owner),
            extended: try parent.extendedAttributes(of: name), exactPermissions: exact)
        if exact == nil { inherited.items.append((path, status, desired.extended)) }
    }

    /// The same for a folder that a swap makes again.
    func attributes(ofFolder folder: Descriptor?, status: FileStatus, at path: PackagePath) throws -> ItemWriter.Desired
    {
        var desired = ItemWriter.Desired(
            attributes: Attributes(status), extended: try folder?.extendedAttributes() ?? [:])
        if let permissions = try changes[path]?.new?.permissions() {
            desired.attributes.permissions = permissions
        } else {
            inherited.items.append((path, status, desired.extended))
        }
        return desired
    }
}

/// The live items whose attributes staged ones were given, as they were then.
struct InheritedAttributes {
    var items: [(path: PackagePath, status: FileStatus, extended: ExtendedAttributes)] = []

    /// Gives the new items whatever another program set on the old ones during the save.
    func repeatChanges(in retired: RetiredItems, at site: PackageSite, with writer: AttributeWriter) throws {
        for (path, old, extended) in items {
            try unless(\.isOutOfReach) {
                guard let names = retired.names(of: path), let name = names.last,
                    case let parent = try retired.stage.folder.openFolder(at: names.dropLast()),
                    let status = try parent.status(of: name), status.kind == old.kind,
                    case let present = try parent.extendedAttributes(of: name),
                    (status.permissions, status.owner) != (old.permissions, old.owner) || present != extended,
                    let place = try site.place(of: path), place.status?.kind == old.kind
                else { return }
                let item = try place.folder.openFile(place.name)
                try writer.match(
                    item, to: status, extended: present, replacing: extended, at: site.path.appending(path).location)
                try item.sync()
            }
        }
    }
}
