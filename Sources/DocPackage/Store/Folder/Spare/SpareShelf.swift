/// The spares of one open package: at most one for any path, since none is kept for a folder inside another's.
///
/// Nothing here fails a save. A spare that gives trouble is discarded, or else left to the next tidying.
final class SpareShelf {
    /// When spares are kept. Tests lower the numbers.
    struct Policy: Sendable {
        /// Fewer files are linked again as quickly as a spare is checked.
        var fewestFiles: Int = 100
        /// Each holds three descriptors.
        var mostSpares: Int = 8
        /// How much a spare's record may grow beyond twice its first size.
        var recordSlack: Int64 = 16 << 20
    }

    private let policy: Policy
    private let stateFolder: SystemPath?
    /// The one that was used last comes last.
    private var spares: [Spare] = []
    /// The spare that this save has exchanged, and found to hold no strays.
    private weak var untouched: Spare?
    private var notices: [PackageNotice] = []

    init(policy: Policy, stateFolder: SystemPath?) {
        self.policy = policy
        self.stateFolder = stateFolder
    }

    var isEmpty: Bool { spares.isEmpty }

    func spare(covering folder: PackagePath) -> Spare? { spares.first { $0.top.contains(folder) } }

    /// Takes the spares' links to all that is at these paths away, so that a file which leaves the package has no
    /// name left through which it could be written, and none that keeps its space.
    func vacate(_ paths: [PackagePath], of live: Spare.Live) {
        for spare in spares {
            if paths.contains(where: { $0.contains(spare.top) }) {
                discard(spare, from: live)
            } else if case let inside = paths.filter(spare.top.contains), !inside.isEmpty {
                use(spare, of: live) { try spare.vacate(inside, of: live) }
            }
        }
    }

    /// Readies the spares for a save that changes these paths without one.
    func prepare(for paths: [PackagePath], of live: Spare.Live) {
        vacate(paths, of: live)
        for spare in spares where paths.contains(where: spare.top.contains) {
            use(spare, of: live) { try spare.catchUp(around: paths.filter(spare.top.contains), with: live) }
        }
    }

    /// Takes note of a commit, which may have exchanged a spare. It changes nothing on disk.
    func didCommit(retiring stage: Stage, changed: [PackagePath], of live: Spare.Live) {
        guard let spare = spares.first(where: { $0.stage === stage }) else { return }
        if (try? spare.didExchange(with: live, changed: changed)) == true { untouched = spare }
    }

    /// Keeps what a confirmed commit has retired as a spare, less the `changed` paths. Returns false where it is not
    /// worth keeping, and is the caller's to delete.
    func keep(_ retired: RetiredItem, changed: [PackagePath], of live: Spare.Live) -> Bool {
        guard let spare = spares.first(where: { $0.stage === retired.stage }) ?? makeSpare(of: retired, for: live)
        else { return false }
        spares = spares.filter { $0 !== spare } + [spare]
        use(spare, of: live) { try spare.vacate(changed, of: live) }
        for (index, other) in spares.enumerated().reversed() where other !== spare {
            if spare.top.contains(other.top) || spares.count - index > policy.mostSpares { discard(other, from: live) }
        }
        return true
    }

    private func makeSpare(of retired: RetiredItem, for live: Spare.Live) -> Spare? {
        let (stage, record) = (retired.stage, retired.record)
        let files = record.inventory.allFolders.map(\.known.files)
        guard retired.name == Stage.new, record.top.role == .copied, live.index.traits.hasStableInodes,
            spare(covering: record.path) == nil, files.reduce(0, { $0 + $1.count }) >= policy.fewestFiles,
            !files.contains(where: { $0.items.contains { $0.node.role == .copied } }),
            let spare = try? Spare(stage: stage, record: record, package: live.path)
        else { return nil }
        let place = stateFolder?.privateFolder(named: Stage.spareFolder, onMountOf: live.path)
        // One of them may be this package's, from before a move.
        notices += StageSweep.tidyOrphans(in: stateFolder) {
            try live.index.excuseEveryFile(during: live.window, progress: PackageProgress())
        }
        return (try? stage.becomeSpare(of: live.path, in: place)).map { spare }
    }

    /// Ends a save: carries strays back, links what the save changed into the spares, and returns what a person should hear about.
    func finishSave(of live: Spare.Live) -> [PackageNotice] {
        for spare in spares {
            use(spare, of: live) {
                let isSpent = try spare.package != live.path || spare.isWornOut(slack: policy.recordSlack)
                if isSpent { return discard(spare, from: live) }
                if spare !== untouched { try spare.carryStrays(to: live) }
                try spare.refill(from: live)
            }
        }
        untouched = nil
        return takeNotices()
    }

    func discard(_ spare: Spare, from live: Spare.Live) {
        do {
            try spare.discard(from: live)
        } catch {
            notices.append(.leftovers(at: spare.stage.path, because: error))
        }
        abandon(spare.stage)
    }

    func discardAll(from live: Spare.Live) -> [PackageNotice] {
        for spare in spares { discard(spare, from: live) }
        return takeNotices()
    }

    /// Leaves a spare as it is, to the tidying of a later save.
    func abandon(_ stage: Stage) {
        notices += spares.filter { $0.stage === stage }.flatMap(\.notices)
        spares.removeAll { $0.stage === stage }
    }

    func abandonAll(because error: any Error) -> [PackageNotice] {
        for spare in spares {
            notices.append(.leftovers(at: spare.stage.path, because: error))
            abandon(spare.stage)
        }
        return takeNotices()
    }

    private func use(_ spare: Spare, of live: Spare.Live, _ body: () throws -> Void) {
        if (try? body()) == nil { discard(spare, from: live) }
    }

    private func takeNotices() -> [PackageNotice] {
        defer {
            notices = []
            for spare in spares { spare.notices = [] }
        }
        return notices + spares.flatMap(\.notices)
    }
}
