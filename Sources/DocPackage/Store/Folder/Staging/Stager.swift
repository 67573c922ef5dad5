/// Builds the new item in a stage, from nodes. `Stager+Mirror` adds what it takes from the live package.
///
/// Folders wait in a queue and are opened by path, so that few descriptors are open at any depth.
final class Stager {
    /// What staging needs to know of the live package.
    struct Live {
        let root: Descriptor
        let index: FolderIndex
        /// By path. Folders that are only on the way to a change are not among them.
        let changes: [PackagePath: NodeChange]
        /// The files that the save drops, by the identity of their nodes. Each can be linked to one new place.
        var dropped: [ObjectIdentifier: (node: PackageNode, entry: IndexEntry)]
    }

    /// An item that was made from a node.
    struct Built {
        let path: PackagePath
        let node: PackageNode
        let entry: IndexEntry
        /// The entry was in the index before, at another place.
        let isMoved: Bool
    }

    enum FolderJob {
        case build(PackageNode)
        case mirror
    }

    let stage: Stage
    let package: SystemPath
    /// The path in the package of the item that is being built, and its name in the stage.
    private(set) var top: PackagePath
    private var topName: FileName = Stage.new
    /// Nil where no snapshot outlives the save, so that the index need not follow it.
    let window: TrustWindow?
    /// Covers the ctimes that this save's links cause.
    let excuse: TrustWindow
    let progress: PackageProgress
    var live: Live?
    var mirror: Mirror = Mirror()
    var syncs: SyncBatch
    var attributes: AttributeWriter = AttributeWriter()
    /// Permissions for the owner on top of those that items have.
    var addedPermissions: UInt16 = 0
    var pending: [(path: PackagePath, job: FolderJob)] = []
    /// Folders that still lack their time and their last permissions, each before those in it.
    var unfinished: [(path: PackagePath, permissions: UInt16?, modified: Timestamp?)] = []
    private(set) var built: [Built] = []
    private var moved: Set<ObjectIdentifier> = []
    private var leftOut: [PackageNotice] = []

    init(stage: Stage, package: SystemPath, top: PackagePath, window: TrustWindow?, progress: PackageProgress) throws {
        self.stage = stage
        self.package = package
        self.top = top
        self.window = window
        excuse = window ?? TrustWindow()
        self.progress = progress
        syncs = try SyncBatch(stage: stage)
    }

    var notices: [PackageNotice] { leftOut + attributes.notices }

    func display(_ path: PackagePath) -> SystemPath { package.appending(path.components) }

    func stagedFolder(_ path: PackagePath) throws -> Descriptor {
        try stage.folder.openFolder(at: [topName] + path.relative(to: top).components)
    }

    /// Stages `node` as `new`, or the live folder with its changes for nil.
    func run(_ node: PackageNode?) throws {
        let files = try survey(
            node.map { [$0] } ?? live?.changes.values.filter { !$0.isOfFolderItself }.compactMap(\.new) ?? [])
        // Files can be written in any order where no index follows them, and none comes from a live package.
        try build(
            node, crowd: window == nil && live == nil && files >= ParallelFileWriter.fewest ? ParallelFileWriter() : nil
        )
    }

    /// Stages the new item of each change by itself, as if it were born in its live folder. Returns their names.
    func buildApart(_ changes: [NodeChange]) throws -> [(name: FileName, path: PackagePath)] {
        let whole = top
        defer { (top, topName) = (whole, Stage.new) }
        _ = try survey(changes.compactMap(\.new))
        return try changes.filter { $0.new != nil }.enumerated().map { number, change in
            if let folder = try live?.root.openFolder(at: change.path.parent.components) {
                try AttributeWriter.makeStage(stage, inheritLike: folder)
            }
            (top, topName) = (change.path, Stage.arrivalName(number + 1))
            try build(change.new, crowd: nil)
            return (topName, top)
        }
    }

    /// Holds what is to be written against the limits, tells `progress` of it, and returns the number of files.
    private func survey(_ nodes: [PackageNode]) throws -> Int {
        var unpacked = UnpackedSize()
        var files = 0
        for node in nodes {
            try node.walk(at: .root) { _, item in
                try unpacked.add(item.content)
                if let content = item.content { progress.expect(try content.size()) }
                files += item.kind == .file ? 1 : 0
                return true
            }
        }
        return files
    }

