/// How the folders of a spare and of its live twin are told to be unchanged, without listing them.
extension Inventory {
    enum Side {
        case live, spare
    }

    private func mark(of side: Side) -> FileStatus? { side == .live ? marks.live : marks.spare }

    /// Visits each known folder of the tree at `root` whose status is not its mark, parents first. `visit` may change
    /// what is known to be in the folder. With `onlyUnmarked`, no folder that has a mark is looked at.
    func forEachChangedFolder(
        of side: Side, in root: Descriptor, skipping skipped: Set<PackagePath> = [], onlyUnmarked: Bool = false,
        _ visit: (PackagePath, Inventory, FileStatus) throws -> Void
    ) throws {
        if case let status = try root.status(), status != mark(of: side) { try visit(.root, self, status) }
        var pending = [(path: PackagePath.root, known: self)]
        while let (path, known) = pending.popLast() {
            try path.checkDepth()
            var (names, children): ([FileName], [Inventory]) = ([], [])
            known.folders.forEachItem { name, child in
                guard !onlyUnmarked || child.mark(of: side) == nil || !child.folders.isEmpty else { return }
                names.append(name)
                children.append(child)
            }
            for (index, status) in try root.openFolder(at: path.components).statuses(of: names).enumerated() {
                let child = children[index]
                let isChanged = status == nil || status != child.mark(of: side)
                guard isChanged || !child.folders.isEmpty, case let path = path.appending(names[index]),
                    !skipped.contains(path)
                else { continue }
                guard let status, status.kind == .folder else {
                    // Its parent has changed, and has not been looked at.
                    if onlyUnmarked { continue }
                    throw SystemError.missing
                }
                if isChanged { try visit(path, child, status) }
                if !child.folders.isEmpty { pending.append((path, child)) }
            }
        }
    }

    func swapMarks() {
        var pending = [self]
        while let known = pending.popLast() {
            known.marks = (known.marks.spare, known.marks.live)
            known.folders.forEachItem { pending.append($1) }
        }
    }
}

extension FileStatus {
    /// This status of a folder, where any later change is sure to give another. Within one tick of the clock that
    /// stamps files, it is not.
    func asMark(readAfter clock: Timestamp) -> FileStatus? { changed < clock ? self : nil }
}
