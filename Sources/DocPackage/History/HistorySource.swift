/// The bytes of a file in a history. They are checked as they are read.
final class HistorySource: ContentSource {
    private let history: HistoryFolder
    private let serial: Int64
    private let item: StepItem

    init(_ item: StepItem, ofStep serial: Int64, in history: HistoryFolder) {
        self.history = history
        self.serial = serial
        self.item = item
    }

    func size() -> Int64 { item.size }

    private var names: [FileName] {
        guard case .file(let number, _) = item.place else { return [StoredStep.fileName(serial)] }
        return [StoredStep.folderName(serial), "\(number)"]
    }

    private var display: SystemPath { history.path.appending(names) }

    private var damaged: PackageError {
        PackageError(
            .damaged, at: display.location, reason: "this, the history's copy of \(item.path), is damaged or missing",
            suggestion:
                "The package is unharmed. Restore the other files, or force the undo or redo to go on without this one")
    }

    func isDamaged() throws -> Bool {
        do {
            if item.place != nil { _ = try open() }
            return false
        } catch PackageError.Code.damaged {
            return true
        }
    }

    func open() throws -> any ContentCursor {
        guard let place = item.place else { throw PackageError.movedAndChanged(item) }
        return try attempt("read this part of the history", display) {
            let file = try unless(\.isGone) {
                try history.folder.openFolder(at: names.dropLast()).openFile(names[names.count - 1])
            }
            guard let file else { throw damaged }
            switch place {
            case .packed(let offset):
                let bytes = try file.read(Int(min(item.size, StepWriter.packedSize)), at: offset)
                let content = FileContent(Data(bytes))
                guard bytes.count == item.size, let sum = item.sum,
                    try Fingerprints(progress: PackageProgress()).matches(content, sum)
                else { throw damaged }
                return try content.open()
            case .file:
                try check(file.status())
                return Cursor(source: self, file: file)
            }
        }
    }

    private func check(_ status: FileStatus) throws {
        guard case .file(_, let modified) = item.place, status.size == item.size, status.modified == modified else {
            throw damaged
        }
    }

    /// Gives what is left of a damaged file a place in `state` that outlasts its step, and returns that.
    func salvage(in state: SystemPath) throws -> SystemPath? {
        guard case .file = item.place, let name = item.path.name,
            let folder = try unless(\.isGone, { try history.folder.openFolder(at: names.dropLast()) }),
            case let stored = names[names.count - 1], try folder.status(of: stored)?.kind == .file
        else { return nil }
        let way: [FileName] = ["damaged", FileName(UUID().uuidString)]
        var place = try state.openFolder()
        for step in way {
            try unless(\.isOccupied) { try place.makeFolder(step, permissions: 0o700) }
            try place.sync()
            place = try place.openFolder(step)
        }
        if try unless(\.isRefusal, { try folder.link(stored, to: place, as: name) }) == nil {
            try folder.rename(stored, to: place, as: name)
        }
        try place.sync()
        return state.appending(way + [name])
    }

    /// Gives a file of its own a name in another step. Returns false where the bytes must be copied.
    func link(to folder: Descriptor, as name: FileName) throws -> Bool {
        guard case .file(let number, _) = item.place else { return false }
        _ = try open()
        let source = try history.folder.openFolder(StoredStep.folderName(serial))
        return try unless(\.isRefusal) { try source.link("\(number)", to: folder, as: name) } != nil
    }

    private final class Cursor: ContentCursor {
        let source: HistorySource
        let file: Descriptor
        var offset: Int64 = 0

        init(source: HistorySource, file: Descriptor) {
            self.source = source
            self.file = file
        }

        func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
            try attempt("read this part of the history", source.display) {
                let count = try file.read(into: buffer, at: offset)
                offset += Int64(count)
                try source.check(file.status())
                return count
            }
        }

        func skip(_ count: Int64) { offset += min(count, source.item.size - offset) }

        func clone(into destination: Descriptor) throws -> Int64 {
            guard offset == 0, try destination.clone(file) else { return 0 }
            offset = source.item.size
            return offset
        }
    }
}

extension PackageError {
    static func movedAndChanged(_ item: StepItem) -> PackageError {
        PackageError(
            .notFound, at: item.path.location,
            reason: "this moved to \(item.counterpart ?? item.path) and has changed there since, outside the history, "
                + "which keeps no copy of what only moves",
            suggestion: "Use the present version")
    }
}
