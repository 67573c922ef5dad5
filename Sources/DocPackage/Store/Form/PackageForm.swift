/// How long the trees of a form live, which decides how much it must know and keep.
enum FormUse {
    /// Snapshots outlive the lock, and must stay readable through the owner's saves.
    case lasting
    /// One read, under the shared lock.
    case reading
    /// One edit and its save, under the exclusive lock. Items are taken as they are when first reached.
    case updating
}

/// A tree's form on disk, in one form. `PackageStore` takes the locks, and makes one call at a time.
protocol PackageForm: AnyObject {
    var path: SystemPath { get set }
    /// The version that was last opened, saved or adopted.
    var tree: PackageTree { get set }
    /// The root or the file that was last seen at `path`, held open so that a move can be followed.
    var anchor: Descriptor? { get }

    /// Clears away what killed processes left. It comes before anything is read for a save.
    func tidy(progress: PackageProgress) -> [PackageNotice]

    /// The changes that saving `tree` would make. It throws what the save would, as far as that can be told.
    func rehearse(_ tree: PackageTree, lock: PackageLock, progress: PackageProgress) throws -> [PackageChange]

    /// Makes `tree` the live version. It throws only where the package is as it was. Either way, `finish` follows.
    func commit(_ tree: PackageTree, lock: PackageLock, progress: PackageProgress) throws -> SaveResult

    /// Syncs the commit, keeps what snapshots still need and deletes the rest. By now the store has let go of the old
    /// tree. It throws only `unconfirmed`.
    func finish() throws -> [PackageNotice]

    /// Adopts what other programs changed: everywhere, or at least directly in `folders`.
    func refresh(_ folders: Set<PackagePath>?, lock: PackageLock, progress: PackageProgress) throws -> [NodeChange]

    /// What a save from `old` to `new` would write, as this form tells versions apart.
    func changes(from old: PackageTree, to new: PackageTree, progress: PackageProgress) throws -> [NodeChange]

    /// The attributes on disk of `node`, which `tree` has at `path`. A node that was made or edited in a tree lacks some.
    func storedAttributes(of node: PackageNode, at path: PackagePath) throws -> Attributes?

    /// Makes `tree` readable whatever others save, so that a long read can give up the lock.
    func pin(progress: PackageProgress) throws

    /// Ends a use that is not lasting. A tree that is read after this is held to the time of the opening.
    func close()

    /// Whether anything is kept on disk to make saves quick.
    var hasSpares: Bool { get }

    /// Deletes that. It takes the lock itself, where there is anything to do.
    func discardSpares(waitingFor timeout: Duration) -> [PackageNotice]
}

extension PackageForm {
    var hasSpares: Bool { false }

    func discardSpares(waitingFor timeout: Duration) -> [PackageNotice] { [] }
}

/// Opens the form of a locked package, in the form that it has.
func openForm(_ lock: PackageLock, for use: FormUse, options: PackageStore.Options) throws -> any PackageForm {
    guard lock.kind == .folder else { return try ZipForm(lock, for: use) }
    return try attempt("open the package", lock.path) { try FolderForm(lock, for: use, options: options) }
}
