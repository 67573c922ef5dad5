import Synchronization

extension FolderIndex {
    /// The lazy node of an entry. Each folder entry gets only one, so that a save, which loads the folders that it
    /// changes, loads them for every snapshot.
    func node(for entry: IndexEntry) -> PackageNode {
        let payload: PackageNode.Payload =
            switch entry.kind {
            case .file: .file(FileContent(source: DiskFile(index: self, entry: entry)))
            case .folder:
                .folder(Lazy(loading: { try self.listing(of: entry) }, mayForget: { self.mayForgetNodes(of: entry) }))
            case .symlink: .symlink(Lazy(loading: { try self.target(of: entry) }))
            case .fifo, .other: .special(isFIFO: entry.kind == .fifo)
            }
        return PackageNode(payload, origin: DiskAttributes(index: self, entry: entry))
    }

    private func listing(of entry: IndexEntry) throws -> Listing {
        Listing(sorted: try children(of: entry).sorted { $0.key < $1.key }.map { ($0.key, node(for: $0.value)) })
    }

    private func target(of entry: IndexEntry) throws -> [UInt8] {
        if let target = locked({ entry.target }) { return target }
        return try reach(entry) { item in
            let target = try unless(\.isUnsupported) { try item.folder.readSymlink(item.name) }
            guard try acceptedStatus(of: item, for: entry) != nil else { return nil }
            entry.target = target
            return target
        }
    }
}

/// The attributes of an item on disk, read on first use.
final class DiskAttributes: AttributeSource {
    private enum State {
        case attached(FolderIndex, IndexEntry)
        case detached(FixedAttributes)
    }

    private static let hashOfNone: Int = ExtendedAttributes().hashValue

    private let state: Mutex<State>

    init(index: FolderIndex, entry: IndexEntry) { state = Mutex(.attached(index, entry)) }

    /// Nil once the attributes are detached.
    var item: (index: FolderIndex, entry: IndexEntry)? {
        state.withLock { if case .attached(let index, let entry) = $0 { (index, entry) } else { nil } }
    }

    func attributes() throws -> Attributes {
        switch state.withLock({ $0 }) {
        case .detached(let fixed):
            return fixed.attributes()
        case .attached(let index, let entry):
            let status = try index.status(of: entry)
            if index.isPackage { return Attributes(status) }
            // A copy is the user's to edit, wherever it came from.
            let own: UInt16 = status.kind == .folder ? 0o700 : 0o600
            return Attributes(permissions: status.permissions & 0o777 | own)
        }
    }

    func extendedAttributes() throws -> ExtendedAttributes {
        switch state.withLock({ $0 }) {
        case .detached(let fixed):
            return fixed.extendedAttributes()
        case .attached(let index, let entry):
            guard index.isPackage, entry.kind == .file || entry.kind == .folder else { return [:] }
            if index.use == .reading, index.locked({ entry.attributeHash }) == Self.hashOfNone { return [:] }
            return try index.reach(entry) { try $0.extendedAttributes() }
        }
    }

    var isDataless: Bool {
        guard PlatformTraits.current.datalessFlags != 0, let (index, entry) = item else { return false }
        return (try? index.reach(entry) { try $0.status() })?.isDataless == true
    }

    func detach() throws {
        // Where the item is gone, a node that has other contents can do without its attributes.
        let fixed =
            try unless([.changedOnDisk]) { FixedAttributes(try attributes(), extended: try extendedAttributes()) }
            ?? FixedAttributes((try? attributes()) ?? Attributes())
        state.withLock { $0 = .detached(fixed) }
    }
}
