/// How long the trees of a form live, which decides how much it must know and keep.
enum FormUse {
    /// Snapshots outlive the lock, and must stay readable through the owner's saves.
    case lasting
    /// One read, under the shared lock.
    case reading
    /// One edit and its save, under the exclusive lock. Items are taken as they are when first reached.
    case updating
}

/// A path in a package that belongs to other code, such as a database's folder. It is not followed, and no save swaps
/// a folder around it.
struct ExternalPath: Sendable {
    let path: PackagePath
    /// Makes a copy of the item at the first URL at the second, for a store that is not SQLite.
    var copy: (@Sendable (URL, URL) throws -> Void)?
}

/// A package on disk, as a folder or as a zip. `PackageStore` takes the locks, and makes one call at a time.
protocol PackageForm: AnyObject {
    var path: SystemPath { get set }
    /// The version that was last opened, saved or adopted.
    var tree: PackageTree { get set }
    /// The root or the file that was last seen at `path`, held open so that a move can be followed.
    var anchor: Descriptor? { get }
    /// Whether so much of it is in memory that freeing that takes a while.
    var isLarge: Bool { get }

    /// Clears away what killed processes left. It comes before anything is read for a save.
    func tidy(lock: PackageLock) -> [PackageNotice]

    /// Lets this save delete hard links to any of the package's files, without doubting those files afterwards.
    func expectLinksToGo(progress: PackageProgress) throws

    /// What a save from `old` to `new` would write, as this form tells versions apart.
    func changes(from old: PackageTree, to new: PackageTree, progress: PackageProgress) throws -> [NodeChange]

    /// What making `changes` would do. It throws what the save would, as far as that can be told.
    func rehearse(_ changes: [NodeChange], lock: PackageLock) throws -> SaveResult

    /// Makes `changes`, which lead to `tree`. It throws only where the package is as it was. Either way, `finish` follows.
    func write(_ changes: [NodeChange], of tree: PackageTree, lock: PackageLock) throws -> SaveResult

    /// Syncs the commit, keeps what snapshots still need and deletes the rest. By now the store has let go of the old
    /// tree. It throws only `unconfirmed`.
    func finish() throws -> [PackageNotice]

    /// Adopts what other programs changed: everywhere, or at least directly in `folders`.
    func refresh(_ folders: Set<PackagePath>?, lock: PackageLock) throws -> [NodeChange]

    /// The attributes on disk of `node`, which `tree` has at `path`. A node that was made or edited in a tree lacks some.
    func storedAttributes(of node: PackageNode, at path: PackagePath) throws -> Attributes?

    /// Makes `tree` readable whatever others save, so that a long read can give up the lock.
    func pin(progress: PackageProgress) throws
}
