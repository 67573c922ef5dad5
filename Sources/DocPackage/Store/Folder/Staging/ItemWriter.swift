/// Makes single files, folders and symlinks in a stage. Several threads may share one.
struct ItemWriter: Sendable {
    /// What an item is to have beside its contents.
    struct Desired {
        var attributes: Attributes
        var extended: ExtendedAttributes
        /// Permissions to which the umask does not apply.
        var exactPermissions: UInt16?
    }

    let package: SystemPath
    let syncs: SyncBatch
    let attributes: AttributeWriter
    let progress: PackageProgress
    /// Whether the nodes will stand for the new items, so that the index has to know these.
    let isIndexed: Bool
    /// Permissions for the owner on top of those that items have.
    var addedPermissions: UInt16 = 0

    func desired(of node: PackageNode) throws -> Desired {
        // The node must not keep the old item alive.
        if isIndexed { try node.origin?.detach() }
        var attributes = try node.attributes()
        attributes.permissions = attributes.permissions.map { $0 | addedPermissions }
        return Desired(
            attributes: attributes, extended: try node.origin?.extendedAttributes() ?? [:],
            exactPermissions: node.chosenPermissions)
    }

    /// Runs one step, and explains its failure. In a fresh folder, a name is taken only by one that looks different.
    func making<Value>(_ path: PackagePath, _ body: () throws -> Value) throws -> Value {
        try progress.checkCancellation()
        return try attempt("save it", package.appending(path)) {
            guard let value = try unless(\.isOccupied, body) else {
                throw PackageError.nameCollision(package.appending(path))
            }
            return value
        }
    }

    /// Makes the item for `path`, which is no folder. Returns what the index has to know of it.
    func write(_ node: PackageNode, for path: PackagePath, at item: ItemAddress, like desired: Desired) throws
        -> StagedItem?
    {
        switch node.payload {
        case .file(let content):
            let (file, fingerprint) = try write(content, for: path, at: item, like: desired)
            guard isIndexed else { return nil }
            let hash = fingerprint == nil ? try file.extendedAttributes().hashValue : nil
            return StagedItem(
                path: path, node: node, status: try file.status(), fingerprint: fingerprint, attributeHash: hash)
        case .symlink(let target):
            try makeSymlink(to: target.get(), for: path, at: item, like: desired.attributes)
        case .special, .folder:
            let makeFIFO = { try item.folder.makeFIFO(item.name, permissions: desired.attributes.permissions ?? 0o666) }
            guard case .special(isFIFO: true) = node.payload, try unless(\.isRefusal, makeFIFO) != nil else {
                attributes.noteLeftOut(at: package.appending(path).location)
                return nil
            }
        }
        return isIndexed ? try item.status().map { StagedItem(path: path, node: node, status: $0) } : nil
    }

    private func write(_ content: FileContent, for path: PackagePath, at item: ItemAddress, like desired: Desired)
        throws -> (Descriptor, Fingerprint?)
    {
        let file = try item.folder.createFile(
            item.name, permissions: AttributeWriter.initialPermissions(for: desired.attributes, isFolder: false))
        let cursor = try content.open()
        let cloned = try cursor.clone(into: file)
        var fingerprint = cloned == 0 && isIndexed ? Fingerprint.Builder() : nil
        try progress.advance(cloned)
        try cursor.forEachChunk(size: content.size()) { chunk in
            try file.write(chunk)
            fingerprint?.add(chunk)
            try progress.advance(Int64(chunk.count))
        }
        if let time = desired.attributes.modified { try unless(\.isRefusal) { try file.setModified(time) } }
        try attributes.apply(
            desired.attributes, extended: desired.extended, to: file, at: package.appending(path).location)
        if let exact = desired.exactPermissions, desired.attributes.owner == nil {
            try unless(\.isRefusal) { try file.setPermissions(exact) }
        }
        try syncs.add(file)
        return (file, fingerprint?.value)
    }

    /// Makes a folder that its owner can fill. Returns it, and the permissions that it is to have in the end if they
    /// are others.
    func makeFolder(for path: PackagePath, at item: ItemAddress, like desired: Desired) throws -> (
        folder: Descriptor, lastPermissions: UInt16?
    ) {
        try item.folder.makeFolder(
            item.name, permissions: AttributeWriter.initialPermissions(for: desired.attributes, isFolder: true))
        let folder = try item.openFolder()
        try attributes.apply(
            desired.attributes, extended: desired.extended, to: folder, at: package.appending(path).location)
        guard desired.exactPermissions == nil, let wanted = desired.attributes.permissions, wanted & 0o700 != 0o700
        else {
            return (folder, desired.exactPermissions)
        }
        return (folder, try folder.status().permissions & (wanted | 0o7077))
    }

    private func makeSymlink(to target: [UInt8], for path: PackagePath, at item: ItemAddress, like old: Attributes)
        throws
    {
        let (folder, name) = (item.folder, item.name)
        guard try unless(\.isRefusal, { try folder.makeSymlink(name, to: target) }) != nil else {
            throw PackageError(
                .unsupported, at: package.appending(path).location, reason: "this file system cannot hold a symlink",
                suggestion: "Replace the symlink with a file, or save to another disk")
        }
        if let time = old.modified { try unless(\.isRefusal) { try folder.setModified(of: name, to: time) } }
        if let owner = old.owner, attributes.keepsOwners {
            try unless(\.isRefusal) { try folder.setOwner(of: name, to: owner) }
        }
    }
}
