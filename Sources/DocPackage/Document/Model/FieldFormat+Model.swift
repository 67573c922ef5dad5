extension FieldFormat where Value: PackageModel {
    /// A folder that holds a model. Files that the model does not know stay in it.
    public static var model: FieldFormat {
        // A model may hold more of its own type, so its layout is not asked for until it is needed.
        let cached = Lazy(loading: { Layout(Value.layout) })
        let layout = { @Sendable in (try? cached.get()) ?? Layout([]) }
        let differences = { @Sendable (old: Value, new: Value, path: PackagePath) in
            layout().fields.flatMap { $0.patches(old, new, path.appending(path: $0.path)) }
        }
        return FieldFormat(
            kind: .folder,
            read: { node, previous, path, damage in
                let (layout, tree) = (layout(), try Value.version?.migrated(node, at: path) ?? PackageTree(root: node))
                // Nothing is known of an earlier item whose version could not be read.
                let before = try? previous.map {
                    try Value.version?.migrated($0.node, at: path) ?? PackageTree(root: $0.node)
                }
                var model = Value()
                for field in layout.fields {
                    let old = try before.flatMap { before in
                        try previous.map { (try layout.find(field.path, in: before).node, $0.value) }
                    }
                    try field.read(
                        &model, layout.find(field.path, in: tree).node, old, path.appending(path: field.path), &damage)
                }
                return model
            },
            write: { model, stored, path in
                let layout = layout()
                var tree =
                    try stored.map { try Value.version?.migrated($0.node, at: path) ?? PackageTree(root: $0.node) }
                    ?? PackageTree()
                for field in layout.fields {
                    let full = path.appending(path: field.path)
                    if let stored, field.patches(stored.value, model, full).isEmpty { continue }
                    let (spelled, old) = try layout.find(field.path, in: tree)
                    try tree.set(field.write(model, old, stored?.value, full), atExactly: spelled)
                }
                try Value.version?.stamp(&tree)
                return tree.root
            }, differences: differences, cost: { differences(Value(), $0, .root).reduce(0) { $0 + $1.cost } },
            versionFiles: { path in
                let nested = layout().fields.filter { $0.path.contains(path) }.flatMap { field in
                    field.versionFiles(path.relative(to: field.path)).map(field.path.appending(path:))
                }
                return (Value.version.map { [$0.path] } ?? []) + nested
            }, externalPaths: { try layout().externalPaths() })
    }
}

private struct Layout<Model: Sendable>: Sendable {
    /// The stored properties.
    let fields: [PackageField<Model>]
    private let external: [PackageField<Model>]
    /// Paths that differ from another field's only in letter case, and so must match exactly.
    private let exact: Set<PackagePath>

    init(_ all: [PackageField<Model>]) {
        let fields = all.filter { !$0.isExternal }
        (self.fields, external) = (fields, all.filter(\.isExternal))
        exact = Set(
            Dictionary(grouping: fields.map(\.path)) { $0.description.lowercased() }.values.filter { $0.count > 1 }
                .joined())
    }

    func externalPaths() throws -> [ExternalPath] {
        for path in external.map(\.path) {
            try path.validate()
            guard !path.isRoot, !PathSet(fields.map(\.path)).overlaps(path) else {
                throw path.invalid(
                    "this external path overlaps a stored property", "Give it a place of its own in the layout")
            }
        }
        return try (external + fields).flatMap { field in
            try field.externalPaths().map { ExternalPath(path: field.path.appending(path: $0.path), copy: $0.copy) }
        }
    }

    func find(_ path: PackagePath, in tree: PackageTree) throws -> (path: PackagePath, node: PackageNode?) {
        try exact.contains(path) ? tree.find(path) : tree.findInAnyCase(path)
    }
}

extension PackageTree {
    /// Follows a path of a layout. Where a name is missing, the only one that differs just in letter case stands in.
    func findInAnyCase(_ path: PackagePath) throws -> (path: PackagePath, node: PackageNode?) {
        try path.validate()
        var (found, node): (PackagePath, PackageNode?) = (.root, root)
        for typed in path.components {
            let listing = try node?.listing() ?? Listing()
            var name = typed
            if listing[typed] == nil {
                let wanted = typed.description.lowercased()
                let alike = listing.items.filter { $0.name.description.lowercased() == wanted }
                if alike.count == 1 { name = alike[0].name }
            }
            (found, node) = (found.appending(name), listing[name])
        }
        return (found, node)
    }
}
