/// What a save of a folder package will do, worked out before it touches the disk.
struct SavePlan {
    /// Never empty.
    let changes: [NodeChange]
    /// Those of the changes by which an item comes, goes or is replaced.
    let items: [NodeChange]
    let itemPaths: Set<PackagePath>
    /// The new paths of the items that a commit in place renames as they are, by their old ones.
    var moves: [PackagePath: PackagePath] = [:]

    init(_ changes: [NodeChange]) {
        self.changes = changes
        items = changes.filter { !$0.isOfFolderItself }
        itemPaths = Set(items.map(\.path))
    }

    /// Each move leaves a place that stays free, for one that was free. Files in a cycle or a chain are linked and
    /// exchanged instead, so that none is ever missing.
    mutating func findMoves() throws {
        let removals = items.compactMap { change in change.new == nil ? change.old?.identity.map { ($0, change) } : nil
        }
        var removed = Dictionary(removals) { first, _ in first }
        for change in items where !removed.isEmpty {
            try change.new?.walk(at: change.path) { path, node in
                guard path != change.path || change.old == nil, let identity = node.identity,
                    let source = removed[identity],
                    PackageNode.areIdentical(source.old, node)
                else { return try node.kind == .folder && (node.permissions() ?? 0o700) & 0o700 == 0o700 }
                removed[identity] = nil
                moves[source.path] = path
                return false
            }
        }
    }

    /// The changes that put a staged item into the package, or take an item out of it. Removals come first, so that a
    /// name which differs only in letter case is free in time.
    var replacements: [NodeChange] {
        let moved = Set(moves.keys).union(moves.values)
        let rest = items.filter { !moved.contains($0.path) }
        return rest.filter { $0.new == nil } + rest.filter { $0.new != nil }
    }

    /// The number of steps of a commit in place.
    var renameCount: Int { replacements.count + moves.count + changes.count(where: \.isOfFolderItself) }

    /// The folders whose listings the save changes.
    var touchedFolders: Set<PackagePath> { Set(items.map(\.path.parent)) }

    /// The deepest folder that holds every change.
    var commonFolder: PackagePath {
        let folders = changes.map { $0.isOfFolderItself ? $0.path : $0.path.parent }
        return folders.reduce(folders[0]) { $0.commonAncestor(with: $1) }
    }

    /// Whether the save replaces or removes the item at `path`, or a folder around it.
    func touches(_ path: PackagePath) -> Bool { (path.ancestors + [path]).contains(where: itemPaths.contains) }
}
