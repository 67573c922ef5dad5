/// One change that a commit makes to the live package. None destroys anything: what leaves ends up in the stage.
enum CommitStep: Sendable {
    case replace(Replacement)
    /// Renames an item to a free place. No other step of the commit fills the place that it leaves.
    case move(RecordedItem, from: PackagePath, to: PackagePath)
    case setPermissions(ofFolder: PackagePath, from: UInt16, to: UInt16)

    var replacement: Replacement? {
        if case .replace(let replacement) = self { replacement } else { nil }
    }

    /// The items that the step renames or changes.
    var paths: [PackagePath] {
        switch self {
        case .replace(let replacement): [replacement.path]
        case .move(_, let from, let to): [from, to]
        case .setPermissions(let path, _, _): [path]
        }
    }
}

/// Puts a staged item in place of an old one. An addition has no old item, and a removal no staged one.
struct Replacement: Sendable {
    /// The root stands for the package itself.
    let path: PackagePath
    let slot: Slot
    var staged: RecordedTree?
    var old: RecordedTree?
}

/// The names in a stage that belong to one replacement.
struct Slot: Sendable {
    /// The stage.
    let folder: Descriptor
    let number: Int

    /// The staged item, which an exchange turns into the old one.
    var new: ItemAddress { address("new") }
    /// The old item, where it was renamed aside and not exchanged.
    var old: ItemAddress { address("old") }
    /// An empty file, which says that a folder is being moved to `old` item by item.
    var piecemeal: ItemAddress { address("piecemeal") }

    private func address(_ stem: String) -> ItemAddress { folder[number == 0 ? "\(stem)" : "\(stem)-\(number)"] }

    /// Whether `name` is the `new` of some slot.
    static func isNew(_ name: FileName) -> Bool {
        name == "new" || (name.bytes.starts(with: "new-".utf8) && UInt32(name.description.dropFirst(4)) != nil)
    }
}
