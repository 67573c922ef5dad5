/// The large files of one step. A file that starts as its last kept version does shares those bytes with it, and the
/// rest is copied. Any other is the very file that leaves the package, by a hard link, unless a program could still
/// write to that. Then it is a clone or a copy.
final class StepFiles {
    let folder: Descriptor
    private(set) var shared: SharedFiles
    /// The bytes of all the files in the folder.
    private(set) var size: Int64 = 0
    private let history: HistoryFolder
    private let serial: Int64
    private let progress: PackageProgress
    private var count: Int64 = 0
    private var linked: [(name: FileName, status: FileStatus)] = []

    init(ofStep serial: Int64, in history: HistoryFolder, sharing shared: SharedFiles, progress: PackageProgress) throws
    {
        try history.folder.makeFolder(StoredStep.folderName(serial), permissions: 0o700)
        folder = try history.folder.openFolder(StoredStep.folderName(serial))
        (self.history, self.serial, self.shared, self.progress) = (history, serial, shared, progress)
    }

    /// Keeps the file that `form` has at `path`. `spend` is asked before any bytes are copied, and may refuse.
    ///
    /// Only a file that `isRewritten` is compared with its last version, so that a removal reads nothing.
    func keep(
        _ content: FileContent, of node: PackageNode, at path: PackagePath, in form: any PackageForm, isRewritten: Bool,
        spend: (Int64) throws -> Void
    ) throws -> [StepPiece] {
        let isShareable = try isRewritten && content.size() >= SharedFiles.smallestSize
        var reused: [StepPiece]?
        if let source = content.sources.first as? HistorySource {
            // This refuses a damaged file.
            _ = try source.open()
            reused = try share(source.item.pieces, of: source, for: content, spend: spend)
        } else if isShareable, let last = shared.lastVersion(at: path) {
            let item = StepItem(path: path, kind: .file, size: last.pieces.length, place: .pieces(last.pieces))
            let source = HistorySource(item, ofStep: last.serial, in: history)
            reused = try share(reusablePieces(of: source, for: content), of: source, for: content, spend: spend)
        }
        let (pieces, isSafe) =
            try reused.map { ($0, true) } ?? keepWhole(content, of: node, at: path, in: form, spend: spend)
        if isShareable, isSafe { shared.remember(SharedFiles.Version(path: path, serial: serial, pieces: pieces)) }
        size += pieces.reduce(0) { $0 + $1.size }
        return pieces
    }

    /// Returns one piece, which is not safe where a program may yet write to it.
    private func keepWhole(
        _ content: FileContent, of node: PackageNode, at path: PackagePath, in form: any PackageForm,
        spend: (Int64) throws -> Void
    ) throws -> (pieces: [StepPiece], isSafe: Bool) {
        let name = nextName()
        let link = { [folder] in try (form as? FolderForm)?.link(node, at: path, to: folder[name]) ?? false }
        let isInPackage = form is FolderForm && !(content.sources.first is HistorySource)
        if try isInPackage && hasWriter(content, at: path, in: form.path) == false && link() {
            linked.append((name, try status(of: name)))
        } else {
            do {
                try copy(content, as: name, spend: spend)
            } catch let error as PackageError where error.code == .limitExceeded {
                // A file that may yet be written to is better than no step.
                try folder.unlink(name)
                guard try link() else { throw error }
                return ([try lastPiece(length: content.size())], false)
            }
        }
        return ([try lastPiece(length: content.size())], true)
    }

    private func nextName() -> FileName {
        count += 1
        return "\(count)"
    }

    private func status(of name: FileName) throws -> FileStatus {
        guard let status = try folder.status(of: name) else { throw SystemError.missing }
        return status
    }

    private func lastPiece(length: Int64) throws -> StepPiece {
        StepPiece(number: count, modified: try status(of: "\(count)").modified, size: length, length: length)
    }

    // MARK: Sharing

    /// The pieces of `source` with which `content` starts, as their bytes show. One that cannot be read has none:
    /// it stays the last version until a step is recorded, and so must not fail that step.
    private func reusablePieces(of source: HistorySource, for content: FileContent) throws -> [StepPiece] {
        let (pieces, size) = (source.item.pieces, try content.size())
        guard !pieces.reused(for: size, common: size).isEmpty else { return [] }
        do {
            guard try !source.hasWriter() else { return [] }
            return pieces.reused(for: size, common: try source.open().commonLength(with: content.open(), progress))
        } catch {
            try progress.checkCancellation()
            return []
        }
    }

