/// The bytes of a file on disk, in the version that was opened.
final class DiskFile: ContentSource {
    let index: FolderIndex
    let entry: IndexEntry

    init(index: FolderIndex, entry: IndexEntry) {
        self.index = index
        self.entry = entry
    }

    var isLive: Bool { index.isPackage && index.locked { entry.path != nil } }

    /// Whether a save has retired the file, and it is kept for snapshots.
    var isSheltered: Bool { index.locked { entry.isSheltered } }

    func size() throws -> Int64 { try index.status(of: entry).size }

    func open() throws -> any ContentCursor { try index.withAccess(to: entry) { try Cursor(self) } }

    func fill(_ buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        try index.withAccess(to: entry) { try index.readUntouched(entry, into: buffer) ?? Cursor(self).fill(buffer) }
    }

    func holdAccess() throws -> AccessHold? { try index.holdAccess(for: entry) }

    private var displayPath: SystemPath { index.displayPath(of: entry) }

    /// The folder that is now at the place of the file's. Another program's save of several files replaces it.
    private var folder: FileStatus? { index.presentFolder(of: entry) }

    /// Checks the status after every read, so that no byte of a later version is handed out.
    private final class Cursor: ContentCursor {
        let source: DiskFile
        let file: Descriptor
        let opened: FileStatus
        let folder: FileStatus?
        let attributeHash: Int?
        var offset: Int64 = 0
        /// Of all the bytes so far, or nil once some were passed over.
        var fingerprint: Fingerprint.Builder?
        /// It stands in for the fingerprint where no save will follow, since that would take half the time of an export.
        var sum: UInt32?
        /// Another program changed its links or its extended attributes meanwhile, which could hide a write that kept the mtime.
        var isInDoubt: Bool = false

        init(_ source: DiskFile) throws {
            self.source = source
            let opening = try source.index.openFile(source.entry)
            (file, opened) = opening
            let isOnlyRead = source.index.locked {
                source.index.use == .reading && source.index.traits.hasStableInodes && source.entry.fingerprint == nil
            }
            (fingerprint, sum) = isOnlyRead ? (nil, 0) : (Fingerprint.Builder(), nil)
            folder = opened.size > Limits.chunk ? source.folder : nil
            attributeHash =
                source.index.locked { source.entry.attributeHash } ?? (try? opening.file.extendedAttributes().hashValue)
        }

        func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
            let part = UnsafeMutableRawBufferPointer(rebasing: buffer.prefix(Int(opened.size - offset)))
            if part.isEmpty { return 0 }
            let hold = try source.holdAccess()
            defer { hold?.release() }
            return try attempt("read it", source.displayPath) {
                guard try file.read(into: part, at: offset) == part.count else { throw changed }
                fingerprint?.add(UnsafeRawBufferPointer(part))
                sum = sum.map { checksum(UnsafeRawBufferPointer(part), after: $0) }
                offset += Int64(part.count)
                try check()
                if offset == opened.size, let fingerprint { try finish(fingerprint.value) }
                if offset == opened.size, isInDoubt, let sum { try confirm(sum) }
                return part.count
            }
        }

        func skip(_ count: Int64) {
            guard count > 0 else { return }
            offset += min(count, opened.size - offset)
            (fingerprint, sum) = (nil, nil)
        }

        func clone(into destination: Descriptor) throws -> Int64 {
            let hold = try source.holdAccess()
            defer { hold?.release() }
            guard offset == 0, opened.size > 0, try destination.clone(file) else { return 0 }
            skip(opened.size)
            try check()
            return opened.size
        }

        func map() throws -> Data? {
            try source.index.withAccess(to: source.entry) {
                try attempt("map it", source.displayPath) { try file.map(count: Int(opened.size)) }
            }
        }

        private var changed: PackageError { .changedOnDisk(source.displayPath) }

        private func check() throws {
            let now = try file.status()
            guard now.size == opened.size, now.modified == opened.modified else { throw changed }
            if now.changed == opened.changed || isInDoubt || opened.isDataless { return }
            if source.index.locked({ source.index.isOwnChange(now.changed, of: source.entry) }) { return }
            isInDoubt =
                now.links != opened.links || folder.map { source.folder?.isSameItem(as: $0) } == false
                || (try? file.extendedAttributes().hashValue) != attributeHash
            guard isInDoubt, fingerprint != nil || sum != nil else { throw changed }
        }

        private func confirm(_ sum: UInt32) throws {
            var found: UInt32 = 0
            try file.forEachChunk { found = checksum($0, after: found) }
            guard found == sum else { throw changed }
        }

        private func finish(_ fingerprint: Fingerprint) throws {
            if isInDoubt, try Fingerprint.of(file) != fingerprint { throw changed }
            let known = source.index.locked {
                source.entry.fingerprint = source.entry.fingerprint ?? fingerprint
                return source.entry.fingerprint
            }
            guard known == fingerprint else { throw changed }
        }
    }
}

extension FileContent {
    /// The files on disk that hold these bytes.
    var diskFiles: [DiskFile] { sources.compactMap { $0 as? DiskFile } }
}
