/// The XXH64 hash that ends a Zstandard frame. libarchive leaves it out, so damage would go unnoticed.
struct ZstdChecksum {
    private static let primes: (UInt64, UInt64, UInt64, UInt64) = (
        0x9E37_79B1_85EB_CA87, 0xC2B2_AE3D_27D4_EB4F, 0x1656_67B1_9E37_79F9, 0x85EB_CA77_C2B2_AE63
    )

    private var lanes: [UInt64] = [primes.0 &+ primes.1, primes.1, 0, 0 &- primes.0]
    private var rest: [UInt8] = []
    private var length: UInt64 = 0

    private static func rotate(_ value: UInt64, _ count: UInt64) -> UInt64 { value << count | value >> (64 - count) }

    private static func round(_ lane: UInt64, _ word: UInt64) -> UInt64 {
        rotate(lane &+ word &* primes.1, 31) &* primes.0
    }

    mutating func add(_ bytes: UnsafeRawBufferPointer) {
        length += UInt64(bytes.count)
        rest += bytes
        let whole = rest.count / 32 * 32
        for word in 0..<whole / 8 { lanes[word & 3] = Self.round(lanes[word & 3], rest.number(at: 8 * word)) }
        rest.removeFirst(whole)
    }

    /// The hash of a whole tar, which is made of blocks of 512 bytes and so leaves no rest.
    private var value: UInt64 {
        var hash = zip(lanes, [1, 7, 12, 18]).reduce(0) { $0 &+ Self.rotate($1.0, $1.1) }
        for lane in lanes { hash = (hash ^ Self.round(0, lane)) &* Self.primes.0 &+ Self.primes.3 }
        hash &+= length
        hash = (hash ^ hash >> 33) &* Self.primes.1
        hash = (hash ^ hash >> 29) &* Self.primes.2
        return hash ^ hash >> 32
    }

    /// What follows the frame.
    var bytes: [UInt8] {
        var bytes: [UInt8] = []
        bytes.append(littleEndian: UInt32(truncatingIfNeeded: value))
        return bytes
    }

    /// The part of a frame that starts at `position`, with the flag set that says that a hash follows. Returns nil
    /// where the flag is in another part, or is set already.
    static func announced(in part: UnsafeRawBufferPointer, at position: Int64) -> [UInt8]? {
        guard case let index = Int(4 - position), part.indices.contains(index), part[index] & 4 == 0 else { return nil }
        var bytes = Array(part)
        bytes[index] |= 4
        return bytes
    }
}
