/// A package that is a folder.
final class FolderForm: PackageForm {
    /// A lasting use notes the status of this many items when it opens, so that it can tell what happens to them.
    private static let surveyedItems: Int = 500

    var path: SystemPath
    var tree: PackageTree
    let index: FolderIndex
    private let opened: Timestamp = .now
    private var committed: Transaction?

    var anchor: Descriptor? { index.heldRoot }

    var isLarge: Bool { index.knowsMore(than: Limits.quicklyFreedItems, below: .root) }

    /// Lists the top folder, so that what others add there later does not stand in the way of every edit.
    convenience init(_ lock: PackageLock, for use: FormUse) throws {
        let window = TrustWindow()
        let index = try FolderIndex(
            folder: lock.item, path: lock.path, for: use, opening: window, settings: lock.settings)
        _ = try index.children(of: index.top)
        if use == .lasting {
            try index.survey(limit: Self.surveyedItems, progress: PackageProgress()) { _ in }
            window.closeNow()
        }
        if use == .reading { window.close(at: .now) }
        self.init(index, path: lock.path, tree: PackageTree(root: index.node(for: index.top)))
    }

    init(_ index: FolderIndex, path: SystemPath, tree: PackageTree) {
        self.index = index
        self.path = path
        self.tree = tree
    }

    /// A tree that is read after its update is held to the time of the opening.
    deinit { if index.use == .updating { index.opening.close(at: opened) } }

    private func follow(_ lock: PackageLock) throws {
        guard lock.kind == .folder else { throw SystemError.missing.explained("open the package", at: path) }
        index.follow(lock)
    }

    // MARK: Saving

    func tidy(lock: PackageLock) -> [PackageNotice] {
        try? index.rescueRetiredFiles(of: path)
        return StageSweep(package: path, settings: lock.settings).tidy { try expectLinksToGo(progress: lock.progress) }
    }

    func expectLinksToGo(progress: PackageProgress) throws {
        try index.expectOwnCtimeChangesEverywhere(progress: progress)
    }

    func changes(from old: PackageTree, to new: PackageTree, progress: PackageProgress) throws -> [NodeChange] {
        try new.nodeChanges(from: old) { old, new in
            try unless([.changedOnDisk, .permissionDenied]) {
                // Permissions that the umask has yet to be applied to say nothing about a folder that is there.
                if new.kind == .folder, new.chosenPermissions == nil, try new.attributes().owner == nil { return true }
                return try old.hasSameValue(as: new, progress: progress)
            } ?? false
        }
    }

    func rehearse(_ changes: [NodeChange], lock: PackageLock) throws -> SaveResult {
        try follow(lock)
        return try attempt("save the package", path) { try FolderSave(changes, lock: lock, index: index).rehearse() }
    }

    func write(_ changes: [NodeChange], of tree: PackageTree, lock: PackageLock) throws -> SaveResult {
        try follow(lock)
        let save = try attempt("save the package", path) { try FolderSave(changes, lock: lock, index: index).perform() }
        committed = save.committed
        return save.result
    }

    func finish() throws -> [PackageNotice] {
        defer { index.endOwnChanges() }
        return try committed.take()?.finish { try index.rescueRetiredFiles(of: path) } ?? []
    }

    // MARK: Reading

    func refresh(_ folders: Set<PackagePath>?, lock: PackageLock) throws -> [NodeChange] {
        try follow(lock)
        return try attempt("read the package", path) { try index.refresh(&tree, in: folders, lock: lock) }
    }

    func pin(progress: PackageProgress) throws {
        try tree.root.walk(at: .root, inPassing: true) { _, node in
            try progress.checkCancellation()
            let load = { try (node.listing(inPassing: true), node.attributes(), node.symlinkTarget()) }
            // What has changed already, such as a busy database, has no version to pin.
            return try unless([.changedOnDisk], load) != nil
        }
        try index.pinFiles(of: path, progress: progress)
    }

    // MARK: For an observer

    /// The entry of `node`, which is at `path` in this form's tree or was moved there from somewhere in it.
    private func entry(of node: PackageNode, at path: PackagePath) throws -> IndexEntry? {
        if try tree.node(atExactly: path)?.identity == node.identity { return index.entry(at: path) }
        return node.content?.diskFiles.first { $0.index === index }?.entry
    }

    func storedAttributes(of node: PackageNode, at path: PackagePath) throws -> Attributes? {
        try entry(of: node, at: path).map { Attributes(try index.status(of: $0)) }
    }

    /// Gives a file that the save drops another name. Returns false where that is refused, or where the file has
    /// another name, through which it could still be written.
    func link(_ node: PackageNode, at path: PackagePath, to address: ItemAddress) throws -> Bool {
        try entry(of: node, at: path).map { try index.link($0, to: address, mayHaveOtherNames: false) } ?? false
    }
}
