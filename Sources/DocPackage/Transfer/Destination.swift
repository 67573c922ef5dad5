/// A path at which something new is about to be made. It holds the app's access for writing there.
struct Destination {
    let path: SystemPath
    let settings: StoreSettings
    private let access: AccessHold?
    /// What is there now, which the caller has agreed to replace.
    let occupant: FileStatus?
    /// From finishing an interrupted commit, and from tidying the folder.
    let notices: [PackageNotice]
    /// Set where a package that is made here is a zip, which its name decides.
    var zipLayout: ZipLayout?

    /// Throws `alreadyExists` unless the path is free or `replacing`. Even then it refuses to replace the home folder,
    /// the working folder or one of `sources`, or a folder that holds one.
    init(_ url: URL, replacing: Bool, sources: [SystemPath] = [], settings: StoreSettings) throws {
        let given = try SystemPath(url)
        let (path, access) = try settings.gate.hold(given, for: .writing) {
            try attempt("make it", given, given.resolvedDestination)
        }
        guard path.name.bytes.count <= Limits.nameLength else {
            throw PackageError(
                .invalidPath, at: path.location, reason: "the name is longer than \(Limits.nameLength) bytes",
                suggestion: "Choose a shorter one")
        }
        (self.path, self.access, self.settings) = (path, access, settings)
        zipLayout = ZipLayout(named: path.name)
        let sweep = StageSweep(package: path, settings: settings)
        var recovered: [PackageNotice] = []
        occupant = try attempt("make it", path) {
            let site = try PackageSite(path)
            // A package that is missing in the middle of a commit comes back. One that is there is mended under its lock.
            if try site.root.status() == nil {
                guard let heard = try sweep.finishInterruptedCommit() else { throw PackageError.taken(path) }
                recovered = heard
            }
            return try site.root.status()
        }
        if occupant != nil {
            guard replacing else { throw PackageError.taken(path) }
            let precious =
                [
                    (try? SystemPath.homeFolder?.resolved(), "your home folder"),
                    (try? SystemPath.workingFolder?.resolved(), "the working folder"),
                ] + sources.map { (try? settings.gate.reading($0, $0.resolved), "the source") }
            for case (let other?, let role) in precious where path.contains(other) {
                throw PackageError(
                    .invalidPath, at: path.location,
                    reason: "this \(path == other ? "is" : "holds") \(role), so it is not replaced",
                    suggestion: "Choose another destination")
            }
        }
        // A folder that is replaced is saved over, and that save tidies.
        notices = recovered + (occupant?.kind == .folder ? [] : sweep.tidy())
    }

    /// Makes one file, whole or not at all. A file that it replaces hands on its permissions.
    ///
    /// Where the disk does not confirm the file, it throws `unconfirmed`.
    func publishFile(progress: PackageProgress, write: (Descriptor) throws -> Void) throws -> [PackageNotice] {
        if let occupant, occupant.kind != .file, occupant.kind != .symlink {
            throw PackageError.notAFile(.root, occupant.kind == .folder ? .folder : .special).at(path)
        }
        return try attempt("write it", path) {
            let transaction = try Transaction(
                for: path, settings: settings, withoutExchange: .overwrite, progress: progress)
            try transaction.commit(build: {
                try transaction.stageFile(permissions: 0o666, replacing: occupant) { file, _ in
                    try write(file)
                    guard let occupant, occupant.kind == .file else { return }
                    try unless(\.isRefusal) { try file.setPermissions(occupant.permissions & 0o777) }
                }
            })
            return try transaction.finish()
        }
    }
}
