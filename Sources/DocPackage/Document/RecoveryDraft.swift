/// Edits that a document could not save, and that its process left behind when it ended.
///
/// A draft is a folder in the state folder's `drafts`, locked while its document is open.
public struct RecoveryDraft: Sendable, Equatable {
    /// When the draft was last written.
    public let date: Date
    let folder: SystemPath
    let package: SystemPath?
    /// A later release wrote it, so it is not offered.
    let isNewer: Bool

    /// The package that the edits were for, or nil for an untitled document.
    public var url: URL? { package?.url }

    /// Deletes the draft for good, unless another process is using it.
    public func discard() async throws {
        try await runBlocking {
            try attempt("delete it", folder) {
                try Self.claim(folder).map { try Self.delete(folder, holding: $0) }
            }
        }
    }

    /// The drafts of one type of model that no open document holds, newest first. One that cannot be read is left where
    /// it is.
    static func all<Model>(of type: Model.Type, options: PackageStore.Options) -> [RecoveryDraft] {
        guard let path = options.statePath?.appending(["drafts"]), let items = try? path.openFolder().list() else {
            return []
        }
        return items.compactMap { item in
            let folder = path.appending([item.name])
            guard let lease = try? claim(folder) else { return nil }
            defer { withExtendedLifetime(lease) {} }
            guard
                let header = try? PackageStore.read(
                    folder.appending([DraftManifest.packageName]).url,
                    { try DraftManifest.decode(DraftManifest.Header.self, in: $0) }),
                header.model == DraftManifest.modelName(of: type)
            else { return nil }
            return RecoveryDraft(
                date: header.date, folder: folder, package: header.package.map { SystemPath(Array($0)) },
                isNewer: header.isNewer)
        }.sorted { $0.date > $1.date }
    }

    /// Locks a draft's folder. Returns nil where it is gone or somebody holds it.
    static func claim(_ folder: SystemPath) throws -> FolderLease? {
        try unless(\.isGone, folder.parent.openFolder).flatMap { try FolderLease(claiming: folder.name, in: $0) }
    }

    static func delete(_ folder: SystemPath, holding lease: FolderLease) throws {
        defer { withExtendedLifetime(lease) {} }
        // Without its manifest, what a kill leaves of a draft is not offered.
        try unless(\.isGone) { try lease.folder.openFolder(DraftManifest.packageName).unlink(DraftManifest.name) }
        try folder.parent.openFolder().deleteTree(folder.name)
    }

    /// `base` with the draft's edits, which no longer depend on the draft, and the paths that have changed in `base`
    /// since or that were in conflict.
    func apply(to base: PackageTree) throws -> (tree: PackageTree, clashes: [PackagePath]) {
        try PackageStore.read(folder.appending([DraftManifest.packageName]).url) { draft in
            var (tree, clashes) = (base, [PackagePath]())
            let manifest = try DraftManifest(in: draft)
            for change in manifest.changes {
                let path = PackagePath(bytes: change.path)
                try path.validate()
                let node = try draft.node(atExactly: DraftManifest.files.appending(path: path))
                try node?.walk(at: path) { _, item in
                    _ = try (item.origin?.detach(), item.symlinkTarget(), item.content?.detachFromSource())
                    return true
                }
                let found = try DraftManifest.fingerprint(base.node(atExactly: path), version: manifest.version)
                if change.base != found { clashes.append(path) }
                try tree.set(node, atExactly: path)
            }
            return (tree, clashes)
        }
    }
}
