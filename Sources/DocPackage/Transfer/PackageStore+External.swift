extension PackageStore {
    /// `tree` with each external path as it is now, for a copy. The store's own trees have it as it was at the opening.
    ///
    /// In a zip nothing else can be using one, so there the members stay as they are.
    func takingExternalPaths(into tree: PackageTree, progress: PackageProgress) throws -> PackageTree {
        guard !options.externalPaths.isEmpty, index != nil,
            let present = try unlessMissing({ try Self.open(url, options: options, progress: progress).tree })
        else { return tree }
        var tree = tree
        for external in options.externalPaths {
            var node = try present.node(atExactly: external.path)
            if node != nil, let copy = external.copy {
                node = try Self.node(copiedBy: copy, from: path.appending(external.path), progress: progress)
            } else if node != nil {
                let part = try PackageTree(only: node, at: external.path)
                node = try SafeCopy(of: part, from: path, timeout: options.lockTimeout, progress: progress).tree
                    .node(atExactly: external.path)
            }
            try tree.set(node, atExactly: external.path)
        }
        return tree
    }

    private func unlessMissing<Value>(_ body: () throws -> Value) rethrows -> Value? {
        do { return try body() } catch PackageError.Code.notFound { return nil }
    }

    /// What `copy` makes in a temporary folder, which is nil where it makes nothing.
    private static func node(
        copiedBy copy: (URL, URL) throws -> Void, from source: SystemPath, progress: PackageProgress
    ) throws -> PackageNode? {
        try TemporaryFile.withFolder { folder in
            let made = folder.appending([source.name])
            try copy(source.url, made.url)
            guard (try? made.resolved()) != nil else { return nil }
            let node = try PackageNode(contentsOf: made.url, progress: progress)
            try node.walk(at: .root) { path, item in
                try item.origin?.detach()
                guard let content = item.content, content.sources.contains(where: { $0 is DiskFile }) else {
                    return true
                }
                let own = try TemporaryFile(moving: made.appending(path))
                content.rebind { _ in [own] }
                return true
            }
            return node
        }
    }
}
