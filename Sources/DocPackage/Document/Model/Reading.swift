/// One version of a package together with the model that it holds.
struct Reading<Model: PackageModel>: Sendable {
    let format: FieldFormat<Model>
    let tree: PackageTree
    let model: Model
    /// The model has its last good value, or its default, for each of these files.
    private(set) var damage: Damage = [:]
    /// False for a package that does not exist yet.
    private(set) var isStored: Bool = true
    /// The files that differ from the version before, and that have the names of clutter but are the user's.
    private var lookalikes: Set<PackagePath> = []
    /// Where the package as a whole cannot be read, as under a newer format version, the last version that could.
    private var lastReadable: (tree: PackageTree, damage: Damage)?

    /// A package that does not exist yet.
    init(unsaved model: Model) {
        self.init(format: .model, tree: PackageTree(), model: model)
        isStored = false
    }

    private init(format: FieldFormat<Model>, tree: PackageTree, model: Model) {
        self.format = format
        self.tree = tree
        self.model = model
    }

    /// Decodes a package that has just been opened. Throws for a damaged file.
    init(opening tree: PackageTree, at package: SystemPath?) throws {
        var damage = Damage()
        let format = FieldFormat<Model>.model
        let model = try format.value(of: tree.root, previous: nil, at: .root, &damage)
        if let error = damage.min(by: { $0.key < $1.key })?.value {
            guard let package, case .inPackage(let path) = error.location else { throw error }
            throw error.at(package.appending(path))
        }
        self.init(format: format, tree: tree, model: model ?? Model())
    }

    /// Decodes another version of the package, in as far as it differs from this one.
    func reading(_ other: PackageTree) throws -> Reading {
        var found = Damage()
        let base = readable
        if let value = try format.value(
            of: other.root, previous: Stored(node: base.tree.root, value: model), at: .root, &found)
        {
            var next = try base.following(other, model: value, damage: found)
            let changed = FieldFormat.tree.patches(from: tree, to: other, at: .root).map(\.path)
            let isUsers = { (path: PackagePath) in
                (try? other.node(atExactly: path)?.isClutter(at: path) ?? true) != true
            }
            next.lookalikes = Set(changed.filter { $0.isClutter && isUsers($0) })
            return next
        }
        var next = Reading(format: format, tree: other, model: model)
        (next.damage, next.lastReadable) = (found, (base.tree, base.damage))
        return next
    }

    /// Whether what has changed at `path` since the version before is a desktop's doing.
    func isClutter(at path: PackagePath) -> Bool { path.isClutter && !lookalikes.contains(path) }

    /// The version that the model was read from. It is this one, unless the package as a whole is damaged.
    var readable: Reading {
        guard let lastReadable else { return self }
        var last = Reading(format: format, tree: lastReadable.tree, model: model)
        last.damage = lastReadable.damage
        return last
    }

    /// The files that record the format version of the package, and of each nested model that `edited` changes.
    func versionFiles(governing edited: Model) throws -> [PackagePath] {
        try Set(([.root] + paths(changedIn: edited)).flatMap(format.versionFiles)).sorted().map {
            try tree.findInAnyCase($0).path
        }
    }

    /// The version after this one. A damaged file stays damaged for as long as it is the same file.
    func following(_ other: PackageTree, model: Model, damage found: Damage = [:]) throws -> Reading {
        var next = Reading(format: format, tree: other, model: model)
        next.damage = try damage.filter { path, _ in
            try PackageNode.areIdentical(tree.findInAnyCase(path).node, other.findInAnyCase(path).node)
        }.merging(found) { $1 }
        return next
    }

    /// This package with `edited` in place of its model. Only the fields that differ are encoded, or all for a package
    /// that `isNew`. A damaged file that is in the way moves to a free name. Throws where the package as a whole is
    /// damaged, because then nobody can say which of its files are the model's.
    func tree(holding edited: Model, isNew: Bool = false) throws -> PackageTree {
        if let error = damage[.root] { throw error }
        if isNew { return PackageTree(root: try format.write(edited, nil, .root)) }
        var base = tree
        for path in damagedPaths(touchedBy: edited) {
            let spelled = try base.findInAnyCase(path).path
            try base.move(spelled, to: base.freePath(beside: spelled, label: "damaged"))
        }
        base.root = try format.node(for: edited, in: base.root, over: Stored(node: base.root, value: model), at: .root)
        return base
    }

    /// The same with as many of the edits as can be encoded, so that one bad value does not cost a draft all the rest.
    func tree(holdingMostOf edited: Model, isNew: Bool) throws -> PackageTree {
        if let whole = try? tree(holding: edited, isNew: isNew) { return whole }
        var good = isNew ? Model() : model
        for patch in patches(from: good, to: edited) {
            let next = [patch].applied(to: good)
            if (try? tree(holding: next, isNew: isNew)) != nil { good = next }
        }
        return try tree(holding: good, isNew: isNew)
    }

    /// The package after any migration, where the layout's paths hold.
    func migratedTree() throws -> PackageTree {
        PackageTree(root: try format.write(model, Stored(node: tree.root, value: model), .root))
    }

    /// The stored item at a path of the layout, or nil where there is none.
    func item(at path: PackagePath) throws -> PackageNode? {
        if let node = try migratedTree().findInAnyCase(path).node { return node }
        // A nested model that has yet to be migrated keeps its value under another name.
        guard PathSet(patches(from: Model(), to: model).map(\.path)).overlaps(path) else { return nil }
        return try tree(holding: model, isNew: true).findInAnyCase(path).node
    }

    func patches(from old: Model, to new: Model) -> [Patch<Model>] { format.patches(from: old, to: new, at: .root) }

    /// Where `edited` differs from what is stored.
    func paths(changedIn edited: Model) -> [PackagePath] { patches(from: model, to: edited).map(\.path) }

    func damagedPaths(touchedBy edited: Model) -> [PackagePath] {
        damage.isEmpty ? [] : damage.keys.filter(PathSet(paths(changedIn: edited)).overlaps).sorted()
    }

    /// `target` with the values that `source` has at `paths`.
    func copying(_ paths: some Sequence<PackagePath>, from source: Model, to target: Model) -> Model {
        let paths = PathSet(paths)
        return patches(from: target, to: source).filter { paths.overlaps($0.path) }.applied(to: target)
    }
}
