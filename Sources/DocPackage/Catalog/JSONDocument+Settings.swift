extension JSONValue {
    func isSpelled(_ word: String) -> Bool { bytes.elementsEqual(word.utf8) }
}

extension JSONDocument {
    /// Parses a file of settings. It refuses one that is too large to be that, without reading it.
    init(small content: FileContent, path: PackageError.Location) throws {
        let limit = MergeLimits().fileSize
        guard try content.size() <= limit else {
            throw PackageError(
                .limitExceeded, at: path, reason: "the file is larger than \(limit >> 20) MiB",
                suggestion: "Move the large data into a file of its own")
        }
        try self.init(content.data(), path: path)
    }
}
