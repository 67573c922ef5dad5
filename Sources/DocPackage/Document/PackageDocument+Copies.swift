extension PackageDocument {
    /// The whole package as a save would make it now: with the unsaved edits, and the files that the model does not
    /// know. It adopts other programs' changes first, encodes the edited fields, and reads no lazy file.
    ///
    /// Throws `damaged` for a value that cannot be encoded, or `newerVersion`.
    public func presentTree(progress: PackageProgress = PackageProgress()) async throws -> PackageTree {
        try await withPresentTree(progress: progress) { tree, _ in tree }
    }

    /// Writes the present state, saved or not, as an archive. Throws `alreadyExists` unless `replacing`.
    @discardableResult
    public func export(
        to destination: URL, replacing: Bool = false, options: ExportOptions = ExportOptions(),
        progress: PackageProgress = PackageProgress()
    ) async throws -> [PackageNotice] {
        try await withPresentTree(progress: progress) { tree, store in
            try PackageStore.export(
                tree, named: store?.path.packageName ?? SystemPath(destination).packageName, to: destination,
                replacing: replacing, options: options, progress: progress)
        }
    }

    private func withPresentTree<Value: Sendable>(
        progress: PackageProgress, _ body: @escaping @Sendable (PackageTree, PackageStore?) throws -> Value
    ) async throws -> Value {
        try await inTurn {
            try await catchUp(progress: progress)
            return try await runBlocking(progress) { [request = core.decideCopy(), store] in
                try body(request.tree(), store)
            }
        }
    }
}
