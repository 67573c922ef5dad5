/// The folder that an exchange retired, kept as a twin of the live one so that the next save of several files can
/// exchange them again, and need not link every file.
///
/// It is only a cache. Its record names all that was put into it, before any file that the package lacks gets there,
/// so whatever else turns up in it is another program's. After any error it is discarded.
final class Spare {
    /// The live package, during one operation under its exclusive lock.
    struct Live: Sendable {
        let path: SystemPath
        let index: FolderIndex
        let window: TrustWindow

        /// Lets the owner give the file another name, or take one away, without doubting its own snapshots.
        func excuse(_ file: FileStatus, at path: PackagePath) {
            index.locked {
                guard let entry = index.entry(at: path), (entry.status?.inode ?? entry.listedInode) == file.inode
                else { return file.links > 1 ? index.excuseOtherNames(of: file, during: window) : () }
                if index.accepts(file, for: entry) { index.excuse(entry, during: window) }
            }
        }
    }

    let stage: Stage
    let record: StageRecord
    /// Where the package was when the spare was made, which is where the tidying after a kill looks.
    let package: SystemPath
    /// The folder of the package that this is the twin of.
    let top: PackagePath
    /// Recovery folders that were made, until somebody takes them.
    var notices: [PackageNotice] = []
    /// The folders below `top` that were changed, and need a sync before they go live.
    var unsynced: Set<PackagePath> = []
    /// The paths below `top` that this save has vacated.
    private var gaps: Set<PackagePath> = []
    private let log: Descriptor
    private let firstLogSize: Int64

    init(stage: Stage, record: StageRecord, package: SystemPath) throws {
        self.stage = stage
        self.record = record
        self.package = package
        top = record.path
        log = try stage.folder.openFileToAppend(Stage.record)
        firstLogSize = try log.status().size
    }

    /// Whether the record has doubled, and grown by `slack` too. Starting afresh then costs less than the saves did.
    func isWornOut(slack: Int64) throws -> Bool { try log.status().size > 2 * firstLogSize + slack }

    /// Adds to the record on disk, and returns its file for syncing.
    @discardableResult
    func announce(_ items: Inventory) throws -> Descriptor {
        if !items.files.isEmpty || !items.folders.isEmpty || !items.staged.isEmpty {
            try StageRecord.append(items, to: log)
        }
        return log
    }

    /// The spare's folder for a path below `top`.
    func folder(at path: PackagePath) throws -> Descriptor {
        try stage.folder.openFolder(at: [Stage.new] + path.components)
    }

    /// Takes whatever the spare has at these paths of the package out of it, until `refill`.
    func vacate(_ paths: [PackagePath], of live: Live) throws {
        let paths = paths.map { $0.relative(to: top) }
        gaps.formUnion(paths)
        try remove(paths, of: live)
    }

    /// Links what the package has now at the vacated paths. A program that stays in the spare then finds the version
    /// that was saved, and takes no file for deleted.
    func refill(from live: Live) throws {
        guard !gaps.isEmpty else { return }
        defer { gaps = [] }
        var refresh = try refresh(from: live, changing: [])
        try refresh.fill(gaps.sorted())
    }

    /// Deals with outdated files in the folders of these paths of the package, before a save changes those folders.
    /// Their times still tell whether such a file was written after the package had let go of it.
    func catchUp(around paths: [PackagePath], with live: Live) throws {
        let paths = paths.map { $0.relative(to: top) }
        var refresh = try refresh(from: live, changing: Set(paths))
        try refresh.run(in: Set(paths.map(\.parent)))
    }

    private func refresh(from live: Live, changing: Set<PackagePath>) throws -> SpareRefresh {
        let root = try live.path.openFolder().openFolder(at: top.components)
        return SpareRefresh(spare: self, live: live, root: root, changing: changing, progress: PackageProgress())
    }

    /// Takes whatever the spare has at these paths below `top` out of it.
    func remove(_ paths: [PackagePath], of live: Live) throws {
        try retiring(from: live) { retirement in
            for path in paths {
                guard let name = path.name, let known = record.inventory.folder(at: path.parent) else { continue }
                if let folder = try unless(\.isGone, { try folder(at: path.parent) }),
                    let found = try folder.status(of: name)
                {
                    try retirement.remove(found.kind, at: path, from: folder, known: known)
                }
                known.forget(name)
                unsynced.insert(path.parent)
            }
        }
    }

    /// Carries what other programs wrote in the spare into the package. Costs one `stat` for each folder.
    ///
    /// It throws where anything is missing. Whoever removed that may be deleting the whole spare, and would go on in
    /// the package after an exchange.
    func carryStrays(to live: Live) throws {
        let clock = Timestamp.fileClock
        try retiring(from: live) { retirement in
            try record.inventory.forEachChangedFolder(of: .spare, in: folder(at: .root)) { path, known, status in
                guard status.sharesMount(with: try stage.folder.status()) else { throw SystemError.crossesMount }
                let folder = try folder(at: path)
                known.marks = (nil, status.asMark(readAfter: clock))
                for (name, found) in known.differences(from: try folder.listInAnyOrder()) {
                    guard let found else { throw SystemError.missing }
                    try retirement.remove(found.kind, at: path.appending(name), from: folder, known: known)
                    known.forget(name)
                    unsynced.insert(path)
                }
            }
        }
    }

    /// Notes that the two trees have changed places. Returns whether the retired one is as it was last seen, but for
    /// the `changed` paths of the package, so that nobody wrote in it between that look and the exchange.
    func didExchange(with live: Live, changed: [PackagePath]) throws -> Bool {
        let inventory = record.inventory
        inventory.swapMarks()
        // The exchange has moved the ctime of both tops, which is no reason to list them.
        let clock = Timestamp.fileClock
        let (retired, present) = (try folder(at: .root), try live.path.openFolder().openFolder(at: top.components))
        let statuses = (live: try present.status(), spare: try retired.status())
        if try retired.extendedAttributes() == present.extendedAttributes() {
            let renewed = { (mark: FileStatus?, status: FileStatus) in
                mark?.stamp == status.stamp && mark.map(Attributes.init) == Attributes(status)
                    ? status.asMark(readAfter: clock) : nil
            }
            inventory.marks = (
                renewed(inventory.marks.live, statuses.live), renewed(inventory.marks.spare, statuses.spare)
            )
        }
        var isUntouched = true
        let skipped = Set(changed.map { $0.relative(to: top) })
        try inventory.forEachChangedFolder(of: .spare, in: retired, skipping: skipped) { _, _, _ in isUntouched = false
        }
        return isUntouched
    }

    func discard(from live: Live) throws { try retiring(from: live) { try $0.settle() } }

    private func retiring(from live: Live, _ body: (inout Retirement) throws -> Void) throws {
        // A package that is gone with its folder leaves what must be recovered beside the spare.
        let site = try unless(\.isGone) { try PackageSite(live.path) }
        var retirement = try Retirement(of: Stage.new, in: stage, record: record, site: site, warning: live.excuse)
        defer { notices += retirement.notices }
        try body(&retirement)
    }
}
