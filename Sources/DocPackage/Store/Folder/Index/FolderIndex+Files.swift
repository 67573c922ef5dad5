/// Opening and reading files, for a caller that has the app's file access.
extension FolderIndex {
    /// Reads a whole file without holding the lock. Returns nil unless the file's status afterwards is exactly the one
    /// that was pinned, and no save will need its fingerprint.
    func readUntouched(_ entry: IndexEntry, into buffer: UnsafeMutableRawBufferPointer) throws -> Int? {
        guard use == .reading, traits.hasStableInodes else { return nil }
        return try attempt("read it", displayPath(of: entry)) {
            try unless(\.isGone) { () -> Int? in
                let place = try locked { () -> (FileStatus, ItemAddress)? in
                    guard let known = entry.status, known.size < buffer.count, case .child = entry.place,
                        entry.fingerprint == nil, !known.isDataless
                    else { return nil }
                    return (known, try locate(entry))
                }
                guard let (known, item) = place else { return nil }
                let file = try item.folder.openRegularFile(item.name)
                let count = try file.read(
                    into: UnsafeMutableRawBufferPointer(rebasing: buffer[..<Int(known.size)]), at: 0)
                return try file.status() == known ? count : nil
            } ?? nil
        }
    }

    /// Opens the version of a file that was opened. Where the status has changed and the bytes are known, they decide.
    ///
    /// With `distrustingYouth` they also decide for a file that was seen so soon after its last change that another
    /// change could have got the same times.
    func openFile(_ entry: IndexEntry, distrustingYouth: Bool = false, progress: PackageProgress = PackageProgress())
        throws -> (file: Descriptor, status: FileStatus)
    {
        let (file, status, fingerprint) = try reach(entry) { item -> (Descriptor, FileStatus, Fingerprint?)? in
            // Opening a FIFO or a device can disturb it.
            guard try item.status()?.kind == .file else { return nil }
            let file = try item.openFile()
            let status = try file.status()
            if accepts(status, of: item, for: entry) {
                let isYoung = distrustingYouth && entry.seenAt < status.modified.adding(seconds: 2)
                return (file, status, isYoung ? entry.fingerprint : nil)
            }
            guard let known = entry.fingerprint, status.kind == .file, status.size == entry.status?.size else {
                return nil
            }
            return (file, status, known)
        }
        guard let fingerprint else { return (file, status) }
        let found = try attempt("read it", displayPath(of: entry)) { try Fingerprint.of(file, progress: progress) }
        guard found == fingerprint else { throw PackageError.changedOnDisk(displayPath(of: entry)) }
        locked { entry.pin(status) }
        return (file, status)
    }
}
