/// Refuses a save that would replace, remove or move a SQLite database which a program has open, or part it from its
/// sidecar files, or give it those of another.
extension FolderSave {
    /// Throws `conflict`.
    func requireNoOpenDatabase(_ update: IndexUpdate) throws {
        var files = Array(plan.itemPaths) + update.dropped.filter { $0.entry.kind == .file }.map(\.path)
        for (item, _) in update.moved where item.entry.kind == .folder { files += try suspects(below: item.path) }
        let candidates = files.flatMap { path in
            [path] + [path.name?.databaseOfSidecar.map(path.parent.appending)].compactMap { $0 }
        }
        for (parent, paths) in Dictionary(grouping: Set(candidates), by: \.parent) {
            guard let folder = try readableFolder(parent) else { continue }
            for name in paths.compactMap(\.name) {
                guard let status = try folder.status(of: name), try folder.isDatabaseInUse(name, status: status) else {
                    continue
                }
                // Nobody has a database open that has no lock, so it may go if its sidecars go with it.
                let sidecars = try Sidecar.allCases.filter { try folder.status(of: $0, beside: name) != nil }.map(
                    name.appending)
                let isWhole = ([name] + sidecars).map(parent.appending).allSatisfy(plan.touches)
                let location = lock.path.appending(parent.appending(name)).location
                if try folder.uses(of: ([name] + sidecars).map { ($0, 0) }).contains(where: \.isLocked) {
                    throw PackageError(
                        .conflict, at: location,
                        reason: "this database is in use, and saving would take it from the program that has it open",
                        suggestion:
                            "Close that program, or leave the database and its -journal, -wal and -shm files as they are"
                    )
                }
                guard !isWhole else { continue }
                throw PackageError(
                    .conflict, at: location,
                    reason:
                        "this database was left in use, and saving would part it from its -journal, -wal or -shm file",
                    suggestion: "Read it once with sqlite3 or its own program, or move or remove those files with it")
            }
        }
        for change in plan.items where change.old == nil { try requireNoStraySidecar(of: change) }
    }

    private func readableFolder(_ path: PackagePath) throws -> Descriptor? {
        try unless(\.isOutOfReach) { try lock.item.openFolder(at: path.components) }
    }

    private func requireNoStraySidecar(of addition: NodeChange) throws {
        let parent = addition.path.parent
        guard let name = addition.path.name, let size = try addition.new?.content?.size(), size > 0,
            FileUse.isDatabaseSize(size), let folder = try readableFolder(parent),
            let stray = try folder.pendingSidecar(beside: name).map({ parent.appending(name.appending($0)) }),
            !plan.touches(stray)
        else { return }
        throw PackageError(
            .conflict, at: lock.path.appending(stray).location,
            reason: "another database left this, and SQLite would damage the new \(name) with it",
            suggestion: "Move it away first")
    }

    /// The files of a folder that moves. In a large one, only those that have the names of sidecars.
    private func suspects(below top: PackagePath) throws -> [PackagePath] {
        var (found, pending) = ([PackagePath](), [top])
        while let path = pending.popLast() {
            try path.checkDepth()
            for item in try unless(\.isOutOfReach, { try readableFolder(path)?.listInAnyOrder() ?? [] }) ?? [] {
                if item.kind == .folder {
                    pending.append(path.appending(item.name))
                } else if found.count < CommitChoice.mostLinks || item.name.databaseOfSidecar != nil {
                    found.append(path.appending(item.name))
                }
            }
        }
        return found
    }
}
