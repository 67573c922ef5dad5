/// The hard links of a swapped folder, which are most of it.
extension Retirement {
    /// Whether a program is deleting the stage, as `git clean` would. One that was inside the staged folder is now
    /// deleting from the package, and the retired folder has the last copies.
    ///
    /// Other programs remove files too. But only a cleaner comes to the record, or to the `arrivals` that the save has
    /// just put in, so where links are vanishing this waits for that, for a second at most.
    func isBeingCleaned(arrivals: [PackagePath]) throws -> Bool {
        guard let new = try site?.address(of: origin) else { return true }
        var known = 0
        for _ in 0..<50 {
            let count = try [top, new].reduce(0) { try $0 + missingItems(in: $1).links.count }
            guard try top.folder[StageRecord.Phase.synced.rawValue].exists(),
                try arrivals.allSatisfy({ try site?.status(of: $0) != nil })
            else { return true }
            if count <= known { return false }
            known = count
            try carryNewItems()
            pause(for: .milliseconds(20))
        }
        return true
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
        guard links.count + folders.count > 0, try top.exists(), let new = try site?.status(of: origin) else { return }
        // The swap has set both ctimes, and a removal sets that of the file's other link.
        let swapped = min(new.changed, try top.folder.status().changed)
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

    /// Deletes the links in two calls each and on every core. Whatever is not plainly such a link stays.
    ///
    /// Each file is claimed by a rename over the one before it, which deletes that one, and is then looked at.
    func removeLinks() throws {
        let jobs = recorded.folders.filter { $1.values.contains { $0.role == .linked } }.sorted { $0.key < $1.key }
        let (home, count) = (try top.folder.status(), jobs.reduce(0) { $0 + $1.value.count })
        try Cores.forEach(traits.hasStableInodes ? jobs.count : 0, files: count) { [top, recorded, traits] number in
            let (path, files) = jobs[number]
            try unless({ $0.isOutOfReach || $0.isOccupied }) {
                let folder = try top.openFolder(at: path)
                guard try folder.status().sharesMount(with: home) else { return }
                let claim = folder[recorded.claimName(in: path)]
                var holdsClaim = false
                for entry in try folder.list() {
                    guard let item = files[entry.name], item.role == .linked, item.stamp.inode == entry.inode else {
                        continue
                    }
                    try holdsClaim ? folder[entry.name].rename(replacing: claim) : folder[entry.name].rename(to: claim)
                    holdsClaim = try claim.status().map { item.isLink($0, on: traits) && $0.links > 1 } == true
                    if !holdsClaim { try claim.rename(to: folder[entry.name]) }
                }
                if holdsClaim { try claim.unlink() }
            }
        }
    }
}
