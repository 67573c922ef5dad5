/// Hard-links the unchanged files of live folders into their staged twins, on every core. A job is one folder, because
/// the kernel changes a folder one name at a time.
struct Relinking: Sendable {
    struct Job: Sendable {
        let path: PackagePath
        /// Sorted.
        let names: [FileName]
        let entries: [FileName: IndexEntry]?
        /// Gains the files that were linked.
        let known: Inventory
    }

    /// A file that has to be copied.
    struct Refusal: Sendable {
        let path: PackagePath
        let status: FileStatus
        /// Its entry, where the file is still the version that was opened.
        let entry: IndexEntry?
        let known: Inventory
    }

    let root: Descriptor
    let index: FolderIndex
    let package: SystemPath
    let stage: Stage
    let top: PackagePath
    let excuse: TrustWindow
    let progress: PackageProgress

    func run(_ jobs: [Job]) throws -> [Refusal] {
        try Cores.map(jobs.count, files: jobs.reduce(0) { $0 + $1.names.count }) { try run(jobs[$0]) }.flatMap { $0 }
    }

    private func run(_ job: Job) throws -> [Refusal] {
        var current: FileName?
        var (linked, refusals): ([NameTable<RecordedItem>.Item], [Refusal]) = ([], [])
        do {
            // Another program may remove any of this meanwhile.
            guard let source = try unless(\.isGone, { try root.openFolder(at: job.path.components) }) else { return [] }
            let folder = try stage.folder.openFolder(at: [Stage.new] + job.path.relative(to: top).components)
            for name in job.names {
                try progress.checkCancellation()
                current = name
                let accepted = try job.entries?[name].flatMap { try accept($0, named: name, in: source) }
                // The copy that follows a name which is taken says so.
                let isRefused: (SystemError) -> Bool = { $0.isRefusal || $0.isOccupied || $0.isGone }
                let isLinked = try unless(isRefused) { try source.link(name, to: folder, as: name) } != nil
                guard let status = try (isLinked ? folder : source).status(of: name) else { continue }
                guard isLinked else {
                    let path = job.path.appending(name)
                    refusals.append(Refusal(path: path, status: status, entry: accepted, known: job.known))
                    continue
                }
                if status.links > 2, job.entries?[name] == nil {
                    index.locked { index.excuseOtherNames(of: status, during: excuse) }
                }
                linked.append((name, RecordedItem(.linked, status)))
            }
        } catch let error as SystemError {
            let names = job.path.components + [current].compactMap { $0 }
            throw error.explained("save it", at: package.appending(names))
        }
        job.known.files = NameTable(sorted: linked)
        return refusals
    }

    private func accept(_ entry: IndexEntry, named name: FileName, in source: Descriptor) throws -> IndexEntry? {
        guard let found = try source.status(of: name) else { return nil }
        return index.locked {
            guard index.accepts(found, for: entry) else { return nil }
            index.excuse(entry, during: excuse)
            return entry
        }
    }
}
