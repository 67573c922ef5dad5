/// The hard links of a swapped folder, which are most of it.
extension Retirement {
    /// Removes from the package what another program removed from the old folder before the swap at `time`.
    ///
    /// Only the commit itself may do this, before it deletes anything. Later, a missing link proves nothing.
    func repeatRemovals(madeBefore time: Timestamp) throws {
        guard recorded.top.role == .copied, case (let files, let folders) = try missingItems(),
            files.count + folders.count > 0
        else { return }
        // A program that cleans the stage away removes links too. It goes on with that, and it does so after the swap,
        // as the ctime of the other link tells.
        Timestamp.now.waitUntilPassed()
        guard try missingItems().files.count == files.count, try top.exists() else { return }
        for (item, path) in files {
            if let seen = try live(path)?.status(), seen.stamp == item.stamp, seen.changed > time { return }
        }
        for (item, path) in files { try remove(item, at: path, before: time) }
        for case let gone? in try folders.sorted(by: >).map(live) {
            try unless({ $0.isOccupied || $0.isOutOfReach }, { try gone.folder.removeFolder(gone.name) })
            try gone.folder.sync()
        }
    }

    /// The links and the folders that are recorded, and not in the retired folder any more.
    private func missingItems() throws -> (files: [(RecordedItem, PackagePath)], folders: [PackagePath]) {
        var (files, folders): ([(RecordedItem, PackagePath)], [PackagePath]) = ([], [])
        for (path, known) in recorded.folders {
            let listing = try unless(\.isGone) { try top.openFolder(at: path).listInAnyOrder() }
            let present = Set(listing?.map(\.name) ?? [])
            if listing == nil { folders.append(path) }
            files += known.filter { $1.role == .linked && !present.contains($0) }.map { ($1, path.appending($0)) }
        }
        return (files, folders)
    }

    private func remove(_ item: RecordedItem, at path: PackagePath, before time: Timestamp) throws {
        let aside = top.folder["removed"]
        // A write makes the ctime the mtime, and the removal of the other link moves it on. A file that was written
        // after that removal is in use again.
        guard let file = try live(path), let seen = try file.status(), seen.inode == item.stamp.inode,
            seen.stamp == item.stamp || seen.changed > seen.modified, seen.changed <= time,
            try unless(\.isOutOfReach, { try file.rename(to: aside) }) != nil
        else { return }
        try aside.status()?.stamp == seen.stamp ? aside.unlink() : aside.rename(to: file)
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
