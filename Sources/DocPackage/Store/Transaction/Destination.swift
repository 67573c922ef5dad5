/// A path at which something new is about to be made.
struct Destination {
    let path: SystemPath
    /// What is there now, which the caller has agreed to replace.
    let occupant: FileStatus?
    /// From tidying the folder.
    let notices: [PackageNotice]
    /// Set where a package that is made here is a zip, which its name decides.
    var zipLayout: ZipLayout?

    /// Throws `alreadyExists` unless the path is free or `replacing`. Even then it refuses to replace the home folder,
    /// the working folder or one of `sources`, or a folder that holds one.
    init(_ url: URL, replacing: Bool, sources: [SystemPath] = []) throws {
        let given = try SystemPath(url)
        let path = try attempt("make it", given, given.resolvedDestination)
        guard path.name.bytes.count <= Limits.nameLength else {
            throw PackageError(
                .invalidPath, at: path.location, reason: "the name is longer than \(Limits.nameLength) bytes",
                suggestion: "Choose a shorter one")
        }
        self.path = path
        zipLayout = ZipLayout(named: path.name)
        occupant = try attempt("make it", path) {
            guard try StageSweep(in: path.parent).finishSwap(of: path.name) else { throw PackageError.taken(path) }
            return try path.parent.openForSearch().status(of: path.name)
        }
        if occupant != nil {
            guard replacing else { throw PackageError.taken(path) }
            let precious = [
                (SystemPath.homeFolder, "your home folder"), (SystemPath.workingFolder, "the working folder"),
            ]
            for (other, role) in precious + sources.map({ ($0, "the source") }) {
                guard let other = try? other?.resolved(), path.contains(other) else { continue }
                throw PackageError(
                    .invalidPath, at: path.location,
                    reason: "this \(path == other ? "is" : "holds") \(role), so it is not replaced",
                    suggestion: "Choose another destination")
            }
        }
        notices = StageSweep(in: path.parent).tidy(for: nil)
    }

    /// Makes one file, whole or not at all. A file that it replaces hands on its permissions.
    ///
    /// Where the disk does not confirm the file, it throws `unconfirmed`.
    func publishFile(progress: PackageProgress, write: (Descriptor) throws -> Void) throws {
        if let occupant, occupant.kind != .file, occupant.kind != .symlink {
            throw PackageError.notAFile(.root, occupant.kind == .folder ? .folder : .special).at(path)
        }
        try attempt("write it", path) {
            let stage = try Stage(beside: path)
            let commit = Commit(stage: stage, folder: stage.parent, name: path.name)
            do {
                let file = try stage.folder.createFile(Stage.new, permissions: 0o666)
                try write(file)
                if let occupant, occupant.kind == .file {
                    try unless(\.isRefusal) { try file.setPermissions(occupant.permissions & 0o777) }
                }
                try file.sync()
                try progress.checkCancellation()
                if occupant == nil {
                    try commit.add()
                } else {
                    try stage.folder.rename(Stage.new, to: stage.parent, replacing: path.name)
                }
            } catch {
                stage.abandon()
                throw error as? SystemError == .exists ? PackageError.taken(path) : error
            }
            try commit.confirm(path)
        }
    }
}

extension PackageError {
    static func taken(_ path: SystemPath) -> PackageError {
        PackageError(
            .alreadyExists, at: path.location, reason: "this exists already",
            suggestion: "Choose another name, or ask to replace it")
    }
}
