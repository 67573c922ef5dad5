/// What other programs have removed from a folder that has just been swapped.
extension Retirement {
    /// Whether a program is deleting the stage, as `git clean` would. One that was inside the staged folder is now
    /// deleting from the package, and the retired folder has the last copies.
    ///
    /// Other programs remove files too. But only a cleaner deletes from the staged folder before the swap, or comes to
    /// the record or to the `arrivals` that the save has just put in. So while links are vanishing this waits for that,
    /// for fifty looks at most. It takes them all where somebody has listed the stage, and the package loses a file that
    /// is too old to be a temporary one.
    func isBeingCleaned(arrivals: [PackagePath], watch: ListingWatch?) throws -> Bool {
        guard let new = try site?.address(of: origin), let swapped = try timeOfSwap() else { return true }
        var counts: [Int] = []
        while counts.count < 50 {
            let lost = try missingItems(in: new).links
            let count = try lost.count + missingItems(in: top).links.count
            guard try top.folder[StageRecord.Phase.synced.rawValue].exists(),
                try arrivals.allSatisfy({ try site?.status(of: $0) != nil }),
                try !lost.contains(where: { try hasLostOtherLink($1, at: $0, before: swapped) })
            else { return true }
            let losesOldFile = lost.contains { $1.stamp.modified < swapped.adding(seconds: -60) }
            if try !losesOldFile || watch?.hasSeenListing() != true {
                if count <= counts.last ?? 0 { return false }
                try carryNewItems()
            }
            counts.append(count)
            pause(for: .milliseconds(20))
        }
        return counts.max() != counts.first
    }

    /// The swap has set both ctimes. Returns nil where the package has lost the folder.
    private func timeOfSwap() throws -> Timestamp? {
        try site?.status(of: origin).map { min($0.changed, try top.folder.status().changed) }
    }

    /// A removal sets the ctime of the file's other link.
    private func hasLostOtherLink(_ item: RecordedItem, at path: PackagePath, before time: Timestamp) throws -> Bool {
        guard case let file?? = try unless(\.isOutOfReach, { try top.appending(path).status() }) else { return false }
        return item.isLink(file, on: traits) && file.links == 1 && file.changed < time
    }

    /// Gives other programs back the items that they have just made, which must not wait for the rest.
    private func carryNewItems() throws {
        for (path, known) in recorded.folders {
            guard let folder = try unless(\.isOutOfReach, { try top.openFolder(at: path) }) else { continue }
            for item in try folder.list()
            where known[item.name] == nil && recorded.folders[path.appending(item.name)] == nil {
                // Carrying a new name of a linked file would move the ctime by which its old name is judged.
                guard try item.kind == .folder || folder.status(of: item.name)?.links == 1 else { continue }
                try unless(\.isGone) { try carry(folder[item.name], to: path.appending(item.name)) }
            }
        }
    }

    /// Removes from the package what another program removed from the old folder before the swap.
    ///
    /// Only the commit itself may do this, before it deletes anything. Later, a missing link proves nothing.
    func repeatRemovals() throws {
        let (links, folders) = try missingItems(in: top)
        guard links.count + folders.count > 0, try top.exists(), let swapped = try timeOfSwap() else { return }
        let aside = top.folder["removed"]
        // Each is looked at before any goes, since they may be names of one file.
        for (path, item, seen) in try links.map({ ($0, $1, try live($0)?.status()) }) {
            // A write makes the ctime the mtime. A file that was written after its removal is in use again.
            guard let seen, seen.inode == item.stamp.inode, seen.changed <= swapped,
                seen.stamp == item.stamp || seen.changed > seen.modified, let file = try live(path),
                try unless(\.isOutOfReach, { try file.rename(to: aside) }) != nil
            else { continue }
            try aside.status()?.stamp == seen.stamp ? aside.unlink() : aside.rename(to: file)
            try file.folder.sync()
        }
        for case let gone? in try folders.sorted(by: >).map(live) {
            try unless({ $0.isOccupied || $0.isOutOfReach }, { try gone.folder.removeFolder(gone.name) })
            try gone.folder.sync()
        }
    }

    /// The recorded links and folders that a version of the swapped folder lacks, as far as it can be read.
    private func missingItems(in version: ItemAddress) throws -> (
        links: [(PackagePath, RecordedItem)], folders: [PackagePath]
    ) {
        var (links, folders): ([(PackagePath, RecordedItem)], [PackagePath]) = ([], [])
        for (path, known) in recorded.folders {
            guard
                let listing = try unless(
                    \.isDenied, { try unless(\.isGone) { try version.openFolder(at: path).listInAnyOrder() } })
            else { continue }
            let present = Set(listing?.map(\.name) ?? [])
            if listing == nil { folders.append(path) }
            links += known.filter { $1.role == .linked && !present.contains($0) }.map { (path.appending($0), $1) }
        }
        return (links, folders)
    }
}
