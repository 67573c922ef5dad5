import CZlib

/// Continues a CRC-32 that starts at 0.
func checksum(_ bytes: UnsafeRawBufferPointer, after previous: UInt32 = 0) -> UInt32 {
    guard let start = bytes.baseAddress else { return previous }
    return UInt32(crc32_z(uLong(previous), start.assumingMemoryBound(to: UInt8.self), bytes.count))
}

/// The CRC-32 of two runs of bytes, end to end, from that of each and the length of the second.
func checksum(joining first: UInt32, _ second: UInt32, ofLength length: Int) -> UInt32 {
    UInt32(crc32_combine(uLong(first), uLong(second), length))
}

private let zlibFailure: PackageError = PackageError(
    .io, at: .unknown, reason: "zlib cannot run", suggestion: "Free some memory and try again")

/// zlib remembers the address of its stream, so it lives outside any Swift value.
private func makeStream(_ start: (z_streamp, Int32) -> Int32) throws -> z_streamp {
    let stream = z_streamp.allocate(capacity: 1)
    stream.initialize(to: z_stream())
    guard start(stream, Int32(MemoryLayout<z_stream>.size)) == Z_OK else {
        stream.deallocate()
        throw zlibFailure
    }
    return stream
}

extension z_stream {
    fileprivate mutating func setInput(_ bytes: UnsafeRawBufferPointer) {
        next_in = UnsafeMutablePointer(mutating: bytes.baseAddress?.assumingMemoryBound(to: UInt8.self))
        avail_in = uInt(bytes.count)
    }

    /// Returns how much of the buffer it offers.
    fileprivate mutating func setOutput(_ bytes: UnsafeMutableRawBufferPointer) -> Int {
        next_out = bytes.baseAddress?.assumingMemoryBound(to: UInt8.self)
        avail_out = uInt(clamping: bytes.count)
        return Int(avail_out)
    }
}

/// Unpacks a deflate stream, or gzip streams end to end. Unlike libarchive, it checks gzip's checksum.
final class InflateCursor: ContentCursor {
    private let input: any ContentCursor
    private let packed: FixedBuffer
    private let stream: z_streamp
    private let isGzip: Bool
    private var hasEnded: Bool = false

    init(_ input: any ContentCursor, size: Int64, isGzip: Bool = false) throws {
        self.input = input
        self.isGzip = isGzip
        packed = FixedBuffer(for: size)
        stream = try makeStream { inflateInit2_($0, isGzip ? 31 : -15, ZLIB_VERSION, $1) }
    }

    deinit {
        inflateEnd(stream)
        stream.deallocate()
    }

    private func hasInput() throws -> Bool {
        if stream.pointee.avail_in == 0 {
            let count = try input.read(into: packed.bytes)
            stream.pointee.setInput(UnsafeRawBufferPointer(rebasing: packed.bytes[..<count]))
        }
        return stream.pointee.avail_in > 0
    }

    func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        let room = stream.pointee.setOutput(buffer)
        while !hasEnded, stream.pointee.avail_out == room {
            _ = try hasInput()
            switch inflate(stream, Z_NO_FLUSH) {
            case Z_OK:
                break
            case Z_STREAM_END:
                // The input is asked for more in any case, because a cipher checks its code only at its end.
                hasEnded = try !(hasInput() && isGzip && stream.pointee.next_in.pointee == 0x1F)
                if !hasEnded { inflateReset(stream) }
            case Z_BUF_ERROR:
                throw DecodingFault.cutShort
            case Z_MEM_ERROR:
                throw zlibFailure
            default:
                throw DecodingFault(cause: stream.pointee.msg.map { String(cString: $0) } ?? "its data is not valid")
            }
        }
        return room - Int(stream.pointee.avail_out)
    }
}

/// Compresses with zlib, which every system has.
final class ZlibCompressor: Compressor {
    private let stream: z_streamp

    init(level: Int) throws {
        stream = try makeStream { deflateInit2_($0, Int32(level), Z_DEFLATED, -15, 8, 0, ZLIB_VERSION, $1) }
    }

    deinit {
        deflateEnd(stream)
        stream.deallocate()
    }

    func compress(_ input: UnsafeRawBufferPointer, into output: UnsafeMutableRawBufferPointer, isLast: Bool) -> Int? {
        deflateReset(stream)
        stream.pointee.setInput(input)
        let room = stream.pointee.setOutput(output)
        let status = deflate(stream, isLast ? Z_FINISH : Z_SYNC_FLUSH)
        // A flush that fills the output may have more to write.
        let isWhole = isLast ? status == Z_STREAM_END : status == Z_OK && stream.pointee.avail_out > 0
        return isWhole ? room - Int(stream.pointee.avail_out) : nil
    }
}

/// Makes a finished deflate stream one that more blocks can follow.
final class StreamOpener {
    private let stream: z_streamp
    private let discarded: FixedBuffer = FixedBuffer()

    init() throws { stream = try makeStream { inflateInit2_($0, -15, ZLIB_VERSION, $1) } }

    deinit {
        inflateEnd(stream)
        stream.deallocate()
    }

    /// Clears the mark of the last block, and adds an empty stored block, which ends on a byte. The stream is the first
    /// `length` bytes of `buffer`. Returns its new length, or nil where that does not fit.
    func reopen(_ buffer: UnsafeMutableRawBufferPointer, length: Int) -> Int? {
        guard let last = lastBlock(in: UnsafeRawBufferPointer(rebasing: buffer[..<length])) else { return nil }
        // The empty block is three zero bits, zeros to the end of the byte, and its length with the complement.
        let (whole, padded) = (last.upperBound / 8, (last.upperBound + 3 + 7) / 8)
        guard padded + 4 <= buffer.count else { return nil }
        buffer[last.lowerBound / 8] &= ~(1 << (last.lowerBound % 8))
        buffer[whole] &= (1 << (last.upperBound % 8)) - 1
        for index in whole + 1..<padded + 4 { buffer[index] = index < padded + 2 ? 0 : 0xFF }
        return padded + 4
    }

    /// Where the last block is, in bits. Blocks do not state their length, so this decodes them all.
    private func lastBlock(in bytes: UnsafeRawBufferPointer) -> Range<Int>? {
        inflateReset(stream)
        stream.pointee.setInput(bytes)
        var start = 0
        while true {
            _ = stream.pointee.setOutput(discarded.bytes)
            guard inflate(stream, Z_BLOCK) == Z_OK else { return nil }
            // zlib reports the bits that it has read and not used, 64 in the last block, and 128 at a block's end.
            let state = Int(stream.pointee.data_type)
            guard state & 128 != 0 else { continue }
            let end = 8 * (bytes.count - Int(stream.pointee.avail_in)) - state & 63
            if state & 64 != 0 { return start..<end }
            start = end
        }
    }
}
