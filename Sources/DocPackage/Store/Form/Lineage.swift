/// What tells an item from every other, also from a later one that takes its inode number. It outlasts a reboot.
struct ItemIdentity: Hashable, Sendable, Codable {
    let text: String

    /// Nil where the file system records no birth times.
    init?(_ status: FileStatus) {
        guard status.born != Timestamp(seconds: 0) else { return nil }
        text = "\(status.inode)-\(status.born.seconds)-\(status.born.nanoseconds)"
    }

    init(from decoder: any Decoder) throws { text = try String(from: decoder) }

    fileprivate init(entry name: FileName) { text = name.description }

    func encode(to encoder: any Encoder) throws { try text.encode(to: encoder) }
}

/// Carries the identity of a bookmarked package across the saves that replace its root or its file.
///
/// The state folder holds one symlink for each such package. Its name is the root's present identity, and its target
/// is the token that bookmarks hold. A save renames it.
struct Lineage {
    /// Past this many packages, those that were bookmarked or saved longest ago are dropped.
    private static let capacity: Int = 10_000

    private let path: SystemPath?

    /// The folder's name carries the version of the format.
    init(in state: SystemPath?) { path = state?.appending(["bookmarks-1"]) }

    /// The token of the package whose root is `identity`, made if it has none. Nil without a state folder.
    func enrol(_ identity: ItemIdentity) throws -> String? {
        guard let path else { return nil }
        return try attempt("record the bookmark there (DOCPKG_STATE_DIR chooses the folder)", path) {
            let (folder, name) = (try path.makePrivateFolder(), FileName(identity.text))
            if case let entries = try folder.list(), entries.count > Self.capacity {
                let dated = try entries.compactMap { entry in
                    try folder.status(of: entry.name).map { (name: entry.name, date: $0.changed) }
                }
                for old in dated.sorted(by: { $0.date > $1.date }).dropFirst(Self.capacity) {
                    try unless(\.isGone) { try folder.unlink(old.name) }
                }
            }
            try unless(\.isOccupied) { try folder.makeSymlink(name, to: Array(UUID().uuidString.utf8)) }
            return String(decoding: try folder.readSymlink(name), as: UTF8.self)
        }
    }

    /// The identity that the package with this token had after its last save.
    func identity(of token: String) -> ItemIdentity? {
        guard let folder = try? path?.openFolder() else { return nil }
        let entry = try? folder.list().first { (try? folder.readSymlink($0.name)) == Array(token.utf8) }
        return entry.map { ItemIdentity(entry: $0.name) }
    }

    /// Call it before a commit, and what it returns after that. Neither fails: a bookmark is not worth a save.
    func follow(_ lock: PackageLock) -> () -> Void {
        guard let folder = try? path?.openForSearch(), let old = try? ItemIdentity(lock.item.status()) else {
            return {}
        }
        return {
            guard let new = try? ItemIdentity(lock.path.openFile().status()), new != old else { return }
            try? folder.rename(FileName(old.text), to: folder, replacing: FileName(new.text))
        }
    }
}
