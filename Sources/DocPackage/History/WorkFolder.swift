/// The private folder around one working copy. It is locked while this lives, which keeps it from being pruned.
final class WorkFolder {
    private static let prefix: String = "docpkg-work-"
    /// The seconds for which a copy that nobody changes stays.
    private static let patience: Int64 = 90 * 86_400

    let path: SystemPath
    private let lock: Descriptor

    /// Makes one in the state folder's `work`, or else in the temporary folder.
    init(outside package: SystemPath, state: SystemPath?) throws {
        let name = FileName(Self.prefix + String(UInt64.random(in: 0 ... .max), radix: 16))
        if let place = state?.appending(["work", name]), !package.contains(place),
            let made = try? place.makePrivateFolder()
        {
            (path, lock) = (place, made)
            try? Self.prune(place.parent.openFolder())
        } else {
            let parent = SystemPath.temporaryFolder
            path = parent.appending([name])
            lock = try attempt("make a working copy there (TMPDIR chooses the folder)", parent) {
                let folder = try parent.openForSearch()
                try folder.makeFolder(name, permissions: 0o700)
                return try folder.openFolder(name)
            }
        }
        // Where the file system has no locks, pruning cannot take one either.
        _ = try? lock.tryLock(.exclusive)
    }

    deinit { lock.unlock() }

    func delete() { try? path.parent.openFolder().deleteTree(path.name) }

    /// Deletes the copies that have been given up. One that cannot be looked through stays.
    private static func prune(_ shelf: Descriptor) throws {
        let cutoff = Timestamp.now.adding(seconds: -patience)
        for item in try shelf.list() where item.name.bytes.starts(with: prefix.utf8) {
            guard let folder = try? shelf.openFolder(item.name), (try? isUnchanged(folder, since: cutoff)) == true,
                (try? folder.tryLock(.exclusive)) == true
            else { continue }
            try? shelf.deleteTree(item.name)
        }
    }

    private static func isUnchanged(_ top: Descriptor, since cutoff: Timestamp) throws -> Bool {
        guard try top.status().modified < cutoff else { return false }
        var pending = [PackagePath.root]
        while let path = pending.popLast() {
            try path.checkDepth()
            let folder = try top.openFolder(at: path.components)
            for item in try folder.list() {
                guard let status = try folder.status(of: item.name), status.modified < cutoff else { return false }
                if status.kind == .folder { pending.append(path.appending(item.name)) }
            }
        }
        return true
    }
}
