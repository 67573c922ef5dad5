/// Puts the steps of a commit in place into their order.
///
/// A folder moves to another parent only where its owner can write it. So such folders are opened up before the first
/// rename, and all permissions are set after the last, from the deepest folder up.
struct InPlaceSteps {
    let root: Descriptor
    private var opening: [CommitStep] = []
    private var renames: [CommitStep] = []
    private var closing: [CommitStep] = []

    init(root: Descriptor) { self.root = root }

    var inOrder: [CommitStep] {
        opening.sorted { $0.paths[0] < $1.paths[0] } + renames + closing.sorted { $1.paths[0] < $0.paths[0] }
    }

    mutating func add(_ step: Replacement, lastPermissions: (staged: UInt16, wanted: UInt16)?) throws {
        // A socket that could not be staged leaves nothing to add.
        guard step.staged != nil || step.old != nil else { return }
        if step.old?.top.stamp.kind == .folder { _ = try openUp(step.path) }
        renames.append(.replace(step))
        if let (staged, wanted) = lastPermissions {
            closing.append(.setPermissions(ofFolder: step.path, from: staged, to: wanted))
        }
    }

    mutating func move(_ item: RecordedItem, from: PackagePath, to: PackagePath) throws {
        if item.stamp.kind == .folder, from.parent != to.parent, let old = try openUp(from) {
            closing.append(.setPermissions(ofFolder: to, from: old | 0o700, to: old))
        }
        renames.append(.move(item, from: from, to: to))
    }

    mutating func setPermissions(_ wanted: UInt16, ofFolder path: PackagePath) throws {
        // A package stays open to its owner, who could not save it again otherwise.
        let (old, new) = (try permissions(ofFolder: path), path.isRoot ? wanted | 0o700 : wanted)
        guard old != new else { return }
        let step = CommitStep.setPermissions(ofFolder: path, from: old, to: new)
        if old & 0o700 != 0o700, new & 0o700 == 0o700 { opening.append(step) } else { closing.append(step) }
    }

    /// Returns the permissions that the folder had, where they must change.
    private mutating func openUp(_ path: PackagePath) throws -> UInt16? {
        guard try !root.openFolder(at: path.components).isWritable(), case let old = try permissions(ofFolder: path)
        else { return nil }
        opening.append(.setPermissions(ofFolder: path, from: old, to: old | 0o700))
        return old
    }

    private func permissions(ofFolder path: PackagePath) throws -> UInt16 {
        try root.openFolder(at: path.components).status().permissions
    }
}
