/// The files, folders and symlinks of a package, as a value.
///
/// A copy is a snapshot: it costs O(1), and later edits of either leave the other alone. Listings and contents load on
/// first use, so any call may block on the disk or throw `changedOnDisk`. A call that throws leaves the tree as it was.
///
/// A path matches a name exactly, or else the only name that differs from it just in Unicode normal form. A path that
/// is absolute, has `..` in it or leads through a symlink throws `invalidPath`.
public struct PackageTree: Sendable {
    /// The package's own folder.
    public internal(set) var root: PackageNode

    /// How often the store had refreshed when it handed this tree out. It tells a stale tree from an edited one.
    var generation: Int = 0

    /// An empty tree.
    public init() { root = .folder }

    /// `root` must be a folder.
    init(root: PackageNode) { self.root = root }

    /// The item at `path`, or nil where there is none. It lists only the folders on the path.
    public func node(at path: PackagePath) throws -> PackageNode? { try find(path).node }

    /// The item at `path`, with the path as the tree spells it. Throws `notFound`.
    public func entry(at path: PackagePath) throws -> Entry {
        let (path, node) = try existing(path)
        return Entry(path: path, node: node)
    }

    /// Whether there is an item at `path`.
    public func contains(_ path: PackagePath) throws -> Bool { try node(at: path) != nil }

    /// The contents of the file at `path`, not yet read. Throws `notFound` or `notAFile`.
    public func content(at path: PackagePath) throws -> FileContent {
        let node = try existing(path).node
        guard let content = node.content else { throw PackageError.notAFile(path, node.kind) }
        return content
    }

    /// The bytes of the file at `path`. Throws `notFound` or `notAFile`.
    public func data(at path: PackagePath) throws -> Data { try content(at: path).data() }

    /// The UTF-8 text of the file at `path`. Throws `notFound`, `notAFile` or `damaged`.
    public func text(at path: PackagePath) throws -> String {
        do {
            return try content(at: path).text()
        } catch let error as PackageError where error.location == .unknown {
            throw error.at(path)
        }
    }

    /// The items of the folder at `path`, sorted by name. Throws `notFound` or `notAFolder`.
    public func list(_ path: PackagePath = .root) throws -> [Entry] {
        let (path, node) = try existing(path)
        guard let listing = try node.listing() else { throw PackageError.notAFolder(path, node.kind) }
        return listing.items.map { Entry(path: path.appending($0.name), node: $0.node) }
    }

    /// All the items below the folder at `path`, each folder before what is in it. It reads no file.
    public func walk(_ path: PackagePath = .root) throws -> [Entry] {
        var entries: [Entry] = []
        for top in try list(path) {
            try top.node.walk(at: top.path) { path, node in
                entries.append(Entry(path: path, node: node))
                return true
            }
        }
        return entries
    }

    /// An item and its place.
    public struct Entry: Sendable {
        /// The path from the tree's root, spelled as the tree spells it.
        public let path: PackagePath
        /// The item.
        public let node: PackageNode
    }

    // MARK: Finding

    /// Follows a typed path, and returns it as the tree spells it.
    func find(_ typed: PackagePath) throws -> (path: PackagePath, node: PackageNode?) {
        try typed.validate()
        var names: [FileName] = []
        var node: PackageNode? = root
        for name in typed.components {
            if node?.kind == .symlink {
                throw typed.invalid(
                    "the path leads through the symlink \(PackagePath(components: names))", "Give the real path")
            }
            let listing = try node?.listing()
            let name = listing?.spelling(of: name) ?? name
            names.append(name)
            node = listing?[name]
        }
        return (PackagePath(components: names), node)
    }

    func existing(_ typed: PackagePath) throws -> (path: PackagePath, node: PackageNode) {
        guard case (let path, let node?) = try find(typed) else {
            throw PackageError(
                .notFound, at: typed.location, reason: "there is no such item in the package",
                suggestion: "List the package to see its names")
        }
        return (path, node)
    }

    /// The item with exactly these names. Below anything but a folder there is none.
    func node(atExactly path: PackagePath) throws -> PackageNode? {
        try path.components.reduce(root) { try $0?.listing()?[$1] }
    }
}

extension PackageError {
    static func notAFile(_ path: PackagePath, _ kind: PackageNode.Kind) -> PackageError {
        PackageError(
            .notAFile, at: path.location, reason: "this is a \(kind.noun), not a file",
            suggestion: "Name a file")
    }

    static func notAFolder(_ path: PackagePath, _ kind: PackageNode.Kind) -> PackageError {
        PackageError(
            .notAFolder, at: path.location, reason: "this is a \(kind.noun), not a folder",
            suggestion: "Name a folder")
    }
}

extension PackageNode.Kind {
    var noun: String { self == .special ? "FIFO, socket or device" : rawValue }
}
