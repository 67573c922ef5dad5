/// What a commit is about to do. It is on disk before the first rename, so that whoever finds the stage later can tell
/// how far the commit got, and what another program wrote. docs/formats.md gives the format.
struct StageRecord: Sendable {
    /// The name of the record's file says how far its commit has come.
    enum Phase: FileName, CaseIterable, Sendable {
        /// The commit was rolled back.
        case undone = "record.undone"
        /// The record is synced, so one that cannot be read is damaged.
        case synced = "record"
        /// It is not synced yet, so one that cannot be read was cut short before any rename.
        case draft = "record.draft"
    }

    static let currentVersion: Int = 2
    private static let header: String = "docpkg-stage"
    /// Version 1 had others. So they tell a record that damage has emptied from one of that version that was never written.
    private static let permissions: UInt16 = 0o700

    var version: Int = StageRecord.currentVersion
    var phase: Phase = .draft
    let package: FileName
    /// The package's root before the commit. Nil where there was none, and in version 1.
    let root: RecordedItem?
    /// The inode of the stage, by which a copy of it is told.
    let stageInode: UInt64
    let steps: [CommitStep]

    // MARK: Writing

    func write(to stage: Stage) throws -> Descriptor {
        var bytes: [UInt8] = []
        func add(_ fields: [UInt8]...) { for field in fields { bytes += field + [0] } }
        func text(_ text: String) -> [UInt8] { Array(text.utf8) }
        func add(_ tree: RecordedTree?) {
            guard let tree else { return add([]) }
            add(tree.top.field)
            for (path, files) in tree.folders.sorted(by: { $0.key < $1.key }) {
                add(text("/folder"), path.bytes)
                for (name, item) in files { add(item.field, name.bytes) }
            }
            add(text("/end"))
        }
        add(text(Self.header), text("\(Self.currentVersion)"), text("\(stageInode)"), package.bytes, root?.field ?? [])
        for step in steps {
            switch step {
            case .replace(let replacement):
                add(text("/replace"), replacement.path.bytes, text("\(replacement.slot.number)"))
                add(replacement.staged)
                add(replacement.old)
            case .move(let item, let from, let to): add(text("/move"), item.field, from.bytes, to.bytes)
            case .setPermissions(let path, let old, let new):
                add(text("/mode"), path.bytes, text("\(old)"), text("\(new)"))
            }
        }
        add(text(StableHash(bytes).hexadecimal))
        let file = try stage.folder.createFile(Phase.draft.rawValue, permissions: Self.permissions)
        try file.write(bytes)
        return file
    }

    mutating func enter(_ next: Phase, in stage: Stage) throws {
        try stage.folder.rename(phase.rawValue, to: stage.folder, replacing: next.rawValue)
        phase = next
    }

    // MARK: Reading

    /// The stage's record. Nil means that there is none or that it was never finished, so that no rename followed.
    /// Throws for one that is newer or damaged, whose stage must be left alone.
    static func read(from stage: Stage) throws -> StageRecord? {
        guard let phase = try Phase.allCases.first(where: { try stage.folder.status(of: $0.rawValue) != nil }) else {
            return nil
        }
        let file = try stage.folder.openFile(phase.rawValue)
        let bytes = try file.read(Int(try file.status().size), at: 0)
        var reader = RecordReader(bytes, of: stage)
        let version = reader.take(header) ? try? reader.number() as Int : nil
        if version ?? 0 > Self.currentVersion {
            throw PackageError(
                .newerVersion, at: stage.path.location, reason: "a newer DocPackage left this unfinished save",
                suggestion: "Open the package with that version")
        }
        if var record = try? version == 1 ? reader.firstVersion() : version == 2 ? reader.secondVersion() : nil {
            record.phase = phase
            return record
        }
        // Version 1 was written under its last name, and before its stage was armed. Its first `/end` completes it.
        let isUnfinishedFirstVersion =
            try !stage.isArmed && !stage.folder["old"].exists()
            && (version == 1 || (bytes.isEmpty && file.status().permissions != permissions)) && !reader.hasEndMark
        if phase == .draft || isUnfinishedFirstVersion { return nil }
        throw PackageError(
            .damaged, at: stage.path.location, reason: "the record of this unfinished save is damaged",
            suggestion:
                "The folder may hold old or new versions of the package's files. Take what you need from it, and delete it"
        )
    }
}

/// Decodes the fields of a record.
private struct RecordReader {
    private struct Malformed: Error {}

    private let bytes: [UInt8]
    private let stage: Stage
    private var fields: ArraySlice<ArraySlice<UInt8>>

    init(_ bytes: [UInt8], of stage: Stage) {
        self.bytes = bytes
        self.stage = stage
        fields = bytes.split(separator: 0, omittingEmptySubsequences: false).dropLast()
    }

    var hasEndMark: Bool { bytes.split(separator: 0).contains { $0.elementsEqual("/end".utf8) } }

    /// Passes the next field, if it is `word`.
    mutating func take(_ word: String) -> Bool {
        fields.first?.elementsEqual(word.utf8) == true && fields.popFirst() != nil
    }

