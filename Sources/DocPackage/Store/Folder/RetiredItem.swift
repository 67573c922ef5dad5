/// What a commit has retired into its stage, until it is kept or deleted.
struct RetiredItem {
    private struct WeakFile {
        weak var entry: IndexEntry?
    }

    let name: FileName
    let stage: Stage
    let record: StageRecord
    /// An entry that is still there once the save has let go of the old tree is one that a snapshot needs.
    private let files: [WeakFile]

    init(name: FileName, stage: Stage, record: StageRecord, files: [SaveCheck.Dropped]) {
        self.name = name
        self.stage = stage
        self.record = record
        self.files = files.filter { $0.entry.kind == .file }.map { WeakFile(entry: $0.entry) }
    }

    /// Moves the files that snapshots still need into the keep area.
    func rescue(to keep: KeepArea, index: FolderIndex, package: SystemPath) throws {
        for entry in files.lazy.compactMap(\.entry) {
            guard case .retired(_, let path) = index.locked({ entry.place }), let name = path.last else { continue }
            let kept = try keep.reserve(for: package)
            try index.locked {
                let folder = try unless(\.isGone) {
                    try path.dropLast().reduce(stage.folder) { try $0.openForEmptying($1) }
                }
                // What another program has written there since is for `Retirement` to look after.
                guard let folder, let status = try folder.status(of: name), index.accepts(status, for: entry) else {
                    entry.place = .gone
                    return
                }
                let known = RecordedItem(.dropped, status, digest: entry.digest)
                guard try known.hasSameBytes(as: name, status: status, in: folder) != false else {
                    entry.place = .gone
                    return
                }
                try folder.rename(name, to: kept.area.folder, replacing: kept.name)
                entry.place = .kept(kept)
            }
        }
    }

    /// Deletes the rest. What cannot go now stays for the next save.
    func settle() -> [PackageNotice] {
        var retirement: Retirement?
        do {
            retirement = try Retirement(of: name, in: stage, record: record)
            try retirement?.settle()
            return retirement?.notices ?? []
        } catch {
            return (retirement?.notices ?? []) + [.leftovers(at: stage.path, because: error)]
        }
    }
}
