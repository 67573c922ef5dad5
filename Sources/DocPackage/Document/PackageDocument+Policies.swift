extension PackageDocument {
    /// Settles the conflicts that an outside change has caused. Those of an undo or a draft, and what cannot be
    /// settled, are left for the app.
    func applyConflictPolicy() async {
        let paths = core.conflictsForPolicy
        guard !paths.isEmpty else { return }
        switch options.conflictPolicy {
        case .mine: try? await settle(paths, .mine)
        case .theirs: try? await settle(paths, .theirs)
        case .merge: try? await merge(paths)
        default: break
        }
    }

    private func merge(_ paths: [PackagePath]) async throws {
        // Typing may go on while the merge is worked out, and then it is worked out again.
        for _ in 0..<8 {
            let mine = core.model
            let (merged, settled) = try await runBlocking {
                [saved = core.saved, ancestors = core.conflicts.ancestors, mergers = options.mergers] in
                let theirs = try saved.migratedTree()
                var (tree, settled) = (theirs, [PackagePath]())
                for path in paths {
                    guard let ancestor = ancestors[path] else { continue }
                    let spelled = try tree.findInAnyCase(path).path
                    let part = { (whole: PackageTree) in
                        try PackageTree(only: whole.findInAnyCase(path).node, at: spelled)
                    }
                    let ours = try part(
                        ancestor.tree(holding: ancestor.copying([path], from: mine, to: ancestor.model)))
                    guard
                        let merge = try? ours.merging(
                            part(theirs), base: part(ancestor.migratedTree()), mergers: mergers),
                        merge.clashes.isEmpty
                    else { continue }
                    try tree.set(merge.tree.node(atExactly: spelled), atExactly: spelled)
                    settled.append(path)
                }
                let merged = try saved.reading(tree)
                return (merged.model, settled.filter { !PathSet(merged.damage.keys).overlaps($0) })
            }
            if settled.isEmpty || update({ $0.takeMerge(merged, at: settled, workedOutFor: mine) }) { return }
        }
    }

    /// A merge needs the bytes that both sides started from, and a lazy file's would be gone by then.
    func holdMergeBases(of paths: [PackagePath]) {
        guard options.conflictPolicy == .merge,
            case let fresh = paths.filter({ heldBases.insert($0).inserted }), !fresh.isEmpty
        else { return }
        Task { [tree = core.saved.tree] in
            try? await inTurn {
                try await runBlocking {
                    for content in try fresh.compactMap({ try tree.findInAnyCase($0).node?.content }) {
                        if try content.size() <= 4 << 20 { _ = try content.holdInMemory() }
                    }
                }
            }
        }
    }
}
