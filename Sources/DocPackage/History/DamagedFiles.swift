/// Files whose old bytes the history has lost. Going back leaves each of them as it is now, so that one of them does not
/// stand in the way of the others.
extension PackageTree {
    /// Replaces each damaged file at or below `path` with what `present` has there, and returns a notice of each.
    @discardableResult
    mutating func passOverDamagedFiles(at path: PackagePath, keeping present: PackageTree) throws -> [PackageNotice] {
        var notices: [PackageNotice] = []
        try node(atExactly: path)?.walk(at: path) { path, node in
            guard try (node.content?.sources.first as? HistorySource)?.isDamaged() == true else { return true }
            try set(present.node(atExactly: path), atExactly: path)
            notices.append(.passedOver(path))
            return true
        }
        return notices
    }
}

extension PackageHistory {
    /// Sets aside each file that a forced undo or redo of `count` steps passes over, and returns a notice of each.
    func salvageDamagedFiles(in count: Int, undoing: Bool, from tree: PackageTree) throws -> [PackageNotice] {
        guard let (history, head) = try open(agreeingWith: tree) else { return [] }
        var notices: [PackageNotice] = []
        for entry in (undoing ? head.done : head.undone).suffix(max(count, 0)) {
            for item in try history.step(entry.serial).changes.flatMap(\.old) where item.counterpart == nil {
                let source = HistorySource(item, ofStep: entry.serial, in: history)
                guard try source.isDamaged() else { continue }
                let place = try explaining("write") { try options.statePath.flatMap(source.salvage) }
                notices.append(.passedOver(item.path, keptAt: place))
            }
        }
        return notices
    }
}

extension PackageNotice {
    fileprivate static func passedOver(_ path: PackagePath, keptAt place: SystemPath? = nil) -> PackageNotice {
        let kept = place.map { "; that copy is kept as \($0)" } ?? ""
        return PackageNotice(
            .history, path: path.description, "left as it is, because the history's copy of it is damaged\(kept)")
    }
}
