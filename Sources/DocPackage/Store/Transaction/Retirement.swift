/// Empties one item that a commit retired into its stage. `RetiredFate` decides on each file.
///
/// A file is claimed, by a rename to a private name in its folder, before the look that decides on it. So nobody can
/// replace it between that look and the deletion. Every step can be repeated after a kill.
struct Retirement {
    /// The retired item in the stage. All paths here start from it.
    let top: ItemAddress
    let recorded: RecordedTree
    /// Where the item was in the package.
    let origin: PackagePath
    /// Nil where the package that the stage belongs to is not to be had, so that nothing goes into it.
    let site: PackageSite?
    let traits: FileSystemTraits
    let recovery: RecoveryFolder

    func run() throws {
        guard let status = try top.status() else { return }
        guard status.kind == .folder, recorded.top.stamp.kind == .folder else {
            return try dispose(ofFile: top, at: .root)
        }
        try removeLinks()
        var pending: [(path: PackagePath, visits: Int)] = [(.root, 0)]
        while let (path, visits) = pending.popLast() {
            let address = try top.appending(path)
            // A program whose working folder this is can add to it until the moment that it goes.
            let remove = { try address.folder.removeFolder(address.name) }
            if visits > 0, try unless({ $0.isOccupied && visits < 100 }, remove) != nil { continue }
            pending.append((path, visits + 1))
            let folder = try address.folder.openForEmptying(address.name)
            let (listing, claim) = (try folder.list(), recorded.claimName(in: path))
            if listing.contains(where: { $0.name == claim }) { try resume(folder[claim], in: path) }
            for item in listing where item.name != claim {
                let path = path.appending(item.name)
                try unless(\.isGone) {
                    if item.kind != .folder {
                        try dispose(ofFile: folder[item.name], at: path)
                    } else if try recorded.folders[path] != nil || !dispose(ofStrayFolder: folder[item.name], at: path)
                    {
                        pending.append((path, 0))
                    }
                }
            }
        }
    }

    /// Returns false where the package has a folder at that path too, so that the items go there one by one.
    private func dispose(ofStrayFolder folder: ItemAddress, at path: PackagePath) throws -> Bool {
        if try carry(folder, to: path) { return true }
        if try live(path)?.status()?.kind == .folder { return false }
        try recovery.take(folder, as: origin.appending(path: path))
        return true
    }

    /// Goes on with a file that was claimed when its process was killed. Its inode tells the name that it had.
    private func resume(_ claim: ItemAddress, in folder: PackagePath) throws {
        guard let found = try claim.status() else { return }
        let known = [recorded.folders[folder], recorded.alternatives[folder]].flatMap { $0 ?? [:] }
        let owner = known.first {
            traits.hasStableInodes ? $1.isSameItem(as: found) : $1.hasStamp(of: found, on: traits)
        }
        let path = folder.appending(claim.name)
        guard let name = try owner?.key ?? live(path)?.folder.list().first(where: { $0.inode == found.inode })?.name
        else {
            return try recovery.take(claim, as: origin.appending(path: path))
        }
        try dispose(ofFile: claim, at: folder.appending(name))
    }

    /// Deals with `file`, which stands or stood at `path`.
    private func dispose(ofFile file: ItemAddress, at path: PackagePath) throws {
        guard let seen = try file.status() else { return }
        let versions = recorded.versions(at: path)
        // A file that is plainly another's is not claimed, so that it has its name whenever a kill comes.
        let mayBeKnown =
            seen.links > 1 || versions.contains { $0.isSameItem(as: seen) || $0.hasStamp(of: seen, on: traits) }
        let claimed = mayBeKnown && !path.isRoot ? file.folder[recorded.claimName(in: path.parent)] : file
        if claimed.name != file.name { try file.rename(to: claimed) }
        switch RetiredFate(try findings(on: claimed, at: path, versions: versions)) {
        case .delete:
            return try claimed.unlink()
        case .carry:
            if try carry(claimed, to: path) { return }
        case .supersede:
            guard let other = try live(path), try claimed.exchange(with: other) else { break }
            try Descriptor.sync([other.folder, claimed.folder])
            return try dispose(ofFile: claimed, at: path)
        case .recover:
            break
        }
        try recovery.take(claimed, as: origin.appending(path: path))
    }

    private func findings(on item: ItemAddress, at path: PackagePath, versions: [RecordedItem]) throws
        -> RetiredFate.Findings
    {
        guard let file = try item.status() else { throw SystemError.missing }
        var found = RetiredFate.Findings(role: versions.first?.role, hasOtherNames: file.links > 1)
        found.isUnchanged = try versions.contains { try $0.isUnchanged(item, file, on: traits) }
        found.isSharedFile = versions.contains { $0.isLink(file, on: traits) }
        found.isClutter = try file.kind == .file && item.isClutter(at: origin.appending(path: path))
        guard !found.isUnchanged, let place = try live(path) else { return found }
        found.place =
            switch try place.status() {
            case nil: .free
            case let other? where file.links > 1 && other.isSameItem(as: file): .holdsThisFile
            case let other? where versions.first?.hasStamp(of: other, on: traits) == true: .holdsRecordedVersion
            default: .holdsAnother
            }
        return found
    }

    /// The address in the package for a path below the top, or nil where its folder is gone.
    func live(_ path: PackagePath) throws -> ItemAddress? {
        path.isRoot ? nil : try site?.address(of: origin.appending(path: path))
    }

    /// Moves an item into the package. Returns false where its place is taken or gone.
    func carry(_ item: ItemAddress, to path: PackagePath) throws -> Bool {
        guard let place = try live(path),
            try unless({ $0.isOccupied || $0.isDenied }, { try item.rename(to: place) }) != nil
        else { return false }
        try Descriptor.sync([place.folder, item.folder])
        return true
    }
}
