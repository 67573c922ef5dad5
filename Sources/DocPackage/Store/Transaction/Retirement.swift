/// Empties one item that a commit retired into its stage. `RetiredFate` decides on each file.
///
/// A file is claimed, by a rename to a private name in its folder, before the look that decides on it. So nobody can
/// replace it between that look and the deletion. Every step can be repeated after a kill.
struct Retirement {
    let stage: Stage
    /// The name of the retired item in the stage. All paths here start from that item.
    let top: FileName
    let recorded: RecordedTree
    /// Where the item was in the package.
    let origin: PackagePath
    /// Nil where the package that the stage belongs to is not to be had, so that nothing goes into it.
    let site: PackageSite?
    let traits: FileSystemTraits
    let recovery: RecoveryFolder

    func run() throws {
        guard let status = try stage.folder.status(of: top) else { return }
        guard status.kind == .folder, recorded.top.stamp.kind == .folder else {
            return try dispose(ofFile: top, in: stage.folder, at: .root, known: recorded.inventory)
        }
        try removeLinks()
        var pending: [(path: PackagePath, visits: Int)] = [(.root, 0)]
        while let (path, visits) = pending.popLast() {
            let (parent, name) = (
                try stage.folder.openFolder(at: ([top] + path.components).dropLast()), path.name ?? top
            )
            // A program whose working folder this is can add to it until the moment that it goes.
            if visits > 0, try unless({ $0.isOccupied && visits < 100 }, { try parent.removeFolder(name) }) != nil {
                continue
            }
            pending.append((path, visits + 1))
            let folder = try parent.openForEmptying(name)
            let known = recorded.inventory.folder(at: path) ?? Inventory()
            let (listing, claim) = (try folder.list(), known.claimName)
            if listing.contains(where: { $0.name == claim }) { try resumeClaim(in: folder, at: path, known: known) }
            for item in listing where item.name != claim {
                let path = path.appending(item.name)
                try unless(\.isGone) {
                    if item.kind != .folder {
                        try dispose(ofFile: item.name, in: folder, at: path, known: known)
                    } else if try known.folders[item.name] != nil
                        || !dispose(ofStrayFolder: item.name, in: folder, at: path)
                    {
                        pending.append((path, 0))
                    }
                }
            }
        }
    }

    /// Returns false where the package has a folder at that path too, so that the items go there one by one.
    private func dispose(ofStrayFolder name: FileName, in folder: Descriptor, at path: PackagePath) throws -> Bool {
        if try carry(name, from: folder, to: path) { return true }
        if try live(path)?.status?.kind == .folder { return false }
        try recovery.take(name, from: folder, as: origin.appending(path: path))
        return true
    }

    /// Goes on with a file that was claimed when its process was killed. Its inode tells the name that it had.
    private func resumeClaim(in folder: Descriptor, at path: PackagePath, known: Inventory) throws {
        let claim = known.claimName
        guard let found = try folder.status(of: claim) else { return }
        let owner = (Array(known.files) + known.alternatives).first {
            traits.hasStableInodes ? $1.isSameItem(as: found) : $1.hasStamp(of: found, on: traits)
        }
        let name = try owner?.key ?? live(path.appending(claim))?.folder.list().first { $0.inode == found.inode }?.name
        guard let name else {
            return try recovery.take(claim, from: folder, as: origin.appending(path: path).appending(claim))
        }
        try dispose(ofFile: claim, in: folder, at: path.appending(name), known: known)
    }

    /// Deals with the item at `name`, which stands or stood at `path`.
    private func dispose(ofFile name: FileName, in folder: Descriptor, at path: PackagePath, known: Inventory) throws {
        guard let seen = try folder.status(of: name) else { return }
        let versions = path.name.map { [known.files[$0], known.alternatives[$0]].compactMap { $0 } } ?? [recorded.top]
        // A file that is plainly another's is not claimed, so that it has its name whenever a kill comes.
        let mayBeKnown =
            seen.links > 1 || versions.contains { $0.isSameItem(as: seen) || $0.hasStamp(of: seen, on: traits) }
        var name = name
        if mayBeKnown, !path.isRoot, case let claim = known.claimName, name != claim {
            try folder.rename(name, to: folder, as: claim)
            name = claim
        }
        switch RetiredFate(try findings(on: name, in: folder, at: path, versions: versions)) {
        case .delete:
            return try folder.unlink(name)
        case .carry:
            if try carry(name, from: folder, to: path) { return }
        case .supersede:
            guard let (liveFolder, liveName, _) = try live(path),
                try folder.exchange(name, with: liveName, in: liveFolder)
            else { break }
            try Descriptor.sync([liveFolder, folder])
            return try dispose(ofFile: name, in: folder, at: path, known: known)
        case .recover:
            break
        }
        try recovery.take(name, from: folder, as: origin.appending(path: path))
    }

    private func findings(on name: FileName, in folder: Descriptor, at path: PackagePath, versions: [RecordedItem])
        throws
        -> RetiredFate.Findings
    {
        guard let file = try folder.status(of: name) else { throw SystemError.missing }
        var found = RetiredFate.Findings(role: versions.first?.role, hasOtherNames: file.links > 1)
        found.isUnchanged = try versions.contains { try $0.isUnchanged(name, file, in: folder, on: traits) }
        found.isSharedFile = versions.contains { $0.isLink(file, on: traits) }
        found.isClutter = file.kind == .file && origin.appending(path: path).isClutter
        guard !found.isUnchanged, let place = try live(path) else { return found }
        found.place =
            switch place.status {
            case nil: .free
            case let other? where file.links > 1 && other.isSameItem(as: file): .holdsThisFile
            case let other? where versions.first?.hasStamp(of: other, on: traits) == true: .holdsRecordedVersion
            default: .holdsAnother
            }
        return found
    }

    /// The place in the package for a path below the top, or nil where its folder is gone.
    func live(_ path: PackagePath) throws -> (folder: Descriptor, name: FileName, status: FileStatus?)? {
        path.isRoot ? nil : try site?.place(of: origin.appending(path: path))
    }

    /// Moves an item into the package. Returns false where its place is taken or gone.
    private func carry(_ name: FileName, from source: Descriptor, to path: PackagePath) throws -> Bool {
        guard let (folder, liveName, _) = try live(path),
            try unless({ $0.isOccupied || $0.isDenied }, { try source.rename(name, to: folder, as: liveName) }) != nil
        else { return false }
        try Descriptor.sync([folder, source])
        return true
    }
}
