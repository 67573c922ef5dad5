import Synchronization

/// A text of a model that stays on disk until it is wanted, such as a chapter of a long book.
///
/// A ``PackageDocument``'s `load(_:)` brings it into memory. From then on it is edited as a
/// `String`, and typing coalesces. It can be renamed, removed, replaced and restored without being loaded.
public struct LazyText: Sendable, Equatable, ExpressibleByStringInterpolation {
    /// A file of the package. Every state of the document that has it shares it, so loading is no edit.
    fileprivate final class File: Sendable {
        let content: FileContent
        let path: PackagePath
        /// It never goes back to nil, so an undo step that was made of a text always finds one.
        let loaded: Mutex<String?> = Mutex(nil)

        init(_ content: FileContent, at path: PackagePath) {
            self.content = content
            self.path = path
        }

        func decode(_ data: Data) throws -> String {
            try explaining("decode", path) { try TextEncoding(of: data).decode(data) }
        }

        /// The bytes are held too, as the base of a merge and for their byte order mark.
        func load() throws {
            let text = try decode(content.holdInMemory())
            loaded.withLock { $0 = $0 ?? text }
        }
    }

    fileprivate enum Storage: Sendable {
        case memory(String)
        case file(File)
    }

    private static let signals: ChangeSignals = ChangeSignals()

    fileprivate var storage: Storage

    /// A text that is in memory.
    public init(_ text: String = "") { storage = .memory(text) }

    /// A text that is in memory.
    public init(stringLiteral text: String) { self.init(text) }

    fileprivate init(_ file: File) { storage = .file(file) }

    /// The text, or nil until it is loaded. It touches no disk, and whoever observes it wakes when the text arrives.
    /// Setting nil changes nothing.
    public var text: String? {
        get { inMemory ?? file.flatMap { Self.signals.read(.loading(ObjectIdentifier($0)), nil) } }
        set { if let newValue { storage = .memory(newValue) } }
    }

    /// The text, which is read where it is not loaded, and is not kept. It suits a search or a word count.
    ///
    /// It blocks. Throws `damaged` for a file that is not text, or `changedOnDisk`.
    public func read() throws -> String { try inMemory ?? file.map { try $0.decode($0.content.data()) } ?? "" }

    /// Whether one is a copy of the other, or both have the same bytes in memory. It never reads the disk.
    public static func == (left: LazyText, right: LazyText) -> Bool {
        (left.file != nil && left.file === right.file)
            || left.inMemory.flatMap { right.inMemory?.hasSameBytes(as: $0) } == true
    }

    fileprivate var file: File? { if case .file(let file) = storage { file } else { nil } }

    var inMemory: String? {
        switch storage {
        case .memory(let text): text
        case .file(let file): file.loaded.withLock { $0 }
        }
    }

    /// Reads the text off the main actor, and wakes its observers on it.
    @MainActor func load() async throws {
        guard let file else { return }
        try await runBlocking(PackageProgress(), file.load)
        Self.signals.announce(.loading(ObjectIdentifier(file)))
    }
}

extension FieldFormat where Value == LazyText {
    /// Text as ``text`` stores it, which is not read until the app loads it.
    public static var lazyText: FieldFormat {
        let text = FieldFormat<String>.text
        let cost = { @Sendable (value: LazyText) in value.inMemory.map(text.cost) ?? 0 }
        return FieldFormat(
            kind: .file,
            read: { node, previous, path, _ in
                let file = LazyText.File(node.content ?? FileContent(), at: path)
                // A text that is open stays loaded through another program's change.
                if previous?.value.inMemory != nil { try file.load() }
                return LazyText(file)
            },
            write: { value, stored, _ in
                // A file that is gone has no mark to keep.
                let mark = { (try? stored?.node.content?.data(in: 0..<3)) ?? Data() }
                let content =
                    value.file?.content ?? FileContent(TextEncoding(of: mark()).encode(value.inMemory ?? ""))
                return stored?.node.replacing(.file(content)) ?? .file(content)
            },
            differences: { old, new, path in
                if old.file != nil, old.file === new.file { return [] }
                guard let before = old.inMemory, let after = new.inMemory else {
                    return [Patch(path: path, cost: cost(new)) { $0 = new }]
                }
                return text.patches(from: before, to: after, at: path, get: { $0.inMemory }, set: { $0.text = $1 })
            }, cost: cost)
    }
}
