/// Work on an item with all that is below it.
extension Descriptor {
    /// Visits the item `top` and all below it, by their paths from it, until `test` returns false.
    func allSatisfy(
        from top: FileName, _ test: (PackagePath, _ folder: Descriptor, FileName, FileStatus) throws -> Bool
    ) throws -> Bool {
        guard let status = try status(of: top), try test(.root, self, top, status) else { return false }
        var pending: [PackagePath] = status.kind == .folder ? [.root] : []
        while let path = pending.popLast() {
            try path.checkDepth()
            let folder = try openFolder(at: [top] + path.components)
            for name in try folder.list().map(\.name) {
                guard let found = try folder.status(of: name) else { continue }
                guard try test(path.appending(name), folder, name, found) else { return false }
                if found.kind == .folder { pending.append(path.appending(name)) }
            }
        }
        return true
    }

    /// Whether `top` is a SQLite database in use, or a folder with one that a program has open. A database in WAL mode
    /// commits without writing its own file.
    func holdsDatabaseInUse(_ top: FileName) throws -> Bool {
        try status(of: top) != nil
            && !allSatisfy(from: top) { path, folder, name, found in
                try !folder.isDatabaseInUse(name, status: found)
                    || (!path.isRoot && folder.uses(of: [(name, 0)]).first?.isLocked != true)
            }
    }

    /// Renames an item. A folder that cannot be renamed, or that is partly there already, goes item by item. So a call
    /// that was cut short can be undone by the opposite one.
    static func moveItemByItem(
        _ name: FileName, from source: Descriptor, to target: Descriptor, as newName: FileName
    )
        throws
    {
        do {
            return try source.rename(name, to: target, as: newName)
        } catch let error as SystemError where error == .crossesMount || error.isOccupied {
            guard try source.status(of: name)?.kind == .folder,
                try target.status(of: newName)?.kind ?? .folder == .folder
            else { throw error }
        }
        let status = try source.openFolder(name).status()
        let from = try source.openForEmptying(name)
        let isNew = try unless(\.isOccupied) { try target.makeFolder(newName, permissions: 0o700) } != nil
        let to = try target.openFolder(newName)
        if isNew {
            try AttributeWriter().apply(Attributes(status), extended: from.extendedAttributes(), to: to, at: .unknown)
            try Descriptor.sync([target, to])
        }
        for item in try from.list() { try moveItemByItem(item.name, from: from, to: to, as: item.name) }
        // A folder that was there has its mode already, unless that had to be lifted.
        if isNew || status.permissions & 0o700 != 0o700 { try to.setPermissions(status.permissions) }
        try Descriptor.sync([from, to])
        try source.removeFolder(name)
    }
}
