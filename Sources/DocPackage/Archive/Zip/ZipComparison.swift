/// Compares a version that a form knows with a zip on disk. Sizes and CRC-32s can show that two files differ, and only
/// bytes or fingerprints that they do not. A file whose known bytes are lost, and were never read, differs.
enum ZipComparison {
    /// How much of a zip is read ahead of need, so that a small one can be compared after a rewrite in place.
    private static let readAhead: (bytes: Int64, files: Int) = (4 << 20, 1000)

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
    static func changes(from known: PackageTree, to live: PackageTree, progress: PackageProgress = PackageProgress())
        throws -> [NodeChange]
    {
        try live.nodeChanges(from: known) { try isSame($0, $1, progress: progress) }
    }

    private static func isSame(_ known: PackageNode, _ live: PackageNode, progress: PackageProgress = PackageProgress())
        throws -> Bool
    {
        do {
            if let content = known.content, let member = live.content?.zipMember {
                guard try holds(member, content, progress: progress) else { return false }
                bind(content, to: member)
            }
            if known.kind == .symlink { return try known.symlinkTarget() == live.symlinkTarget() }
            guard let mine = try known.permissions(), let theirs = try live.permissions() else { return true }
            return mine & 0o777 == theirs
        } catch PackageError.Code.changedOnDisk {
            return false
        }
    }

    private static func holds(_ member: ZipMember, _ content: FileContent, progress: PackageProgress) throws -> Bool {
        guard case let size = member.size(), try content.size() == size else { return false }
        if size == 0 { return true }
        let known = content.zipMember
        if let known {
            if known.zip === member.zip, known.index == member.index { return true }
            guard known.zip[known.index].checksum == member.zip[member.index].checksum else { return false }
            if try known.zip.version.isUndisturbed(), try known.isPacked(like: member, progress: progress) {
                return true
            }
        }
        do {
            return try known?.fingerprint ?? content.fingerprint(progress: progress)
                == member.fingerprint ?? FileContent(source: member).fingerprint(progress: progress)
        } catch PackageError.Code.damaged {
            return false
        }
    }

    // MARK: Keeping track

    /// Prepares a zip that stays open for later comparisons. What cannot be read now has no fingerprint then.
    static func remember(_ contents: ZipContents) throws {
        try contents.zip.version.startNoting()
        var left = readAhead
        try contents.top.walk(at: .root) { _, node in
            guard let member = node.content?.zipMember, left.files > 0, member.size() <= left.bytes else {
                return left.files > 0
            }
            left = (left.bytes - member.size(), left.files - 1)
            if member.fingerprint == nil { try? member.open().forEachChunk(size: member.size()) { _ in } }
            return true
        }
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

    /// Lets the files that were copied from `old` read from `written`. It reads none that `tree` had from `old`.
    static func bind(_ tree: PackageTree, copiedFrom old: ZipFile, to written: PackageTree) throws {
        _ = try written.nodeChanges(from: tree) { known, live in
            guard let content = known.content, content.inMemory == nil, let member = live.content?.zipMember else {
                return true
            }
            guard let source = content.zipMember, source.zip === old,
                old[source.index].name == member.zip[member.index].name
            else { return try isSame(known, live) }
            bind(content, to: member)
            return true
        }
    }

    private static func bind(_ content: FileContent, to member: ZipMember) {
        guard content.inMemory == nil else { return }
        if let known = content.zipMember?.fingerprint { member.zip.version.note(known, of: member.index) }
        content.rebind { [member] + $0.filter(\.isLive) }
    }
}

extension ZipMember {
    /// Whether both have the same packed bytes, which is quicker to tell than whether they unpack to the same.
    fileprivate func isPacked(like other: ZipMember, progress: PackageProgress) throws -> Bool {
        let (mine, theirs) = (zip[index], other.zip[other.index])
        guard mine.method == theirs.method, mine.packedSize == theirs.packedSize else { return false }
        if zip.file.status.isSameItem(as: other.zip.file.status),
            zip.extent(of: index) == other.zip.extent(of: other.index)
        {
            return true
        }
        do {
            return try RangeCursor(zip.file, zip.dataRange(of: index)).hasSameBytes(
                as: RangeCursor(other.zip.file, other.zip.dataRange(of: other.index)), size: mine.packedSize,
                progress: progress)
        } catch PackageError.Code.damaged {
            return false
        }
    }
}
