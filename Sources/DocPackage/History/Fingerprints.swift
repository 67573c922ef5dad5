/// The fingerprints of the files that one operation meets, so that none is read twice for that.
final class Fingerprints {
    let progress: PackageProgress
    /// Each entry holds its content, so that the identity is not used again.
    private var known: [ObjectIdentifier: (fingerprint: Fingerprint, content: FileContent)] = [:]

    init(progress: PackageProgress) { self.progress = progress }

    func of(_ content: FileContent) throws -> Fingerprint {
        if let entry = known[content.identity] { return entry.fingerprint }
        progress.expect(try content.size())
        let fingerprint = try content.fingerprint(progress: progress, advancing: true)
        known[content.identity] = (fingerprint, content)
        return fingerprint
    }

    /// Whether `content` has the bytes of which a record has `sum`.
    func matches(_ content: FileContent, _ sum: StepItem.Sum) throws -> Bool {
        guard case .crc32(let recorded) = sum else { return try .sha256(of(content)) == sum }
        var found: UInt32 = 0
        try content.open().forEachChunk(size: content.size()) { chunk in
            found = checksum(chunk, after: found)
            try progress.checkCancellation()
        }
        return found == recorded
    }
}
