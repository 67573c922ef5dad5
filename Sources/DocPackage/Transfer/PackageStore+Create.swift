/// New packages, and Save As.
extension PackageStore {
    /// Makes a package of `tree` at `url`, whole or not at all. Throws `alreadyExists` unless `replacing`.
    ///
    /// It never replaces the home folder, the working folder or a folder that holds one.
    @discardableResult
    public static func create(
        at url: URL, tree: PackageTree = PackageTree(), replacing: Bool = false, options: Options = Options(),
        progress: PackageProgress = PackageProgress()
    ) throws -> PackageStore {
        let made = try copy(
            tree, to: Destination(url, replacing: replacing, settings: options.settings), for: .lasting,
            options: options, progress: progress)
        guard let form = made.form else { return try open(url, options: options) }
        return PackageStore(form: form, options: options, notices: made.result.notices, standIns: made.standIns)
    }

    /// Writes `tree` as a new package at `url`, which this store stands for from then on. The old package stays as it
    /// is, and shares no file with the new one. Throws as `create` does.
    @discardableResult
    public func save(
        _ tree: PackageTree, as url: URL, replacing: Bool = false, progress: PackageProgress = PackageProgress()
    ) throws -> SaveResult {
        try move(toCopyOf: tree) {
            try copy($0, of: $1, to: url, replacing: replacing, for: .lasting, progress: progress)
        }
    }

    /// Writes `tree` as a new package, and stays where it is.
    func duplicate(_ tree: PackageTree, to url: URL, replacing: Bool, progress: PackageProgress) throws -> SaveResult {
        try lend(tree) {
            try copy($0, of: $1, to: url, replacing: replacing, for: .updating, progress: progress).result
        }
    }

    private func copy(
        _ tree: PackageTree, of form: any PackageForm, to url: URL, replacing: Bool, for use: FormUse,
        progress: PackageProgress
    ) throws -> (form: (any PackageForm)?, result: SaveResult, standIns: StandIns) {
        var destination = try Destination(url, replacing: replacing, sources: [form.path], settings: options.settings)
        destination.zipLayout = form.zipLayout(forCopyAt: destination)
        try form.path.requireOutside(destination.path)
        let (present, saved) = (try? Self.open(form.path.url, options: options, progress: progress).tree, form.tree)
        // One bracket serves all the reads. Where it is refused, what is in memory can still be saved.
        let access = try? options.gate.hold(form.path, progress: progress)
        defer { access?.release() }
        return try Self.copy(tree, from: form.path, to: destination, for: use, options: options, progress: progress) {
            tree in try present.map { try tree.takingExtendedAttributes(from: $0, savedAs: saved) } ?? tree
        }
    }

    /// Makes `tree` the package at `destination`, as `write` does, while other programs may be working in its source.
    ///
    /// `withAttributes` may give its items other attributes for the writing.
    static func copy(
        _ tree: PackageTree, from package: SystemPath? = nil, to destination: Destination, for use: FormUse,
        options: Options, progress: PackageProgress, withAttributes: (PackageTree) throws -> PackageTree = { $0 }
    ) throws -> (form: (any PackageForm)?, result: SaveResult, standIns: StandIns) {
        // A package that is saved over itself keeps its own databases.
        let isOwn = destination.path == package
        var copy = try SafeCopy(
            of: tree, from: package, leavingOut: { _, _ in isOwn }, timeout: options.lockTimeout, progress: progress)
        var made = try copy.run { tree in
            let written = try withAttributes(tree)
            let made = try write(written, to: destination, for: use, options: options, progress: progress)
            // The caller goes on editing its own nodes, and those must not look changed.
            if let form = made.form, PackageNode.areIdentical(form.tree.root, written.root) {
                form.tree.root = tree.root
            }
            return made
        }
        made.result.notices += copy.notices
        return (made.form, made.result, copy.standIns)
    }

    /// Makes `tree` the package at `destination`. Only a `lasting` use gets a form.
    static func write(
        _ tree: PackageTree, to destination: Destination, for use: FormUse, options: Options, progress: PackageProgress
    ) throws -> (form: (any PackageForm)?, result: SaveResult) {
        let kind = destination.occupant?.kind
        var (tree, notices) = (tree, destination.notices)
        if kind != .folder, let rules = destination.zipLayout?.form {
            notices += try rules.prepare(&tree, for: destination.path.location)
        }
        let isLocked = kind == .folder || (kind == .file && destination.zipLayout != nil)
        let lock =
            isLocked
            ? try PackageLock(destination.path.url, .exclusive, settings: options.settings, progress: progress) : nil
        defer { lock?.release() }
        let open = { try lock?.openForm(for: use) }
        // Replacing a package is a save like any other.
        if let lock, let form = kind == .folder ? try open() : try ZipForm.unlessNoDocument(open) ?? nil {
            var result = try form.save(lock: lock, observer: options.observer) { _ in tree }
            result.notices = notices + result.notices
            return (use == .lasting ? form : nil, result)
        }
        if options.observer != nil, kind == .file, !isLocked, (try? read(destination.path.url) { _ in }) != nil {
            throw PackageError(
                .unsupported, at: destination.path.location,
                reason: "this is a zip document, and replacing it with a folder could not be undone",
                suggestion: "Move it away first, or choose another name")
        }
        options.observer?.willCreate(at: destination.path, state: options.statePath)
        let made: (form: (any PackageForm)?, notices: [PackageNotice]) =
            if let layout = destination.zipLayout {
                try ZipForm.create(tree, at: destination, layout: layout, for: use, progress: progress)
            } else {
                try FolderForm.create(tree, at: destination, for: use, progress: progress)
            }
        return (made.form, try SaveResult(whole: tree, notices: notices + made.notices))
    }

    // MARK: Async forms

    /// Makes a package of `tree` at `url`, whole or not at all. Throws `alreadyExists` unless `replacing`.
    @discardableResult
    public static func create(
        at url: URL, tree: PackageTree = PackageTree(), replacing: Bool = false, options: Options = Options(),
        progress: PackageProgress = PackageProgress()
    ) async throws -> PackageStore {
        try await runBlocking(progress) {
            try create(at: url, tree: tree, replacing: replacing, options: options, progress: progress)
        }
    }

    /// Writes `tree` as a new package at `url`, which this store stands for from then on.
    @discardableResult
    public func save(
        _ tree: PackageTree, as url: URL, replacing: Bool = false, progress: PackageProgress = PackageProgress()
    ) async throws -> SaveResult {
        try await runBlocking(progress) { try self.save(tree, as: url, replacing: replacing, progress: progress) }
    }
}

extension PackageForm {
    /// The layout for a copy of this package at `destination`, or nil for a folder. A zip with an extension of its
    /// own, such as `.usdz`, stays a zip under that extension.
    func zipLayout(forCopyAt destination: Destination) -> ZipLayout? {
        let parts = { (path: SystemPath) in path.name.bytes.split(separator: UInt8(ascii: ".")).dropFirst() }
        guard destination.zipLayout == nil, let zip = self as? ZipForm, let ending = parts(path).last,
            ending == parts(destination.path).last
        else { return destination.zipLayout }
        return zip.layout(forCopyNamed: destination.path.name)
    }
}
