/// An item of a tree that was never read, and whose source another program has since removed or changed.
struct LostItem: Sendable {
    let path: PackagePath
    let source: PackageError.Location
    /// Whether it is a file that was to be brought in from outside any package.
    let isAttachment: Bool

    func wasIn(_ package: SystemPath) -> Bool {
        guard case .onDisk(let url) = source, let path = try? SystemPath(url) else { return true }
        return package.contains(path)
    }

    /// Whether the source is at, above or below `path` in the package. A source of unknown place may be anywhere.
    func mayHaveBeen(at path: PackagePath, in package: SystemPath) -> Bool {
        guard case .onDisk(let url) = source, let origin = try? SystemPath(url) else { return !isAttachment }
        let place = package.appending(path)
        return place.contains(origin) || origin.contains(place)
    }

    /// For a copy that goes without the item.
    var notice: PackageNotice {
        PackageNotice(.leftOut, path: path, "it was never read, and another program has removed or changed \(source)")
    }

    /// For a save that was to bring the item in.
    var error: PackageError {
        PackageError(
            .changedOnDisk, at: source,
            reason: "this was to be saved as \(path), and has been removed or changed since",
            suggestion: "Add it again, or remove \(path) from the document. FileContent(copying:) takes a file at once")
    }
}

extension PackageTree {
    /// What a new package can take of this version of the one in `store`, and what a person should hear about the rest.
    ///
    /// Throws for a lost attachment, which the person can add again.
    func copyablePart(of store: PackageStore?, options: PackageStore.Options, progress: PackageProgress) throws -> (
        tree: PackageTree, notices: [PackageNotice]
    ) {
        let whole = try store?.takingExternalPaths(into: self, progress: progress) ?? self
        // A busy database or a log has changed too, and is not lost.
        var copy = try SafeCopy(of: whole, from: store?.path, timeout: options.lockTimeout, progress: progress)
        var (tree, lost) = try copy.tree.readablePart()
        while try !lost.isEmpty && copy.lookAgain() { (tree, lost) = try copy.tree.readablePart() }
        if let attachment = lost.first(where: \.isAttachment) { throw attachment.error }
        return (tree, copy.notices + lost.map(\.notice))
    }

    /// The tree without its lost items.
    func readablePart() throws -> (tree: PackageTree, lost: [LostItem]) {
        var (tree, lost) = (self, [LostItem]())
        try root.walk(at: .root) { path, node in
            do {
                _ = try (node.listing(), node.symlinkTarget(), node.content?.open())
                try node.origin?.detach()
                return true
            } catch let error as PackageError where error.code == .changedOnDisk {
                let sources = node.content?.sources ?? []
                let isAttachment =
                    !sources.isEmpty && sources.allSatisfy { ($0 as? DiskFile)?.index.isPackage == false }
                lost.append(LostItem(path: path, source: error.location, isAttachment: isAttachment))
                return false
            }
        }
        for item in lost { try tree.set(item.path.isRoot ? .folder : nil, atExactly: item.path) }
        return (tree, lost)
    }
}
