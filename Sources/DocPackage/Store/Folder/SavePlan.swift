/// What a save will do, worked out before it touches the disk.
struct SavePlan {
    enum Method: Equatable {
        /// One item is added, replaced or removed by a rename.
        case item(PackagePath)
        /// One item is renamed.
        case move(from: PackagePath, to: PackagePath)
        /// The folder is staged again with the changes, and exchanged.
        case folder(PackagePath)
    }

    /// Never empty.
    let changes: [NodeChange]

    /// Returns nil where the trees do not differ.
    init?(from base: PackageTree, to tree: PackageTree, progress: PackageProgress) throws {
        changes = try tree.nodeChanges(from: base) { old, new in
            do {
                // Permissions that the umask has yet to be applied to say nothing about a folder that is there.
                if new.kind == .folder, new.chosenPermissions == nil, try new.attributes().owner == nil { return true }
                return try old.hasSameValue(as: new, progress: progress)
            } catch PackageError.Code.changedOnDisk, PackageError.Code.permissionDenied {
                return false
            }
        }
        if changes.isEmpty { return nil }
    }

    /// The smallest rename that covers every change.
    var method: Method {
        if changes.count == 1, !changes[0].isOfFolderItself { return .item(changes[0].path) }
        if changes.count == 2, let from = changes.first(where: { $0.new == nil }),
            let to = changes.first(where: { $0.old == nil }), PackageNode.areIdentical(from.old, to.new)
        {
            return .move(from: from.path, to: to.path)
        }
        return .folder(commonFolder)
    }

    /// The deepest folder that holds every change.
    var commonFolder: PackagePath {
        let folders = changes.map { $0.isOfFolderItself ? $0.path : $0.path.parent }
        return folders.reduce(folders[0]) { $0.commonAncestor(with: $1) }
    }
}

/// What a save did.
public struct SaveResult: Sendable {
    /// What changed on disk, in the order of a walk. It is empty where there was nothing to save.
    public internal(set) var changes: [PackageChange] = []
    /// What a person should hear about.
    public internal(set) var notices: [PackageNotice] = []
}

extension SaveResult {
    /// The result of writing all of `tree` to a new place.
    init(whole tree: PackageTree, notices: [PackageNotice]) throws {
        self.init(changes: try tree.list().map { PackageChange(.added, $0.path) }, notices: notices)
    }
}

extension PackageError {
    static func conflict(_ place: some ErrorPlace, more: Int = 0) -> PackageError {
        PackageError(
            .conflict, at: place.location,
            reason:
                "another program changed this\(more > 0 ? " and \(more) more" : ""), and saving would overwrite that",
            suggestion: "Look at the new version and make the change again, or save under another name")
    }
}