    private mutating func next<Value>(_ decode: (ArraySlice<UInt8>) -> Value?) throws -> Value {
        guard let value = fields.popFirst().flatMap(decode) else { throw Malformed() }
        return value
    }

    mutating func number<Value: FixedWidthInteger>() throws -> Value {
        try next { Value(String(decoding: $0, as: UTF8.self)) }
    }

    private mutating func item() throws -> RecordedItem { try next(RecordedItem.init(field:)) }

    private mutating func path() throws -> PackagePath {
        let path = try next { PackagePath(bytes: $0) }
        try path.validate()
        return path
    }

    private mutating func name() throws -> FileName {
        guard case let path = try path(), let name = path.name, path.parent.isRoot else { throw Malformed() }
        return name
    }

    private mutating func tree() throws -> RecordedTree? {
        if take("") { return nil }
        var tree = RecordedTree(top: try item())
        try batch(into: &tree)
        return tree
    }

    /// Enters the items up to the next `/end`, or none of them.
    private mutating func batch(into tree: inout RecordedTree) throws {
        var folders: [(path: PackagePath, items: [(RecordedItem, FileName)])] = [(.root, [])]
        while !take("/end") {
            if take("/folder") {
                folders.append((try path(), []))
            } else {
                folders[folders.count - 1].items.append((try item(), try name()))
            }
        }
        for (path, items) in folders {
            tree.addFolder(at: path)
            for (item, name) in items {
                if stage.isSpare, item.role == .staged {
                    tree.alternatives[path, default: [:]][name] = item
                } else {
                    tree.folders[path]?[name] = item
                }
            }
        }
    }

    mutating func secondVersion() throws -> StageRecord {
        guard let sum = fields.popLast(),
            sum.elementsEqual(StableHash(Array(bytes[..<sum.startIndex])).hexadecimal.utf8)
        else { throw Malformed() }
        let (stageInode, package, root): (UInt64, FileName, RecordedItem?) = (
            try number(), try name(), take("") ? nil : try item()
        )
        var steps: [CommitStep] = []
        while !fields.isEmpty {
            if take("/replace") {
                let (path, slot) = (try path(), Slot(folder: stage.folder, number: try number()))
                steps.append(.replace(Replacement(path: path, slot: slot, staged: try tree(), old: try tree())))
            } else if take("/move") {
                steps.append(.move(try item(), from: try path(), to: try path()))
            } else if take("/mode") {
                steps.append(.setPermissions(ofFolder: try path(), from: try number(), to: try number()))
            } else {
                throw Malformed()
            }
        }
        return StageRecord(package: package, root: root, stageInode: stageInode, steps: steps)
    }

    /// Version 1 has one replacement, and knows only the inode of its staged item.
    mutating func firstVersion() throws -> StageRecord {
        let (stageInode, stagedInode): (UInt64, UInt64?) = (try number(), take("") ? nil : try number())
        guard case let target = try path(), let package = target.components.first, var old = try tree() else {
            throw Malformed()
        }
        // A spare's record has more batches. One that is not whole was never synced, so nothing that it names is there.
        while (try? batch(into: &old)) != nil {}
        let never = Timestamp(seconds: 0)
        let staged = stagedInode.map { FileStamp(kind: old.top.stamp.kind, inode: $0, size: -1, modified: never) }
        let replacement = Replacement(
            path: PackagePath(components: target.components.dropFirst()), slot: Slot(folder: stage.folder, number: 0),
            staged: staged.map { RecordedTree(top: RecordedItem(role: .staged, stamp: $0, born: never)) }, old: old)
        return StageRecord(
            version: 1, package: package, root: nil, stageInode: stageInode, steps: [.replace(replacement)])
    }
}

extension RecordedItem {
    fileprivate var field: [UInt8] {
        let times = "\(stamp.modified.seconds) \(stamp.modified.nanoseconds) \(born.seconds) \(born.nanoseconds)"
        let bytes = fingerprint.map { " " + Data($0.bytes).base64EncodedString() } ?? ""
        return Array("\(role.rawValue) \(stamp.kind.rawValue) \(stamp.inode) 0 \(stamp.size) \(times)\(bytes)".utf8)
    }

    fileprivate init?(field: ArraySlice<UInt8>) {
        let words = String(decoding: field, as: UTF8.self).split(separator: " ")
        let time = { (index: Int) in
            Int64(words[index]).flatMap { seconds in
                Int32(words[index + 1]).map { Timestamp(seconds: seconds, nanoseconds: $0) }
            }
        }
        guard words.count >= 9, let role = UInt8(words[0]).flatMap(Role.init),
            let kind = UInt8(words[1]).flatMap(FileStatus.Kind.init(rawValue:)), let inode = UInt64(words[2]),
            let size = Int64(words[4]), let modified = time(5), let born = time(7)
        else { return nil }
        self.init(
            role: role, stamp: FileStamp(kind: kind, inode: inode, size: size, modified: modified), born: born,
            fingerprint: words.dropFirst(9).first.flatMap { Data(base64Encoded: String($0)) }.flatMap {
                Fingerprint(stored: Array($0))
            })
    }
}
