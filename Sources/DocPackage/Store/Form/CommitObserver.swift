/// Follows the saves of packages, in either form. History is the one that does.
protocol CommitObserver: Sendable {
    /// Called under the exclusive lock, before the save reads anything. `name` is what the caller calls the save.
    func observeSave(of form: any PackageForm, named name: String?, state: SystemPath?, progress: PackageProgress)
        -> any ObservedSave

    /// A package is about to be made at `path`, other than by a save of one that is there.
    func willCreate(at path: SystemPath, state: SystemPath?)
}

/// One save, as an observer follows it. The lock is held throughout.
protocol ObservedSave: AnyObject {
    /// The form is about to make `tree` its version. What this throws stops the save.
    func willCommit(_ tree: PackageTree) throws
    /// The commit found the disk full. Returns true where the observer has freed enough to make a second try worth it.
    func giveUpSpace() -> Bool
    /// The package stays as it was. The form has yet to finish.
    func didFail()
    /// The package has changed and the form has finished. Without `isConfirmed`, a power cut may yet undo that.
    func didCommit(isConfirmed: Bool) -> [PackageNotice]
}

/// What an observer needs of a folder package.
extension FolderForm {
    func changes(from old: PackageTree, to new: PackageTree, progress: PackageProgress) throws -> [NodeChange] {
        try SavePlan(from: old, to: new, progress: progress)?.changes ?? []
    }

    /// The entry of `node`, which is at `path` in this form's tree or was moved there from somewhere in it.
    private func entry(of node: PackageNode, at path: PackagePath) throws -> IndexEntry? {
        if try tree.node(atExactly: path)?.identity == node.identity { return index.locked { index.entry(at: path) } }
        return node.content?.sources.compactMap { $0 as? DiskFile }.first { $0.index === index }?.entry
    }

    func storedAttributes(of node: PackageNode, at path: PackagePath) throws -> Attributes? {
        try entry(of: node, at: path).map { Attributes(try index.status(of: $0)) }
    }

    /// Links a file that the save drops into `folder`. Returns false where that is refused, or where the file has
    /// another name, through which it could still be written.
    func link(_ node: PackageNode, at path: PackagePath, to folder: Descriptor, as name: FileName) throws -> Bool {
        guard let entry = try entry(of: node, at: path) else { return false }
        let window = window() ?? TrustWindow()
        if let (shelf, live) = liveSpares, let path = index.locked({ entry.path }) { shelf.vacate([path], of: live) }
        return try index.reach(entry) { source, oldName in
            guard let found = try source.status(of: oldName), found.links == 1, index.accepts(found, for: entry) else {
                return false
            }
            index.excuse(entry, during: window)
            return try unless(\.isRefusal) { try source.link(oldName, to: folder, as: name) } != nil
        }
    }
}
