/// Contents that outlive the file that they came from, and files for contents.
extension FileContent {
    /// The bytes that the file at `url` has now, which may be deleted or changed as soon as this returns.
    ///
    /// They wait in a temporary file until they are saved: a clone where the file system can make one, and else a
    /// copy. It blocks. Throws `notFound`, `notAFile`, `noSpace`, or `changedOnDisk` for a file that is being written.
    public init(copying url: URL, progress: PackageProgress = PackageProgress()) throws {
        self.init(
            source: try TemporaryFile(
                copying: FileContent(contentsOf: url), named: SystemPath(url).name, progress: progress))
    }

    /// The same, but the file is removed from its place: by a rename where it can be, and else after the copy.
    ///
    /// Use it only for a file that would be deleted anyway, such as a download. Until the content is saved, a crash
    /// loses it. A SQLite database that is in use is a `conflict`, as is a file that is open for writing, where the
    /// system tells. Where this throws, the file is still there.
    public init(moving url: URL, progress: PackageProgress = PackageProgress()) throws {
        let path = try SystemPath(url)
        let folder = try attempt("move it", path, path.parent.openForSearch)
        let status = try attempt("move it", path) { try folder.status(of: path.name) }
        if let status, try attempt("move it", path, { try folder.isDatabaseInUse(path.name, status: status) }) {
            throw PackageError(
                .conflict, at: path.location,
                reason: "this database is in use, and moving it would take it from the program that has it open",
                suggestion: "Close that program, or take a copy")
        }
        if status?.kind == .file, (try? path.openFile().hasWriter()) == true {
            throw PackageError(
                .conflict, at: path.location,
                reason: "this file is still open for writing, and moving it would lose what is written later",
                suggestion: "Close it first, or wait until the program that writes it has finished")
        }
        // The bytes of a file with another name could still be changed through that.
        if status?.kind == .file, status?.links == 1, (try? path.openFile()) != nil,
            let moved = try? TemporaryFile(moving: path)
        {
            self.init(source: moved)
            return
        }
        try self.init(copying: url, progress: progress)
        try attempt("move it", path) { try folder.unlink(path.name) }
    }

    /// The bytes that the file at `url` has now, taken on a thread of its own.
    public init(copying url: URL, progress: PackageProgress = PackageProgress()) async throws {
        self = try await runBlocking(progress) { try FileContent(copying: url, progress: progress) }
    }

    /// The bytes of the file at `url`, which is removed from its place, taken on a thread of its own.
    public init(moving url: URL, progress: PackageProgress = PackageProgress()) async throws {
        self = try await runBlocking(progress) { try FileContent(moving: url, progress: progress) }
    }

    /// A file with these bytes, for an image decoder or a player. Only read it.
    ///
    /// For a file of a folder package it is that file, without a copy. Open it at once, because a later save may replace
    /// it. Otherwise it is a temporary file called `name`, which lasts as long as any copy of this content. Throws
    /// `changedOnDisk`, `invalidPath` for the name, or `noSpace`.
    public func fileURL(named name: FileName, progress: PackageProgress = PackageProgress()) async throws -> URL {
        try await runBlocking(progress) { try file(named: name, progress: progress).url }
    }

    /// With `exactly`, a file on disk that has another name is copied too.
    func file(named name: FileName, exactly: Bool = false, progress: PackageProgress) throws -> SystemPath {
        for case let source as DiskFile in sources where source.isLive || !source.index.isPackage {
            let access = try source.holdAccess()
            defer { access?.release() }
            // The open file may know itself by the name of another hard link.
            if (try? source.index.openFile(source.entry)) != nil,
                let path = try? source.index.reach(source.entry, { try $0.folder.presentPath().appending([$0.name]) }),
                !exactly || path.name == name
            {
                return path
            }
        }
        let known = (dependents + sources).lazy.compactMap { $0 as? TemporaryFile }.first { $0.path.name == name }
        let file = try known ?? TemporaryFile(copying: self, named: name, progress: progress)
        keepAlive(file)
        return file.path
    }
}
