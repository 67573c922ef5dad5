/// The hard links of a swapped folder, which are most of it.
extension Retirement {
    /// Removes from the package what another program removed from the old folder before the swap.
    ///
    /// Only the commit itself may do this, before it touches the stage. Later, a missing link proves nothing.
    func repeatRemovals() throws {
        guard recorded.top.role == .copied, let new = try site?.status(of: origin) else { return }
        // The swap has set both ctimes, and a removal sets that of the file's other link.
        let swapped = min(new.changed, try top.folder.status().changed)
        let (links, folders) = try missingItems(in: top)
        let files: [(path: PackagePath, seen: FileStatus)] = try links.compactMap { path, item in
            // A write makes the ctime the mtime. A file that was written after its removal is in use again.
            guard let seen = try live(path)?.status(), seen.inode == item.stamp.inode,
                seen.stamp == item.stamp || seen.changed > seen.modified
            else { return nil }
            return (path, seen)
        }
        // What went after the swap was taken from the stage by a program that cleans up, and not from the package.
        let holders = try folders.compactMap { path in
            try unless(\.isGone) { try top.openFolder(at: path.parent).status() }
        }
        let times = files.map(\.seen.changed) + holders.map(\.changed)
        guard try top.exists(), times.allSatisfy({ $0 <= swapped }) else { return }
        for (path, seen) in files { try remove(seen, at: path, isCertain: seen.changed < swapped) }
        for case let gone? in try folders.sorted(by: >).map(live) {
            try unless({ $0.isOccupied || $0.isOutOfReach }, { try gone.folder.removeFolder(gone.name) })
            try gone.folder.sync()
        }
    }

    /// A cleaner that was inside the staged folder is now deleting from the package. The old links are the last copies
    /// of what it takes, so they stay for as long as files go on vanishing.
    func waitForCleaner() throws {
        guard recorded.top.role == .copied, let new = try site?.address(of: origin) else { return }
        var known = 0
        while let count = try unless(\.isDenied, { try missingItems(in: new).links.count }), count > known {
            known = count
            pause(for: .milliseconds(50))
        }
    }

    /// The recorded links and folders that a version of the swapped folder lacks.
    private func missingItems(in version: ItemAddress) throws -> (
        links: [(PackagePath, RecordedItem)], folders: [PackagePath]
    ) {
        var (links, folders): ([(PackagePath, RecordedItem)], [PackagePath]) = ([], [])
        for (path, known) in recorded.folders {
            let listing = try unless(\.isGone) { try version.openFolder(at: path).listInAnyOrder() }
            let present = Set(listing?.map(\.name) ?? [])
            if listing == nil { folders.append(path) }
            links += known.filter { $1.role == .linked && !present.contains($0) }.map { (path.appending($0), $1) }
        }
        return (links, folders)
    }

    /// A removal in the same tick of the clock as the swap may be a cleaner's, so that file is recovered.
    private func remove(_ seen: FileStatus, at path: PackagePath, isCertain: Bool) throws {
        let aside = top.folder["removed"]
        guard let file = try live(path), try unless(\.isOutOfReach, { try file.rename(to: aside) }) != nil else {
            return
        }
        if try aside.status()?.stamp != seen.stamp {
            try aside.rename(to: file)
        } else {
            try isCertain ? aside.unlink() : recovery.take(aside, as: origin.appending(path: path))
        }
        try file.folder.sync()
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
