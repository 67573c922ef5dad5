/// What a save is about to replace. It is on disk before the commit, so that whoever finds the stage later can tell
/// whether the commit happened, and what in the retired item another program wrote. docs/formats.md gives the format.
struct StageRecord: Sendable {
    static let version: Int = 1
    private static let header: [UInt8] = Array("docpkg-stage".utf8)
    private static let folderMark: [UInt8] = Array("/folder".utf8)
    private static let endMark: [UInt8] = Array("/end".utf8)

    /// The package's name, then the path in it of the item that the commit replaces.
    let target: PackagePath
    /// The inode of the stage, by which a copy of it is told.
    let stageInode: UInt64
    /// The inode of `new`, or nil for a removal.
    let stagedInode: UInt64?
    /// The target itself.
    let top: RecordedItem
    /// All that the target holds, where it is a folder.
    let inventory: Inventory

    var package: FileName { target.components.first ?? "." }
    /// The target's path in the package.
    var path: PackagePath { PackagePath(components: target.components.dropFirst()) }

    // MARK: Writing

    func write(to stage: Stage) throws -> Descriptor {
        let file = try stage.folder.createFile(Stage.record, permissions: 0o600)
        let numbers: [String] = ["\(Self.version)", "\(stageInode)", stagedInode.map(String.init) ?? ""]
        var start: [UInt8] = []
        for field in [Self.header] + numbers.map({ Array($0.utf8) }) + [target.bytes] { start += field + [0] }
        top.write(to: &start)
        try Self.append(inventory, to: file, after: start)
        return file
    }

    /// Writes one batch of items. A spare's record gains one whenever the spare gains items.
    static func append(_ inventory: Inventory, to file: Descriptor, after start: [UInt8] = []) throws {
        var bytes = start
        for (path, known) in inventory.allFolders {
            bytes += folderMark + [0] + path.bytes + [0]
            for (name, item) in known.files.items + known.staged.items {
                item.write(to: &bytes)
                bytes += name.bytes
                bytes.append(0)
            }
            guard bytes.count >= Limits.chunk else { continue }
            try file.write(bytes)
            bytes.removeAll(keepingCapacity: true)
        }
        try file.write(bytes + endMark + [0])
    }

    // MARK: Reading

    /// The stage's record. Nil means that there is none or that it was never finished, so that no commit followed.
    /// Throws for one that is newer or damaged, whose stage must be left alone.
    static func read(from stage: Stage) throws -> StageRecord? {
        guard let file = try unless(\.isGone, { try stage.folder.openFile(Stage.record) }) else { return nil }
        let bytes = try file.read(Int(try file.status().size), at: 0)
        var fields = bytes.split(separator: 0, omittingEmptySubsequences: false).dropLast()
        let start = fields.prefix(6).map(Array.init)
        let number = { (index: Int) in UInt64(String(decoding: start[index], as: UTF8.self)) }
        if start.count >= 2, start[0] == header, number(1) ?? 0 > version {
            throw PackageError(
                .newerVersion, at: stage.path.location, reason: "a newer DocPackage left this unfinished save",
                suggestion: "Open the package with that version")
        }
        guard fields.contains(where: { $0.elementsEqual(endMark) }) else { return nil }
        fields = fields.dropFirst(6)
        guard start.count == 6, start[0] == header, number(1) == UInt64(version), let stageInode = number(2),
            start[3].isEmpty || number(3) != nil, let target = path(start[4]), !target.isRoot,
            let top = RecordedItem(numbers: start[5][...]), let inventory = batch(from: &fields)
        else {
            throw PackageError(
                .damaged, at: stage.path.location, reason: "the record of this unfinished save is damaged",
                suggestion: "Take what you need from the folder, and delete it")
        }
        // A later batch that is not whole was never synced, so nothing that it names was put into the stage.
        while let more = batch(from: &fields) { inventory.merge(more) }
        return StageRecord(
            target: target, stageInode: stageInode, stagedInode: number(3), top: top, inventory: inventory)
    }

    private static func batch(from fields: inout ArraySlice<ArraySlice<UInt8>>) -> Inventory? {
        let inventory = Inventory()
        var folder = inventory
        while let first = fields.popFirst() {
            if first.elementsEqual(endMark) { return inventory }
            guard let path = fields.popFirst().flatMap(path) else { return nil }
            if first.elementsEqual(folderMark) {
                folder = inventory.makeFolder(at: path)
            } else if let item = RecordedItem(numbers: first), let name = path.name, path.components.count == 1 {
                folder.add(item, named: name)
            } else {
                return nil
            }
        }
        return nil
    }

    private static func path(_ bytes: some Collection<UInt8>) -> PackagePath? {
        let path = PackagePath(bytes: bytes)
        return (try? path.validate()).map { path }
    }
}

extension StageRecord {
    /// The record of a commit that puts the stage's `new`, or nothing, in place of `top` at `path` in `package`.
    init(
        of stage: Stage, package: FileName, path: PackagePath = .root, top: RecordedItem,
        inventory: Inventory = Inventory()
    ) throws {
        self.init(
            target: PackagePath(components: [package] + path.components), stageInode: try stage.folder.status().inode,
            stagedInode: try stage.folder.status(of: Stage.new)?.inode, top: top, inventory: inventory)
    }
}

extension RecordedItem {
    /// Adds the item's field. It spells the numbers itself, because a save writes one such field for each file.
    fileprivate func write(to bytes: inout [UInt8]) {
        func add(_ number: some FixedWidthInteger, then end: UInt8 = UInt8(ascii: " ")) {
            if number < 0 { bytes.append(UInt8(ascii: "-")) }
            var (rest, first) = (UInt64(number.magnitude), bytes.count)
            repeat {
                bytes.append(UInt8(ascii: "0") + UInt8(rest % 10))
                rest /= 10
            } while rest > 0
            for last in (first..<bytes.count).reversed() where first < last {
                bytes.swapAt(first, last)
                first += 1
            }
            bytes.append(end)
        }
        add(role.rawValue)
        add(stamp.kind.rawValue)
        add(stamp.inode)
        add(twin)
        add(stamp.size)
        add(stamp.modified.seconds)
        add(stamp.modified.nanoseconds)
        add(born.seconds)
        add(born.nanoseconds, then: 0)
    }

    fileprivate init?(numbers field: ArraySlice<UInt8>) {
        let numbers = String(decoding: field, as: UTF8.self).split(separator: " ")
        let time = { (index: Int) in
            Int64(numbers[index]).flatMap { seconds in
                Int32(numbers[index + 1]).map { Timestamp(seconds: seconds, nanoseconds: $0) }
            }
        }
        guard numbers.count == 9, let role = UInt8(numbers[0]).flatMap(Role.init),
            let kind = UInt8(numbers[1]).flatMap(FileStatus.Kind.init(rawValue:)), let inode = UInt64(numbers[2]),
            let twin = UInt64(numbers[3]), let size = Int64(numbers[4]), let modified = time(5), let born = time(7)
        else { return nil }
        self.init(
            role: role, stamp: FileStamp(kind: kind, inode: inode, size: size, modified: modified), born: born,
            twin: twin)
    }
}
