/// Listing ahead, for code that edits a tree on the main actor.
extension PackageTree {
    /// Lists the folders that lead to these paths, and those among them, on a thread of its own. Edits and look-ups of
    /// the paths then touch no disk, in this tree and in its copies. A path need not exist.
    ///
    /// It reads no file. Throws `changedOnDisk` or `invalidPath`.
    public func preload(_ paths: [PackagePath]) async throws {
        try await runBlocking { for path in paths { _ = try node(at: path)?.listing() } }
    }

    /// Lists every folder, on a thread of its own, so that no edit touches the disk. Memory follows the number of items.
    ///
    /// It reads no file. Throws `changedOnDisk`.
    public func preloadAll(progress: PackageProgress = PackageProgress()) async throws {
        try await runBlocking(progress) {
            try root.walk(at: .root) { _, _ in
                try progress.checkCancellation()
                return true
            }
        }
    }
}
