/// Goes back over one stored step, in a tree that other programs may have changed since. It writes nothing.
struct StepReversal {
    /// What to do where the tree is not as the step left it.
    enum Manner {
        /// Throw `conflict`.
        case careful
        /// Replace what is there. An item that moved goes back as it is now, unless the history has its old bytes.
        /// A file whose old bytes are damaged is passed over.
        case forced
        /// The same for a tree that is only read, in which an item whose old version is unknown cannot be read.
        case viewing
    }

    let step: StoredStep
    let serial: Int64
    let history: HistoryFolder
    let sums: Fingerprints

    func apply(to tree: PackageTree, _ manner: Manner) throws -> PackageTree {
        var changes = step.changes
        if manner == .careful { changes = try carefulChanges(in: tree) }
        var result = tree
        for change in changes {
            if change.isOfFolderItself {
                if try result.node(atExactly: change.path)?.kind == .folder {
                    // A folder that a zip only implied had no permissions of its own.
                    try result.setPermissions(change.old[0].attributes.permissions ?? 0o755, at: change.path)
                }
                continue
            }
            let old = try node(from: change.old, in: tree, manner)
            if old != nil, let path = try obstacle(above: change.path, in: result) {
                try result.set(nil, atExactly: path)
            }
            try result.set(old, atExactly: change.path)
            if manner == .forced { try result.passOverDamagedFiles(at: change.path, keeping: tree) }
        }
        return result
    }

    // MARK: Clashes

    /// The changes that are still to be taken back. Another program may have done that for some.
    private func carefulChanges(in tree: PackageTree) throws -> [StoredStep.Change] {
        var clashes = try laterPermissions(in: tree)
        let open = try step.changes.filter { change in
            if change.isOfFolderItself { return true }
            if let path = try obstacle(above: change.path, in: tree), !change.old.isEmpty {
                clashes.append(path)
            } else if let path = try firstDifference(from: change.new, at: change.path, in: tree) {
                let moves = change.new.contains { $0.counterpart != nil }
                if try !moves && firstDifference(from: change.old, at: change.path, in: tree) == nil { return false }
                clashes.append(path)
            }
            return true
        }
        guard let first = clashes.first else { return open }
        let others = Set(clashes).count - 1
        let (verb, more) = (step.isUndone ? "redo" : "undo", others > 0 ? " and \(others) more" : "")
        throw PackageError(
            .conflict, at: first.location,
            reason: "this\(more) changed outside the history, and the \(verb) of '\(step.name)' would replace that",
            suggestion: "Force the \(verb), and \(step.isUndone ? "an undo" : "a redo") can still bring it back")
    }

    /// The items whose permissions the step has changed, and that have yet others by now.
    private func laterPermissions(in tree: PackageTree) throws -> [PackagePath] {
        let sides = Dictionary(step.changes.flatMap(\.new).map { ($0.path, $0) }) { first, _ in first }
        return try step.changes.flatMap(\.old).compactMap { old in
            // The umask was applied to the recorded permissions of a file without an owner.
            guard !old.keepsAttributes, let new = sides[old.counterpart ?? old.path], new.kind == old.kind,
                new.counterpart == old.counterpart.map({ _ in old.path }),
                new.kind == .folder || new.attributes.owner != nil,
                let before = old.attributes.permissions, let after = new.attributes.permissions,
                let node = try tree.node(atExactly: new.path), node.kind == new.kind,
                let present = try node.permissions()
            else { return nil }
            return arePermissions(present, among: [before, after], at: new.path) ? nil : new.path
        }
    }

    /// The item on the way to `path` that is no longer a folder.
    private func obstacle(above path: PackagePath, in tree: PackageTree) throws -> PackagePath? {
        var node: PackageNode? = tree.root
        for (depth, name) in path.components.enumerated() {
            guard let folder = node else { return nil }
            guard let listing = try folder.listing() else { return PackagePath(components: path.components[..<depth]) }
            node = listing[name]
        }
        return nil
    }

    private func firstDifference(from items: [StepItem], at top: PackagePath, in tree: PackageTree) throws
        -> PackagePath?
    {
        guard !items.isEmpty else { return try tree.node(atExactly: top) == nil ? nil : top }
        let paths = Set(items.map(\.path))
        for item in items {
            let node = try tree.node(atExactly: item.path)
            // A save leaves a socket out.
            if item.kind == .special, node == nil { continue }
            guard try isSame(node, as: item) else { return item.path }
            guard item.counterpart == nil, let listing = try node?.listing() else { continue }
            for (name, child) in listing.items {
                let path = item.path.appending(name)
                if try !paths.contains(path) && !child.isClutter(at: path) { return path }
            }
        }
        return nil
    }

    /// Where the history holds a file and no fingerprint of it, its bytes decide.
    private func isSame(_ node: PackageNode?, as item: StepItem) throws -> Bool {
        if case .sha256 = item.sum { return try item.matches(node, sums: sums) }
        guard item.place != nil, let content = node?.content else { return try item.matches(node, sums: sums) }
        let kept = HistorySource(item, ofStep: serial, in: history)
        return try !kept.isDamaged() && FileContent(source: kept).hasSameBytes(as: content, progress: sums.progress)
    }

    // MARK: Making the old side

    /// Builds the first of `items`, from the deepest up.
    private func node(from items: [StepItem], in tree: PackageTree, _ manner: Manner) throws -> PackageNode? {
        var children: [PackagePath: [Listing.Item]] = [:]
        var last: PackageNode?
        for item in items.reversed() {
            let listing = Listing(sorted: (children.removeValue(forKey: item.path) ?? []).sorted { $0.name < $1.name })
            last = try node(for: item, holding: listing, in: tree, manner)
            if let last, let name = item.path.name { children[item.path.parent, default: []].append((name, last)) }
        }
        return last
    }

    private func node(for item: StepItem, holding listing: Listing, in tree: PackageTree, _ manner: Manner) throws
        -> PackageNode?
    {
        var heir = try tree.node(atExactly: item.counterpart ?? item.path)
        if heir?.kind != item.kind { heir = nil }
        if item.counterpart != nil {
            let isKept = item.place != nil || item.kind == .symlink
            if try item.matches(heir, sums: sums) || (!isKept && manner != .viewing) {
                if !item.keepsAttributes, item.kind != .symlink {
                    heir?.chosenPermissions = item.attributes.permissions
                }
                return heir
            }
        }
        let payload: PackageNode.Payload
        switch item.kind {
        case .file: payload = .file(FileContent(source: HistorySource(item, ofStep: serial, in: history)))
        case .symlink: payload = .symlink(Lazy(item.target))
        case .folder where item.counterpart != nil: payload = .folder(Lazy { throw PackageError.movedAndChanged(item) })
        case .folder: payload = .folder(Lazy(listing))
        case .special where item.target.isEmpty: return nil
        case .special: payload = .special(isFIFO: true)
        }
        var (attributes, extended) = (item.attributes, item.extended)
        if item.keepsAttributes, let heir, let origin = heir.origin {
            (attributes, extended) = (try heir.attributes(), try origin.extendedAttributes())
            // The old time comes back, because an earlier step may know the file by it.
            attributes.modified = item.attributes.modified
        }
        var node = PackageNode(payload, origin: FixedAttributes(attributes, extended: extended))
        // A member of a zip has no owner, and its permissions are exact all the same.
        if attributes.owner == nil, attributes.modified != nil, item.kind != .symlink {
            node.chosenPermissions = attributes.permissions
        }
        return node
    }
}