    /// Links `start`, the pieces with which `content` starts, and copies the rest. Returns nil where that fails, since
    /// a link to the whole file needs neither space nor a reading of it.
    private func share(
        _ start: [StepPiece], of source: HistorySource, for content: FileContent, spend: (Int64) throws -> Void
    )
        throws -> [StepPiece]?
    {
        guard !start.isEmpty else { return nil }
        let first = count + 1
        var pieces: [StepPiece] = []
        do {
            let other = try source.history.folder.openFolder(StoredStep.folderName(source.serial))
            for var piece in start {
                try other.link(piece.name, to: folder, as: nextName())
                piece.number = count
                pieces.append(piece)
            }
            if case let rest = try content.size() - start.length, rest > 0 {
                try copy(content, from: start.length, as: nextName(), spend: spend)
                pieces.append(try lastPiece(length: rest))
            }
        } catch {
            try progress.checkCancellation()
            for number in first..<count + 1 { try folder.deleteTree("\(number)") }
            return nil
        }
        // A tree can hold a file of another package's history.
        let holders = source.history.path == history.path ? [source.serial, serial] : [serial]
        for piece in pieces.prefix(start.count) { shared.note(try status(of: piece.name), isIn: holders) }
        return pieces
    }

    // MARK: Writers and copies

    private func hasWriter(_ content: FileContent, at path: PackagePath, in package: SystemPath) throws -> Bool? {
        // A file that may not be read cannot be copied, so it counts as one without a writer.
        let ask = { (file: ItemAddress) -> Bool? in
            try unless(\.isOutOfReach) { try file.openFile().hasWriter() } ?? false
        }
        guard let file = content.diskFiles.first(where: \.isLive) else {
            let folder = try unless(\.isOutOfReach) {
                try package.openForSearch().openFolder(at: path.parent.components)
            }
            return try folder.flatMap { try ask($0[path.name ?? "."]) }
        }
        return try file.index.reach(file.entry) { .some(try ask($0)) }
    }

    private func copy(_ content: FileContent, from start: Int64 = 0, as name: FileName, spend: (Int64) throws -> Void)
        throws
    {
        let (copy, cursor) = (try folder.createFile(name, permissions: 0o600), try content.open())
        try cursor.skip(start)
        let left = try content.size() - (start == 0 ? cursor.clone(into: copy) : start)
        try spend(left)
        progress.expect(left)
        try cursor.forEachChunk { chunk in
            try copy.write(chunk)
            try progress.advance(Int64(chunk.count))
        }
        try copy.sync()
    }

    /// Replaces with a copy each linked file that a program opened for writing while the save was under way. After the
    /// commit the package has no name for it, so no other writer can come.
    func separateFromWriters() throws {
        for (name, kept) in linked {
            guard let file = try unless(\.isDenied, { try folder.openFile(name) }), try file.hasWriter() == true,
                try file.status().stamp == kept.stamp
            else { continue }
            let fresh: FileName = "\(name).new"
            let copy = try folder.createFile(fresh, permissions: 0o600)
            if try !copy.clone(file) { try file.forEachChunk(limit: kept.size) { try copy.write($0) } }
            guard try file.status().stamp == kept.stamp else {
                try folder.unlink(fresh)
                continue
            }
            try copy.setModified(kept.modified)
            try copy.sync()
            try folder.rename(fresh, to: folder, replacing: name)
            try folder.sync()
        }
    }
}

extension ContentCursor {
    /// How many bytes the two have in common before the first difference.
    fileprivate func commonLength(with other: any ContentCursor, _ progress: PackageProgress) throws -> Int64 {
        try withChunk(for: .max) { left in
            try withChunk(for: .max) { right in
                var length: Int64 = 0
                while case let count = try min(fill(left), other.fill(right)), count > 0 {
                    try progress.checkCancellation()
                    guard
                        UnsafeRawBufferPointer(left)[..<count].hasSameBytes(as: UnsafeRawBufferPointer(right)[..<count])
                    else { return length + Int64((0..<count).first { left[$0] != right[$0] } ?? 0) }
                    length += Int64(count)
                }
                return length
            }
        }
    }
}
