/// The rename that makes a staged item live. It destroys nothing: what it replaces ends up in the stage.
///
/// The order that makes a save durable:
/// 1. The staged item and the record are synced (`SyncBatch`).
/// 2. `perform` renames.
/// 3. `confirm` syncs the folders on both sides of the rename.
/// 4. Only then is anything retired deleted (`Retirement`).
struct Commit {
    let stage: Stage
    /// The folder that holds the item, and the item's name in it.
    let folder: Descriptor
    let name: FileName

    /// Puts `new` where nothing is.
    func add() throws { try stage.folder.rename(Stage.new, to: folder, as: name) }

    /// Replaces the item with `new`, or removes it, and returns the name that the old item has in the stage. Without a
    /// record there is no old item.
    func perform(_ record: StageRecord?) throws -> FileName? {
        guard let record else {
            try add()
            return nil
        }
        if record.stagedInode != nil {
            if try stage.folder.exchange(Stage.new, with: name, in: folder) { return Stage.new }
        } else if try unless({ $0 == .crossesMount }, { try folder.rename(name, to: stage.folder, as: Stage.old) })
            != nil
        {
            return Stage.old
        }
        try swapInSteps(record)
        return Stage.old
    }

    /// Without an exchange, the package is incomplete between two renames. The armed stage tells every opener so.
    private func swapInSteps(_ record: StageRecord) throws {
        try stage.arm(for: record.package)
        do {
            try stage.parent.sync()
            if try unless({ $0 == .crossesMount }, { try folder.rename(name, to: stage.folder, as: Stage.old) }) == nil
            {
                try stage.folder.createFile(Stage.piecemeal, permissions: 0o600).sync()
                try stage.folder.sync()
                try Self.move(name, from: folder, to: stage.folder, as: Stage.old)
            }
            if record.stagedInode == nil { try stage.disarm() } else { try add() }
        } catch {
            try? rollBack()
            throw error
        }
        // An armed stage without `new` counts as committed, so this may fail.
        try? stage.disarm()
    }

    /// Puts back what an unfinished swap has moved aside.
    func rollBack() throws {
        if try stage.folder.status(of: Stage.old) != nil {
            // Unless the item was taken apart, whatever is in its place now is somebody else's, and is left whole.
            let isPiecemeal = try stage.folder.status(of: Stage.piecemeal) != nil
            try unless(\.isOccupied) {
                try isPiecemeal
                    ? Self.move(Stage.old, from: stage.folder, to: folder, as: name)
                    : stage.folder.rename(Stage.old, to: folder, as: name)
            }
            try folder.sync()
        }
        try stage.disarm()
    }

    /// Throws `unconfirmed`.
    func confirm(_ path: SystemPath) throws { try Self.confirm([folder, stage.folder], of: path) }

    static func confirm(_ folders: [Descriptor], of path: SystemPath) throws {
        do {
            try Descriptor.sync(folders)
        } catch let error as SystemError {
            throw PackageError(
                .unconfirmed, at: path.location,
                reason: "it was changed, but the disk did not confirm that: \(error)",
                suggestion: "Check the disk, and keep a copy elsewhere", underlying: error.posixError)
        }
    }

    /// Renames an item. A folder that cannot be renamed, as in the lower layer of overlayfs, or that is partly there
    /// already, goes item by item. So a call that was cut short can be undone by the opposite one.
    private static func move(_ name: FileName, from source: Descriptor, to target: Descriptor, as newName: FileName)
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
            var writer = AttributeWriter()
            try writer.apply(
                Attributes(status), extended: try from.extendedAttributes(), to: to, path: SystemPath(names: []))
        }
        for item in try from.list() { try move(item.name, from: from, to: to, as: item.name) }
        try to.setPermissions(status.permissions)
        try source.removeFolder(name)
    }
}
