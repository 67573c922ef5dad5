extension PackageDocument {
    /// Reads a lazy text off the main actor, unless it is loaded, and returns it. It is no edit, and does not wait for
    /// a save. The text stays loaded while the document is open, also when another program changes it.
    ///
    /// Throws `damaged` for a file that is not text, which then stays as it is, or `changedOnDisk` for one that is gone.
    @discardableResult
    public func load(_ property: KeyPath<Model, LazyText>) async throws -> String {
        try await load { $0[keyPath: property] } ?? ""
    }

    /// The same for a text that may be absent, such as `\.chapters[name]`. Returns nil where it is.
    @discardableResult
    public func load(_ property: KeyPath<Model, LazyText?>) async throws -> String? {
        try await load { $0[keyPath: property] }
    }

    private func load(finding find: (Model) -> LazyText?) async throws -> String? {
        var attempts = 0
        // The model may have another text there by the time that one has been read.
        while let text = find(core.model) {
            if let loaded = text.inMemory { return loaded }
            do {
                try await text.load()
            } catch let error as PackageError where error.code == .changedOnDisk && attempts < 3 {
                attempts += 1
                try await refresh()
            }
        }
        return nil
    }
}
