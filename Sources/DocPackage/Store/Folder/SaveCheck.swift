/// Looks at the live package before a save: is all that it touches still as it was opened, and may it be changed?
struct SaveCheck {
    let root: Descriptor
    let package: SystemPath
    let index: FolderIndex
    let plan: SavePlan
    let progress: PackageProgress

    /// An item that the save removes or replaces.
    struct Dropped {
        let path: PackagePath
        let node: PackageNode
        let entry: IndexEntry
    }

    private func display(_ path: PackagePath) -> SystemPath { package.appending(path.components) }

    /// Loads all that the save drops, for the record and for the snapshots that will outlive it.
    func droppedItems(detaching: Bool) throws -> [Dropped] {
        var dropped: [Dropped] = []
        for change in plan.changes where !change.isOfFolderItself {
            try change.old?.walk(at: change.path) { path, node in
                try progress.checkCancellation()
                // A socket that a save left out is in the tree and not on disk.
                guard let entry = index.locked({ index.entry(at: path) }) else {
                    guard node.kind == .special else { throw PackageError.conflict(display(path)) }
                    return false
                }
                _ = try node.symlinkTarget()
                if detaching, node.kind != .file { try node.origin?.detach() }
                dropped.append(Dropped(path: path, node: node, entry: entry))
                return true
            }
        }
        return dropped
    }

    /// Throws `conflict` unless `dropped` is unchanged, and the places of additions are free.
    func requireUnchanged(_ dropped: [Dropped], listingFolders: Bool = true) throws {
        var conflicts: [PackagePath] = []
        for item in dropped where try !isUnchanged(item, listingFolders: listingFolders) { conflicts.append(item.path) }
        for change in plan.changes where change.old == nil || change.isOfFolderItself {
            let folder = change.isOfFolderItself ? change.path : change.path.parent
            if try liveFolder(folder) == nil || (change.old == nil && occupant(of: change.path) == .exact) {
                conflicts.append(change.path)
            }
        }
        if let first = conflicts.first { throw PackageError.conflict(display(first), more: conflicts.count - 1) }
    }

    private func isUnchanged(_ item: Dropped, listingFolders: Bool) throws -> Bool {
        let entry = item.entry
        do {
            if index.locked({ entry.digest != nil }) {
                _ = try index.openFile(entry, distrustingYouth: true, progress: progress)
                return true
            }
            let target = try item.node.symlinkTarget()
            return try index.reach(entry) { folder, name in
                guard let found = try folder.status(of: name), found.kind == entry.kind else { return false }
                if found.kind == .folder {
                    return try !listingFolders
                        || Set(folder.openFolder(name).list().map(\.name)) == Set((entry.children ?? [:]).keys)
                }
                if index.accepts(found, for: entry) { return true }
                guard let target, try folder.readSymlink(name) == target else { return false }
                entry.pin(found)
                return true
            }
        } catch PackageError.Code.changedOnDisk {
            return false
        }
    }

    private func liveFolder(_ path: PackagePath) throws -> Descriptor? {
        try attempt("open it", display(path)) { try unless(\.isGone) { try root.openFolder(at: path.components) } }
    }

    private enum Occupant {
        case nobody, exact
        /// The file system takes the name for another, such as the same one in another letter case.
        case alias
    }

    private func occupant(of path: PackagePath) throws -> Occupant {
        guard let name = path.name, let folder = try liveFolder(path.parent), try folder.status(of: name) != nil else {
            return .nobody
        }
        return try folder.list().contains { $0.name == name } ? .exact : .alias
    }

    /// The plan's method, or a wider one where this file system or these permissions rule it out.
    func method() throws -> SavePlan.Method {
        for path in Set(plan.changes.filter { !$0.isOfFolderItself }.map(\.path.parent) + [.root]) {
            guard try !isWritable(path) else { continue }
            throw PackageError(
                .readOnly, at: display(path).location,
                reason: "this \(path.isRoot ? "package" : "folder") is read-only",
                suggestion: "Make it writable, or save under another name")
        }
        // Staging the folder tells a change of letter case from two names that collide.
        let hasAlias = try plan.changes.contains { try $0.old == nil && occupant(of: $0.path) == .alias }
        switch plan.method {
        case .item(let path) where try !hasAlias && isRenamable(path): return plan.method
        case .move(let from, _) where try !hasAlias && isRenamable(from): return plan.method
        case .item, .move, .folder: return .folder(try stagedFolder())
        }
    }

    /// The deepest folder around the changes that can be exchanged.
    func stagedFolder() throws -> PackagePath {
        var folder = plan.commonFolder
        while try !folder.isRoot && !(isRenamable(folder) && isWritable(folder.parent)) { folder = folder.parent }
        return folder
    }

    private func isWritable(_ path: PackagePath) throws -> Bool { try liveFolder(path)?.isWritable() ?? true }

    /// A folder moves to another parent only where it can be written itself, before the save and after it.
    private func isRenamable(_ path: PackagePath) throws -> Bool {
        let new = plan.changes.first { $0.path == path }?.new
        let willBeWritable = try new?.kind != .folder || (new?.permissions() ?? 0o700) & 0o700 == 0o700
        guard let name = path.name, try liveFolder(path.parent)?.status(of: name)?.kind == .folder else {
            return willBeWritable
        }
        return try willBeWritable && isWritable(path)
    }
}