    private func build(_ node: PackageNode?, crowd: ParallelFileWriter?) throws {
        var crowd = crowd
        defer { unfinished = [] }
        if let node { try place(node, at: top, in: stage.folder) } else { pending = [(top, .mirror)] }
        while let (path, job) = pending.popLast() {
            try path.checkDepth()
            try making(path) {
                let parent = path == top ? stage.folder : try stagedFolder(path.parent)
                guard case .build(let node) = job else { return try mirrorFolder(path, in: parent) }
                let folder = try makeFolder(
                    path, in: parent, like: try desired(of: node), exact: node.chosenPermissions)
                try remember(node, at: path, status: folder.status())
                for (name, child) in try node.listing()?.items ?? [] {
                    if try crowd?.take(child, named: name, in: path) == true { continue }
                    try place(child, at: path.appending(name), in: folder)
                }
            }
        }
        try crowd?.write(for: self)
        try linkUnchanged()
        for (path, permissions, modified) in unfinished.reversed() {
            try making(path) {
                let folder = try stagedFolder(path)
                if let modified { try unless(\.isRefusal) { try folder.setModified(modified) } }
                if let permissions { try unless(\.isRefusal) { try folder.setPermissions(permissions) } }
                try syncs.add(folder)
            }
        }
    }

    func stagedName(_ path: PackagePath) -> FileName { path == top ? topName : path.name ?? topName }

    /// Runs one step, and explains its failure. In a fresh folder, a name is taken only by one that looks different.
    func making<Value>(_ path: PackagePath, _ body: () throws -> Value) throws -> Value {
        try progress.checkCancellation()
        return try attempt("save it", display(path)) {
            guard let value = try unless(\.isOccupied, body) else {
                throw PackageError(
                    .nameCollision, at: display(path).location,
                    reason: "this file system cannot tell the name from another in the same folder",
                    suggestion: "Rename one of them, or save to another disk")
            }
            return value
        }
    }

    // MARK: Items

    typealias Desired = (attributes: Attributes, extended: ExtendedAttributes)

    private func desired(of node: PackageNode) throws -> Desired {
        // The node will stand for the new item, and must not keep the old one alive.
        if window != nil { try node.origin?.detach() }
        var attributes = try node.attributes()
        attributes.permissions = attributes.permissions.map { $0 | addedPermissions }
        return (attributes, try node.origin?.extendedAttributes() ?? [:])
    }

    func place(_ node: PackageNode, at path: PackagePath, in folder: Descriptor) throws {
        if node.kind == .folder { return pending.append((path, .build(node))) }
        try making(path) {
            let name = stagedName(path)
            if try link(node, at: path, in: folder) { return }
            switch node.payload {
            case .file(let content):
                return try write(content, of: node, at: path, in: folder)
            case .symlink(let target):
                try makeSymlink(path, in: folder, to: try target.get(), like: try desired(of: node).attributes)
            case .special, .folder:
                let permissions = try desired(of: node).attributes.permissions ?? 0o666
                guard case .special(isFIFO: true) = node.payload,
                    try unless(\.isRefusal, { try folder.makeFIFO(name, permissions: permissions) }) != nil
                else {
                    let message = "a FIFO, socket or device cannot be copied there, and was left out"
                    guard path != top else { throw PackageError.notAFile(path, .special) }
                    return leftOut.append(PackageNotice(.leftOut, path: display(path), message))
                }
            }
            if window != nil, let status = try folder.status(of: name) { try remember(node, at: path, status: status) }
        }
    }

    private func write(_ content: FileContent, of node: PackageNode, at path: PackagePath, in folder: Descriptor) throws
    {
        var desired = try desired(of: node)
        var exact = node.chosenPermissions
        // A rewritten file takes the attributes that the live one has now, whoever set them.
        if let live, let old = live.changes[path]?.old, old.kind == .file, old.origin === node.origin,
            let name = path.name
        {
            let parent = try live.root.openFolder(at: path.parent.components)
            if let status = try parent.status(of: name) {
                exact = exact == old.chosenPermissions ? nil : exact
                desired.attributes = Attributes(
                    permissions: exact ?? status.permissions, modified: desired.attributes.modified, owner: status.owner
                )
                desired.extended = try unless(\.isDenied) { try parent.openFile(name).extendedAttributes() } ?? [:]
                if exact == nil { mirror.models.append((path, status, desired.extended)) }
            }
        }
        var digest: Int?
        let file = try makeFile(path, in: folder, like: desired, exact: exact) {
            digest = try copy(content.open(), size: try content.size(), to: $0)
        }
        if window != nil { try remember(node, at: path, status: file.status(), digest: digest) }
    }

