/// What a save of a folder package will do, worked out before it touches the disk.
struct SavePlan {
    struct Move {
        let from: PackagePath
        let to: PackagePath
        let node: PackageNode
    }

    /// Never empty.
    let changes: [NodeChange]
    /// The items that a commit in place renames as they are. Each leaves a place that stays free, for one that was free.
    /// Files in a cycle or a chain are linked and exchanged instead, so that none is ever missing.
    private(set) var moves: [Move] = []

    init(_ changes: [NodeChange], findingMoves: Bool = true) throws {
        self.changes = changes
        let removals = changes.compactMap { change in
            change.new == nil ? change.old?.identity.map { ($0, change) } : nil
        }
        var removed = Dictionary(removals) { first, _ in first }
        for change in changes where findingMoves && !removed.isEmpty && !change.isOfFolderItself {
            try change.new?.walk(at: change.path) { path, node in
                guard path != change.path || change.old == nil, let identity = node.identity,
                    let source = removed[identity],
                    PackageNode.areIdentical(source.old, node)
                else { return try node.kind == .folder && (node.permissions() ?? 0o700) & 0o700 == 0o700 }
                removed[identity] = nil
                moves.append(Move(from: source.path, to: path, node: node))
                return false
            }
        }
    }

    /// The changes that put a staged item into the package, or take an item out of it. Removals come first, so that a
    /// name which differs only in letter case is free in time.
    var replacements: [NodeChange] {
        let moved = Set(moves.flatMap { [$0.from, $0.to] })
        let rest = changes.filter { !$0.isOfFolderItself && !moved.contains($0.path) }
        return rest.filter { $0.new == nil } + rest.filter { $0.new != nil }
    }

    /// The number of steps of a commit in place.
    var renameCount: Int { replacements.count + moves.count + changes.count(where: \.isOfFolderItself) }

    /// The deepest folder that holds every change.
    var commonFolder: PackagePath {
        let folders = changes.map { $0.isOfFolderItself ? $0.path : $0.path.parent }
        return folders.reduce(folders[0]) { $0.commonAncestor(with: $1) }
    }
}
