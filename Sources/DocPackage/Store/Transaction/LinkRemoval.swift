/// Deletes the hard links of a retired folder, which are most of it, in two calls each and on every core. Whatever is
/// not plainly such a link stays for `Retirement`.
///
/// Each file is claimed by a rename over the one before it, which deletes that one, and is then looked at.
struct LinkRemoval: Sendable {
    let stage: Stage
    let top: FileName
    let record: StageRecord
    let traits: FileSystemTraits
    let warning: Retirement.Warning?

    func run() throws {
        guard traits.hasStableInodes else { return }
        let jobs = record.inventory.allFolders.filter { !$0.known.files.isEmpty }
        let home = try stage.folder.status()
        try Cores.forEach(jobs.count, files: jobs.reduce(0) { $0 + $1.known.files.count }) { index in
            let (path, known) = jobs[index]
            try unless({ $0.isOutOfReach || $0.isOccupied }) {
                let folder = try stage.folder.openFolder(at: [top] + path.components)
                if try folder.status().sharesMount(with: home) { try empty(folder, at: path, known: known) }
            }
        }
    }

    private func empty(_ folder: Descriptor, at path: PackagePath, known: Inventory) throws {
        let (claim, isSpare) = (known.claimName, stage.isSpare)
        let place = record.path.appending(path: path)
        var holdsClaim = false
        for entry in try folder.list() {
            guard let item = known.files[entry.name], item.role == .linked, item.stamp.inode == entry.inode else {
                continue
            }
            // A spare has waited for long, and the package may have let go of the file meanwhile.
            if isSpare {
                guard let seen = try folder.status(of: entry.name), seen.links > 1 else { continue }
                warning?(seen, place.appending(entry.name))
            }
            try holdsClaim
                ? folder.rename(entry.name, to: folder, replacing: claim)
                : folder.rename(entry.name, to: folder, as: claim)
            holdsClaim = try folder.status(of: claim).map { item.isLink($0, on: traits) } == true
            if !holdsClaim { try folder.rename(claim, to: folder, as: entry.name) }
        }
        if holdsClaim { try folder.unlink(claim) }
    }
}
