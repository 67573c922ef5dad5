/// Encodes fields. A number takes eight bytes, the lowest first.
struct FieldWriter {
    private var bytes: [UInt8] = []

    mutating func add(_ number: some BinaryInteger) {
        withUnsafeBytes(of: Int64(truncatingIfNeeded: number).littleEndian) { bytes.append(contentsOf: $0) }
    }

    mutating func add(flag: Bool) { bytes.append(flag ? 1 : 0) }

    mutating func add(bytes more: [UInt8]) {
        add(more.count)
        bytes += more
    }

    mutating func add(_ time: Timestamp) {
        add(time.seconds)
        add(time.nanoseconds)
    }

    mutating func add<Value>(optional value: Value?, _ encode: (inout FieldWriter, Value) -> Void) {
        add(flag: value != nil)
        if let value { encode(&self, value) }
    }

    mutating func add<Value>(list: [Value], _ encode: (inout FieldWriter, Value) -> Void) {
        add(list.count)
        for value in list { encode(&self, value) }
    }

    /// The fields with their length and checksum.
    var sealed: [UInt8] {
        var whole = self
        whole.add(bytes.count)
        whole.add(bytes.withUnsafeBytes { checksum($0) })
        return whole.bytes
    }
}

/// Decodes what `FieldWriter` encodes. It throws `HistoryRecord.Malformed`.
struct FieldReader {
    /// That of the record.
    let version: Int
    private let source: [UInt8]
    private var offset: Int = 0

    init(_ bytes: [UInt8], version: Int) { (source, self.version) = (bytes, version) }

    private mutating func take(_ count: Int) throws -> Int {
        guard count >= 0, count <= source.count - offset else { throw HistoryRecord.Malformed() }
        offset += count
        return offset - count
    }

    mutating func number<Value: BinaryInteger>() throws -> Value {
        let start = try take(8)
        let raw = source.withUnsafeBytes { $0.loadUnaligned(fromByteOffset: start, as: Int64.self) }
        guard let value = Value(exactly: Int64(littleEndian: raw)) else { throw HistoryRecord.Malformed() }
        return value
    }

    /// A size, an offset or a serial number. The bound keeps sums of them from overflowing.
    mutating func amount() throws -> Int64 {
        guard case let value:Int64 = try number(), (0..<1 << 56).contains(value) else {
            throw HistoryRecord.Malformed()
        }
        return value
    }

    mutating func flag() throws -> Bool { source[try take(1)] != 0 }

    mutating func bytes() throws -> [UInt8] {
        let start = try take(try number())
        return Array(source[start..<offset])
    }

    mutating func time() throws -> Timestamp { Timestamp(seconds: try number(), nanoseconds: try number()) }

    mutating func path() throws -> PackagePath {
        let path = PackagePath(bytes: try bytes())
        guard (try? path.validate()) != nil else { throw HistoryRecord.Malformed() }
        return path
    }

    mutating func optional<Value>(_ decode: (inout FieldReader) throws -> Value) throws -> Value? {
        try flag() ? decode(&self) : nil
    }

    mutating func list<Value>(_ decode: (inout FieldReader) throws -> Value) throws -> [Value] {
        let count = try amount()
        guard count <= source.count else { throw HistoryRecord.Malformed() }
        return try (0..<count).map { _ in try decode(&self) }
    }
}
