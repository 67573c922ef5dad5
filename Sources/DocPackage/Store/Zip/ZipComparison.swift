/// Compares a version that a form knows with a zip on disk. It goes by sizes and checksums, so it needs no byte of a
/// version that another program has overwritten.
enum ZipComparison {
    /// Whether `live` still has what the change replaces, and a folder for what it adds.
    static func canApply(_ change: NodeChange, to live: PackageTree) throws -> Bool {
        guard try live.node(atExactly: change.path.parent)?.kind == .folder else { return false }
        guard let old = change.old, let found = try live.node(atExactly: change.path) else {
            return try change.old == nil && live.node(atExactly: change.path) == nil
        }
        guard old.kind == found.kind, try isSame(old, found) else { return false }
        return try old.kind != .folder || change.isOfFolderItself
            || changes(from: PackageTree(root: old), to: PackageTree(root: found)).isEmpty
    }

    /// What differs in `live`. Files that do not differ read from `live` afterwards.
    static func changes(from known: PackageTree, to live: PackageTree) throws -> [NodeChange] {
        try live.nodeChanges(from: known, isSame: isSame)
    }

    private static func isSame(_ known: PackageNode, _ live: PackageNode) throws -> Bool {
        do {
            if let content = known.content, let member = live.content?.zipMember {
                guard try holds(member, content) else { return false }
                bind(content, to: member)
            }
            if known.kind == .symlink { return try known.symlinkTarget() == live.symlinkTarget() }
            guard let mine = try known.permissions(), let theirs = try live.permissions() else { return true }
            return mine & 0o777 == theirs
        } catch PackageError.Code.changedOnDisk {
            return false
        }
    }

    private static func holds(_ member: ZipMember, _ content: FileContent) throws -> Bool {
        guard try content.size() == member.size() else { return false }
        let wanted = member.zip[member.index].checksum
        if let other = content.zipMember { return other.zip[other.index].checksum == wanted }
        var sum: UInt32 = 0
        try content.open().forEachChunk(size: member.size()) { sum = checksum($0, after: sum) }
        return sum == wanted
    }

    /// Lets the files below `node` read from `written`, which was made of them.
    static func bind(_ node: PackageNode, to written: PackageNode) throws {
        var pending = [(node, written)]
        while let (node, written) = pending.popLast() {
            if let content = node.content, let member = written.content?.zipMember { bind(content, to: member) }
            _ = try (node.symlinkTarget(), node.attributes())
            guard let items = try node.listing()?.items, let listing = try written.listing() else { continue }
            pending += items.compactMap { item in listing[item.name].map { (item.node, $0) } }
        }
    }

    private static func bind(_ content: FileContent, to member: ZipMember) {
        guard content.inMemory == nil else { return }
        content.rebind { [member] + $0.filter { ($0 as? DiskFile)?.isLive == true } }
    }
}
