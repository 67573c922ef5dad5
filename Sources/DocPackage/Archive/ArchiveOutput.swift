/// Writes an archive into an empty, seekable file, in few calls.
final class ArchiveOutput {
    private let file: Descriptor
    private let writeback: Writeback?
    private let name: PackageError.Location
    private var pending: [UInt8] = []
    private var written: Int64 = 0

    /// `name` stands for the file in errors. One that `willBeSynced` goes to the disk while the rest is being made.
    init(_ file: Descriptor, name: PackageError.Location, willBeSynced: Bool = true) {
        writeback = willBeSynced ? Writeback(file) : nil
        self.file = file
        self.name = name
    }

    var position: Int64 { written + Int64(pending.count) }

    func append(_ bytes: UnsafeRawBufferPointer) throws {
        if pending.count + bytes.count >= Limits.chunk { try flush() }
        if bytes.count >= Limits.chunk { try write(bytes) } else { pending += bytes }
    }

    func append(_ bytes: [UInt8]) throws { try bytes.withUnsafeBytes(append) }

    /// Replaces bytes that were appended earlier.
    func overwrite(_ bytes: [UInt8], at offset: Int64) throws {
        try flush()
        try attempt("write it", name) { try file.write(bytes, at: offset) }
    }

    /// Bytes that were appended earlier.
    func read(_ count: Int, at offset: Int64) throws -> [UInt8] {
        try flush()
        let bytes = try attempt("write it", name) { try file.read(count, at: offset) }
        guard bytes.count == count else { throw PackageError.changedOnDisk(name) }
        return bytes
    }

    func flush() throws {
        try pending.withUnsafeBytes(write)
        pending.removeAll(keepingCapacity: true)
    }

    private func write(_ bytes: UnsafeRawBufferPointer) throws {
        try attempt("write it", name) { try file.write(bytes) }
        written += Int64(bytes.count)
        writeback?.fileGrew(to: written)
    }
}
