/// An earlier version of a package, worked out from its history to be the base of a merge.
///
/// A history knows only recorded saves. If another program's edit gets into a base, the other side's old version looks
/// like a change, and a merge takes the edit back. So what is dated too late is left out, and what no record vouches
/// for is named by ``unprovenPaths(among:)``.
public struct MergeBase: Sendable {
    /// The version to merge against.
    public fileprivate(set) var tree: PackageTree
    /// By their paths in the present package.
    fileprivate var unproven: Set<PackagePath> = []

    /// The items that a merge's `changes` touch although no recorded save vouches for their base. Show them to the
    /// user: if another program changed one after the other side was copied, the merge takes that back.
    public func unprovenPaths(among changes: [PackageChange]) -> [PackagePath] {
        let changed = Set(changes.map(\.path))
        return unproven.filter { $0.isAtOrBelow(anyOf: changed) }.sorted()
    }
}

extension PackageHistory {
    /// The package as it was before its last `stepsBack` steps, for use as the base of a merge.
    ///
    /// It is ``tree(stepsBack:from:)`` without the files that another program wrote after the step before those, or
    /// else after the first of them. Without a base they are kept, or clash. It costs one `stat` an item, and reads
    /// the earlier steps and the files that they wrote.
    public func mergeBase(stepsBack: Int, from current: PackageTree) throws -> MergeBase {
        let past = try tree(stepsBack: stepsBack, from: current)
        var (earlier, later): ([StoredStep], [StoredStep]) = ([], [])
        if let (history, head) = try open(agreeingWith: current) {
            later = try head.done.suffix(stepsBack).map { try history.step($0.serial) }
            for entry in head.done.dropLast(stepsBack).reversed() {
                do { earlier.append(try history.step(entry.serial)) } catch PackageError.Code.damaged { break }
            }
        }
        // The other side may have been copied at any time between the two steps.
        let cutoff = (earlier.first ?? later.first)?.date ?? .distantFuture
        var written = Self.lastWritten(by: earlier)
        let sums = Fingerprints(progress: PackageProgress())
        var (base, lateFolders) = (MergeBase(tree: past), [PackagePath]())
        try past.root.walk(at: .root) { path, node in
            // A file that cannot be read proves nothing, and fails the merge only if that needs it.
            let isProven = (try? written.removeValue(forKey: path)?.matches(node, sums: sums)) == true
            if isProven || path.isRoot { return true }
            let isLate = try node.attributes().modified.map { $0 > cutoff } ?? false
            if isLate, node.kind == .folder {
                lateFolders.append(path)
            } else if isLate {
                try base.tree.set(nil, atExactly: path)
            } else if try node.listing()?.isEmpty != false {
                base.unproven.insert(path)
            }
            return true
        }
        for path in lateFolders.reversed() where try base.tree.node(atExactly: path)?.listing()?.isEmpty == true {
            try base.tree.set(nil, atExactly: path)
        }
        // What is left of those was removed by another program.
        base.unproven.formUnion(written.keys)
        for step in later { base.unproven.formUnion(step.destinations(of: base.unproven)) }
        return base
    }

    /// Each item as the last of `steps` to touch its path left it. The newest step comes first.
    private static func lastWritten(by steps: [StoredStep]) -> [PackagePath: StepItem] {
        var (items, replaced): ([PackagePath: StepItem], Set<PackagePath>) = ([:], [])
        for change in steps.flatMap(\.changes) where !change.isOfFolderItself {
            for item in change.new where !item.path.isAtOrBelow(anyOf: replaced) { items[item.path] = item }
            replaced.insert(change.path)
        }
        return items
    }
}

extension StoredStep {
    /// Where this step moved any of `paths` to.
    fileprivate func destinations(of paths: Set<PackagePath>) -> [PackagePath] {
        let moves = Dictionary(changes.flatMap(\.old).compactMap { item in item.counterpart.map { (item.path, $0) } }) {
            $1
        }
        guard !moves.isEmpty else { return [] }
        return paths.flatMap { path in
            path.upwards.compactMap { moves[$0]?.appending(path: path.relative(to: $0)) }
        }
    }
}

extension PackagePath {
    /// This path and the folders above it, without the root.
    fileprivate var upwards: [PackagePath] {
        components.indices.reversed().map { PackagePath(components: components[...$0]) }
    }

    fileprivate func isAtOrBelow(anyOf paths: Set<PackagePath>) -> Bool { upwards.contains(where: paths.contains) }
}
