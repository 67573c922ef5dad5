extension Descriptor {
    /// Opens a folder of this library's own to empty it, and first lifts its protection. It refuses to cross a mount.
    func openForEmptying(_ name: FileName) throws -> Descriptor {
        guard let status = try status(of: name), status.kind == .folder else { throw SystemError.missing }
        guard status.sharesMount(with: try self.status()) else { throw SystemError.crossesMount }
        if status.permissions & 0o700 != 0o700 {
            try unless(\.isRefusal) { try setPermissions(of: name, to: status.permissions | 0o700) }
        }
        return try openFolder(name)
    }

    /// Deletes an item that this library made, with all that is below it. It holds few descriptors at any depth.
    func deleteTree(_ top: FileName) throws {
        guard let status = try status(of: top) else { return }
        guard status.kind == .folder else { return try unlink(top) }
        var folders = [[top]]
        var next = 0
        while next < folders.count {
            let path = folders[next]
            let folder = try openFolder(at: path.dropLast()).openForEmptying(path[path.count - 1])
            for item in try folder.list() {
                if item.kind == .folder { folders.append(path + [item.name]) } else { try folder.unlink(item.name) }
            }
            next += 1
        }
        for path in folders.reversed() { try openFolder(at: path.dropLast()).removeFolder(path[path.count - 1]) }
    }
}
