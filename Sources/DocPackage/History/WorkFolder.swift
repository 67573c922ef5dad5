/// The private folder around one working copy. It is locked while this lives, which keeps it from being pruned.
final class WorkFolder {
    private static let prefix: String = "docpkg-work-"
    /// The seconds for which a copy that nobody changes stays.
    private static let patience: Int64 = 90 * 86_400

    let path: SystemPath
    private let lease: FolderLease

    /// Makes one in the state folder's `work`, or else in the temporary folder.
    init(outside package: SystemPath, state: SystemPath?) throws {
        let name = { FileName(Self.prefix + String(UInt64.random(in: 0 ... .max), radix: 16)) }
        if let place = state?.appending(["work"]), !package.contains(place), let shelf = try? place.makePrivateFolder(),
            let made = try? FolderLease.make(in: shelf, named: name)
        {
            (path, lease) = (place.appending([made.name]), made)
            // Work that could not be saved stays here, and lasts only if the folder's own entry does.
            try? shelf.sync()
            try? Self.prune(shelf)
        } else {
            let parent = SystemPath.temporaryFolder
            lease = try attempt("make a working copy there (TMPDIR chooses the folder)", parent) {
                try FolderLease.make(in: parent.openForSearch(), named: name)
            }
            path = parent.appending([lease.name])
        }
    }

    func delete() { try? path.parent.openFolder().deleteTree(path.name) }

    /// Deletes the copies that have been given up. One that cannot be looked through stays.
    private static func prune(_ shelf: Descriptor) throws {
        let cutoff = Timestamp.now.adding(seconds: -patience)
        for item in try shelf.list() where item.name.bytes.starts(with: prefix.utf8) {
            guard (try? isUnchanged(shelf.openFolder(item.name), since: cutoff)) == true,
                let lease = try? FolderLease(claiming: item.name, in: shelf)
            else { continue }
            withExtendedLifetime(lease) { try? shelf.deleteTree(item.name) }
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
