import CSystem

/// Tells by its access time whether a folder has been listed. On a mount with `noatime` it never seems to have been.
struct ListingWatch {
    private let folder: Descriptor
    private let mark: Int64

    /// Sets the time back, since `relatime` renews only one that is older than the mtime. Returns nil where that is refused.
    init?(on folder: Descriptor) throws {
        let mark = Timestamp.now.seconds - 2
        let set = { try folder.call(.setTime).run { dp_set_accessed(folder.raw, mark) } }
        guard try unless(\.isRefusal, set) != nil else { return nil }
        (self.folder, self.mark) = (folder, mark)
    }

    func hasSeenListing() throws -> Bool {
        var found = dp_status()
        try folder.call(.status).run { dp_stat(folder.raw, "", &found) }
        return found.accessed.seconds > mark
    }
}
