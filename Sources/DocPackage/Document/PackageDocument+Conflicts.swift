/// Which version of a path in conflict a document goes on with. Later releases may add resolutions.
public struct ConflictResolution: Hashable, Sendable, CustomStringConvertible {
    /// The resolution's name, as it is spelled in Swift.
    public let description: String

    /// The document's. An undo gives theirs.
    public static let mine: ConflictResolution = ConflictResolution(description: "mine")
    /// The one on disk. An undo gives the document's.
    public static let theirs: ConflictResolution = ConflictResolution(description: "theirs")
    /// The document's, and theirs is saved beside it at once, as `text (theirs).txt`.
    public static let both: ConflictResolution = ConflictResolution(description: "both")
}

extension PackageDocument {
    /// Settles the conflicts at `paths`, or all of them, as one undo step. The result is saved as any edit is.
    ///
    /// A damaged file is never saved over: with `mine` or `both` the next save renames it, and `theirs` throws
    /// `damaged`. Throws `changedOnDisk` where the document's version is a file that was never read and is gone.
    ///
    /// Where the document has moved a file that it never read, and another program has changed it, theirs is the only
    /// version left. Then `mine` keeps it at its old path, or throws `changedOnDisk` if the document has another there.
    public func resolve(_ resolution: ConflictResolution, at paths: [PackagePath]? = nil) async throws {
        try await inTurn {
            let chosen = paths.map { core.conflicts.paths.filter(PathSet($0).overlaps) } ?? core.conflicts.paths
            if !chosen.isEmpty { try await settle(chosen, resolution) }
        }
    }

    func settle(_ paths: [PackagePath], _ resolution: ConflictResolution) async throws {
        if resolution == .theirs { return try update { try $0.takeTheirs(at: paths) } }
        let damaged = try core.damage(at: paths)
        let removed = try await checkOwnVersions(at: paths)
        if resolution == .mine {
            let needed = try await sourcesOfLostItems(among: paths)
            if let replaced = needed.first(where: { !removed.contains($0) }) {
                throw PackageError(
                    .changedOnDisk, at: replaced.location,
                    reason: "the document moved this without reading it, so their version is the only one left",
                    suggestion: "Keep both versions, or take theirs")
            }
            return try update { try $0.keepMine(at: paths, except: needed, named: "Keep My Version") }
        }
        try await saveTheirVersions(at: paths.filter { damaged[$0] == nil && !removed.contains($0) })
        // Where the document has no version, keeping both is keeping theirs.
        try update { try $0.keepMine(at: paths, except: removed, named: "Keep Both Versions") }
    }

    /// Throws unless the document's versions can be read, and returns the paths at which it has none.
    private func checkOwnVersions(at paths: [PackagePath]) async throws -> [PackagePath] {
        try await runBlocking { [saved = core.saved, model = core.model] in
            let tree = try saved.tree(holding: model)
            return try paths.filter { path in
                guard let node = try tree.findInAnyCase(path).node else { return true }
                guard try PackageTree(only: node, at: path).readablePart().lost.isEmpty else {
                    throw PackageError(
                        .changedOnDisk, at: path.location,
                        reason: "the document's version was never read, and is gone",
                        suggestion: "Take their version")
                }
                return false
            }
        }
    }

    /// The paths at which the package has all that is left of an item which the document holds elsewhere.
    private func sourcesOfLostItems(among paths: [PackagePath]) async throws -> [PackagePath] {
        guard let package = store?.path else { return [] }
        return try await runBlocking { [saved = core.saved, model = core.model] in
            let (mine, theirs) = (try saved.tree(holding: model), try saved.migratedTree())
            let lost = try saved.paths(changedIn: model).flatMap { path -> [LostItem] in
                guard let node = try mine.findInAnyCase(path).node else { return [] }
                return try PackageTree(only: node, at: path).readablePart().lost
            }
            if lost.isEmpty { return [] }
            return try paths.filter { path in
                let found = try theirs.findInAnyCase(path)
                return found.node != nil && lost.contains { $0.mayHaveBeen(at: found.path, in: package) }
            }
        }
    }

    private func saveTheirVersions(at paths: [PackagePath]) async throws {
        guard let store else { return }
        notices += try await runBlocking { [saved = core.saved] in
            var tree = try saved.migratedTree()
            for path in paths {
                guard let theirs = try saved.item(at: path) else { continue }
                try tree.set(theirs, atExactly: tree.freePath(beside: tree.findInAnyCase(path).path, label: "theirs"))
            }
            return try store.save(tree).notices
        }
        try await adoptStoredTree()
    }
}
