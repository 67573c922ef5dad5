/// Work on an item with all that is below it.
extension ItemAddress {
    /// Visits the item and all below it, by their paths from it, until `test` returns false.
    func allSatisfy(_ test: (PackagePath, ItemAddress, FileStatus) throws -> Bool) throws -> Bool {
        guard let status = try status(), try test(.root, self, status) else { return false }
        var pending: [PackagePath] = status.kind == .folder ? [.root] : []
        while let path = pending.popLast() {
            try path.checkDepth()
            let folder = try openFolder(at: path)
            for name in try folder.list().map(\.name) {
                guard let found = try folder.status(of: name) else { continue }
                guard try test(path.appending(name), folder[name], found) else { return false }
                if found.kind == .folder { pending.append(path.appending(name)) }
            }
        }
        return true
    }

    /// Whether this is a SQLite database in use, or a folder with one that a program has open. A database in WAL mode
    /// commits without writing its own file.
    func holdsDatabaseInUse() throws -> Bool {
        try exists()
            && !allSatisfy { path, item, found in
                try !item.folder.isDatabaseInUse(item.name, status: found)
                    || (!path.isRoot && item.folder.uses(of: [(item.name, 0)]).first?.isLocked != true)
            }
    }

    /// Renames the item. A folder that cannot be renamed, or that is partly there already, goes item by item. So a call
    /// that was cut short can be undone by the opposite one.
    func moveItemByItem(to target: ItemAddress) throws {
        do {
            return try rename(to: target)
        } catch let error as SystemError where error == .crossesMount || error.isOccupied {
            guard try status()?.kind == .folder, try target.status()?.kind ?? .folder == .folder else { throw error }
        }
        let status = try openFolder().status()
        let from = try folder.openForEmptying(name)
        let isNew = try unless(\.isOccupied) { try target.folder.makeFolder(target.name, permissions: 0o700) } != nil
        let to = try target.openFolder()
        if isNew {
            try AttributeWriter().apply(Attributes(status), extended: from.extendedAttributes(), to: to, at: .unknown)
            try Descriptor.sync([target.folder, to])
        }
        for item in try from.list() { try from[item.name].moveItemByItem(to: to[item.name]) }
        // A folder that was there has its mode already, unless that had to be lifted.
        if isNew || status.permissions & 0o700 != 0o700 { try to.setPermissions(status.permissions) }
        try Descriptor.sync([from, to])
        try folder.removeFolder(name)
    }
}
