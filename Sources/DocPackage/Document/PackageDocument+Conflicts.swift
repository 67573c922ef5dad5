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
    public func resolve(_ resolution: ConflictResolution, at paths: [PackagePath]? = nil) async throws {
        try await inTurn {
            let chosen = paths.map { conflicts.filter(PathSet($0).overlaps) } ?? conflicts
            if !chosen.isEmpty { try await settle(chosen, resolution) }
        }
    }

    func settle(_ paths: [PackagePath], _ resolution: ConflictResolution) async throws {
        let damaged = saved.damage.filter { PathSet(paths).overlaps($0.key) }
        if let error = damaged[.root] ?? (resolution == .theirs ? damaged.first?.value : nil) { throw error }
        if resolution == .theirs {
            stack.forgetClashes(at: paths)
            finish(paths, as: saved.copying(paths, from: saved.model, to: model), named: "Use Their Version")
            return
        }
        let removed = try await checkOwnVersions(at: paths)
        var result = { self.model }
        if resolution == .both {
            try await saveTheirVersions(at: paths.filter { damaged[$0] == nil && !removed.contains($0) })
            // Where the document has no version, keeping both is keeping theirs.
            result = { self.saved.copying(removed, from: self.saved.model, to: self.model) }
        }
        outside.overruled.formUnion(damaged.keys)
        stack.forgetClashes(at: paths)
        let kept = result()
        // Going by way of their version makes it the state that an undo gives.
        stack.adopt(saved.copying(paths, from: saved.model, to: model))
        finish(paths, as: kept, named: resolution == .both ? "Keep Both Versions" : "Keep My Version")
    }

    func finish(_ paths: [PackagePath], as result: Model, named name: String) {
        removeConflicts(paths)
        stack.recordAlone(result, name: name)
        stack.loseSavedState()
        markCleanIfUnchanged()
        didChange(paths)
    }

    /// Throws unless the document's versions can be read, and returns the paths at which it has none.
    private func checkOwnVersions(at paths: [PackagePath]) async throws -> [PackagePath] {
        try await runBlocking { [saved, model] in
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

    private func saveTheirVersions(at paths: [PackagePath]) async throws {
        guard let store else { return }
        notices += try await runBlocking { [saved] in
            var tree = try saved.migratedTree()
            for path in paths {
                guard let theirs = try saved.item(at: path) else { continue }
                try tree.set(theirs, atExactly: tree.freePath(beside: tree.findInAnyCase(path).path, label: "theirs"))
            }
            return try store.save(tree).notices
        }
        try await adoptStoredTree()
    }

    // MARK: Keeping the list

    func addConflicts(_ paths: [PackagePath]) {
        guard !paths.isEmpty else { return }
        conflicts = Set(conflicts + paths).sorted()
        schedule.noteEdit(at: schedule.lastEdit ?? options.clock.now())
        reschedule()
    }

    func removeConflicts(_ paths: [PackagePath]) {
        guard !paths.isEmpty else { return }
        for path in paths { outside.ancestors[path] = nil }
        conflicts.removeAll(where: Set(paths).contains)
    }

    /// A path is no longer in conflict once both sides have the same there.
    func dropSettledConflicts() {
        guard !conflicts.isEmpty else { return }
        let differing = PathSet(saved.paths(changedIn: model))
        removeConflicts(conflicts.filter { !differing.overlaps($0) })
        markCleanIfUnchanged()
    }

    func requireNoConflict() throws {
        addConflicts(saved.damagedPaths(touchedBy: model).filter { !outside.overruled.contains($0) })
        guard let first = conflicts.first else { return }
        if let error = saved.damage[first] { throw error }
        let error = PackageError.conflict(place.appending(first), more: conflicts.count - 1)
        throw PackageError(
            .conflict, at: error.location, reason: error.reason,
            suggestion: "Resolve the conflict, or save under another name")
    }
}

extension PackageTree {
    /// A tree with nothing but `node`, if there is one, and the folders that lead to it.
    init(only node: PackageNode?, at path: PackagePath) throws {
        self.init()
        try set(.folder, atExactly: path.parent)
        if let node { try set(node, atExactly: path) }
    }
}