    /// Returns the digest of the bytes, where they all passed through memory and the index has a use for it.
    func copy(_ cursor: any ContentCursor, size: Int64, to file: Descriptor) throws -> Int? {
        let cloned = try cursor.clone(into: file)
        var digest = cloned == 0 && window != nil ? Digest() : nil
        try progress.advance(cloned)
        try cursor.forEachChunk(size: size) { chunk in
            try file.write(chunk)
            digest?.add(chunk)
            try progress.advance(Int64(chunk.count))
        }
        return digest?.value
    }

    func makeFile(
        _ path: PackagePath, in folder: Descriptor, like desired: Desired, exact: UInt16? = nil,
        fill: (Descriptor) throws -> Void
    ) throws -> Descriptor {
        let permissions = AttributeWriter.initialPermissions(for: desired.attributes, isFolder: false)
        let file = try folder.createFile(stagedName(path), permissions: permissions)
        try fill(file)
        if let time = desired.attributes.modified { try unless(\.isRefusal) { try file.setModified(time) } }
        try attributes.apply(desired.attributes, extended: desired.extended, to: file, path: display(path))
        if let exact, desired.attributes.owner == nil { try unless(\.isRefusal) { try file.setPermissions(exact) } }
        try syncs.add(file)
        return file
    }

    func makeFolder(_ path: PackagePath, in parent: Descriptor, like desired: Desired, exact: UInt16?) throws
        -> Descriptor
    {
        let initial = AttributeWriter.initialPermissions(for: desired.attributes, isFolder: true)
        try parent.makeFolder(stagedName(path), permissions: initial)
        let folder = try parent.openFolder(stagedName(path))
        try attributes.apply(desired.attributes, extended: desired.extended, to: folder, path: display(path))
        var last = exact
        if last == nil, let wanted = desired.attributes.permissions, wanted & 0o700 != 0o700 {
            last = try folder.status().permissions & (wanted | 0o7077)
        }
        // A root that cannot be written cannot be renamed into place.
        unfinished.append((path, path.isRoot ? last.map { $0 | 0o700 } : last, desired.attributes.modified))
        return folder
    }

    func makeSymlink(_ path: PackagePath, in folder: Descriptor, to target: [UInt8], like old: Attributes) throws {
        let name = stagedName(path)
        guard try unless(\.isRefusal, { try folder.makeSymlink(name, to: target) }) != nil else {
            throw PackageError(
                .unsupported, at: display(path).location, reason: "this file system cannot hold a symlink",
                suggestion: "Replace the symlink with a file, or save to another disk")
        }
        if let time = old.modified { try unless(\.isRefusal) { try folder.setModified(of: name, to: time) } }
        if let owner = old.owner, attributes.keepsOwners {
            try unless(\.isRefusal) { try folder.setOwner(of: name, to: owner) }
        }
    }

    /// Gives a moved or a restored file its own inode back. Any other file is copied, so that no two share one.
    private func link(_ node: PackageNode, at path: PackagePath, in folder: Descriptor) throws -> Bool {
        guard let index = live?.index, let identity = node.identity else { return false }
        let dropped = live?.dropped[identity]
        let kept = node.content?.sources.lazy.compactMap { $0 as? DiskFile }.first { file in
            file.index === index && index.locked { file.entry.isSheltered }
        }
        guard let entry = dropped?.entry ?? kept?.entry, !moved.contains(ObjectIdentifier(entry)) else { return false }
        if !PackageNode.areIdentical(node, dropped?.node) {
            let permissions = try index.status(of: entry).permissions
            guard node.origin == nil || node.keepsDate, try node.permissions() ?? permissions == permissions else {
                return false
            }
        }
        let isLinked = try index.locked {
            let (source, name) = try index.locate(entry)
            guard let status = try source.status(of: name), index.accepts(status, for: entry) else { return false }
            // A kept file that has another name is in a history too, which a later write in place must not reach.
            guard dropped != nil || status.links == 1 else { return false }
            index.excuse(entry, during: excuse)
            return try unless(\.isRefusal) { try source.link(name, to: folder, as: stagedName(path)) } != nil
        }
        guard isLinked else { return false }
        moved.insert(ObjectIdentifier(entry))
        built.append(Built(path: path, node: node, entry: entry, isMoved: true))
        try progress.advance(try node.content?.size() ?? 0)
        return true
    }

    private func remember(
        _ node: PackageNode, at path: PackagePath, status: @autoclosure () throws -> FileStatus, digest: Int? = nil
    ) throws {
        guard let window else { return }
        let status = try status()
        let entry = IndexEntry(kind: status.kind, window: window)
        entry.pin(status)
        entry.excuse(during: window)
        entry.digest = digest
        entry.children = status.kind == .folder ? [:] : nil
        built.append(Built(path: path, node: node, entry: entry, isMoved: false))
    }
}
