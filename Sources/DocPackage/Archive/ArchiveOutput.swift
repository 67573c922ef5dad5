/// Writes an archive to a file, to memory or to a stream, in few calls.
final class ArchiveOutput {
    private enum Sink {
        case file(Descriptor, Writeback?)
        /// All of the archive stays pending.
        case memory
        case stream((UnsafeRawBufferPointer) throws -> Void)
    }

    private let sink: Sink
    private let name: PackageError.Location
    private var pending: [UInt8] = []
    private var written: Int64 = 0

    private init(_ sink: Sink, name: PackageError.Location) {
        self.sink = sink
        self.name = name
    }

    /// The file is empty and seekable, and `name` stands for it in errors. One that `willBeSynced` goes to the disk
    /// while the rest is being made.
    convenience init(_ file: Descriptor, name: PackageError.Location, willBeSynced: Bool = true) {
        self.init(.file(file, willBeSynced ? Writeback(file) : nil), name: name)
    }

    convenience init(stream write: @escaping (UnsafeRawBufferPointer) throws -> Void) {
        self.init(.stream(write), name: .unknown)
    }

    /// All that `make` appends.
    static func inMemory(_ make: (ArchiveOutput) throws -> Void) rethrows -> Data {
        let output = ArchiveOutput(.memory, name: .unknown)
        try make(output)
        return Data(output.pending)
    }

    var position: Int64 { written + Int64(pending.count) }

    /// Whether earlier bytes can be read and replaced.
    var canGoBack: Bool { if case .stream = sink { false } else { true } }

    func append(_ bytes: UnsafeRawBufferPointer) throws {
        if case .memory = sink {
            pending += bytes
            return
        }
        if pending.count + bytes.count >= Limits.chunk { try flush() }
        if bytes.count >= Limits.chunk { try write(bytes) } else { pending += bytes }
    }

    func append(_ bytes: [UInt8]) throws { try bytes.withUnsafeBytes(append) }

    /// Replaces bytes that were appended earlier, in an output that `canGoBack`.
    func overwrite(_ bytes: [UInt8], at offset: Int64) throws {
        guard case .file(let file, _) = sink else {
            return pending.replaceSubrange(Int(offset)..<Int(offset) + bytes.count, with: bytes)
        }
        try flush()
        try attempt("write it", name) { try file.write(bytes, at: offset) }
    }

    /// Bytes that were appended earlier, to an output that `canGoBack`.
    func read(_ count: Int, at offset: Int64) throws -> [UInt8] {
        guard case .file(let file, _) = sink else { return Array(pending[Int(offset)..<Int(offset) + count]) }
        try flush()
        let bytes = try attempt("write it", name) { try file.read(count, at: offset) }
        guard bytes.count == count else { throw PackageError.changedOnDisk(name) }
        return bytes
    }

    func flush() throws {
        if case .memory = sink { return }
        try pending.withUnsafeBytes(write)
        pending.removeAll(keepingCapacity: true)
    }

    private func write(_ bytes: UnsafeRawBufferPointer) throws {
        written += Int64(bytes.count)
        switch sink {
        case .file(let file, let writeback):
            try attempt("write it", name) { try file.write(bytes) }
            writeback?.fileGrew(to: written)
        case .stream(let write):
            if !bytes.isEmpty { try write(bytes) }
        case .memory:
            pending += bytes
        }
    }
}
