extension PackageTree {
    /// This tree with the extended attributes, such as tags, that its items have in `present`, a fresh opening of the
    /// package. A node has those of the place that it was first read from, which may be two copies back.
    ///
    /// `saved` is the version that this tree was edited from, and tells which nodes stand for the package's items.
    func takingExtendedAttributes(from present: PackageTree, savedAs saved: PackageTree) throws -> PackageTree {
        var result = self
        try root.walk(at: .root) { path, node in
            guard let known = try? saved.node(atExactly: path), known.origin === node.origin,
                let found = try? present.node(atExactly: path), found.kind == node.kind
            else { return false }
            if let extended = try? found.origin?.extendedAttributes(),
                extended != (try? node.origin?.extendedAttributes()) ?? [:]
            {
                let attributes = (try? node.attributes()) ?? Attributes()
                var fresh = PackageNode(node.payload, origin: FixedAttributes(attributes, extended: extended))
                fresh.chosenPermissions = node.chosenPermissions
                try result.set(fresh, atExactly: path)
            }
            // A folder that cannot be listed is for the copy to report.
            return (try? node.listing()) != nil
        }
        return result
    }
}
