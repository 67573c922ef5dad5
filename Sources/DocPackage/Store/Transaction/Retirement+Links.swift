/// The hard links of a swapped folder, which are most of it.
extension Retirement {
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
