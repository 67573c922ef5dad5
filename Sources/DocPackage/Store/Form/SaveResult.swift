/// What a save did.
public struct SaveResult: Sendable {
    /// What changed on disk, in the order of a walk. It is empty where there was nothing to save.
    public internal(set) var changes: [PackageChange] = []
    /// What a person should hear about.
    public internal(set) var notices: [PackageNotice] = []
    /// How the changes were committed, or nil where there were none.
    public internal(set) var commit: CommitMethod?
    /// Why they were committed in that way, for people.
    public internal(set) var commitReason: String?
}

extension SaveResult {
    init(_ changes: [NodeChange], commit: CommitMethod, because reason: String) {
        self.init(changes: changes.map(\.summary), commit: commit, commitReason: reason)
    }

    /// The result of writing all of `tree` to a new place.
    init(whole tree: PackageTree, notices: [PackageNotice]) throws {
        self.init(
            changes: try tree.list().map { PackageChange(.added, $0.path) }, notices: notices, commit: .rename,
            commitReason: "the package is new")
    }
}
