/// Carries out one commit: of a folder's save, of a zip's, of a new package or of an export.
///
/// The order that makes it whole or nothing, and durable:
/// 1. **Build** the new items in a stage.
/// 2. **Record** the steps. Where there are several, arm the stage, so that every opener finds it.
/// 3. **Sync** the items, the record and the armed name.
/// 4. **Check again** that nothing which the steps replace has changed, and that the stage lacks nothing.
/// 5. **Rename**, back to back. An error here is rolled back.
/// 6. **Sync** the folders on both sides of the renames, and disarm the stage.
/// 7. **Retire** what was replaced. Nothing is deleted before this.
///
/// `commit` does 1 to 5, and `finish` the rest. In between, a store lets go of the old tree.
final class Transaction {
    /// What a commit may do where the file system cannot replace an item in one rename and keep the old one.
    enum Fallback {
        case twoRenames
        /// For a whole file, whose readers must never miss it.
        case overwrite
        /// Throw `NoExchange`.
        case none
    }

    struct NoExchange: Error {}
    /// Another program may be inside a staged folder, and the commit would carry it into the package.
    struct StageWasListed: Error {}

    let site: PackageSite
    let attributes: AttributeWriter
    private let settings: StoreSettings
    private let fallback: Fallback
    let progress: PackageProgress
    private let renamer: Renamer
    private var workspace: (stage: Stage, syncs: SyncBatch)?
    private var slotCount: Int = 0
    private var steps: [CommitStep] = []
    /// It holds the record, once there is one.
    private var recovery: StageRecovery?
    private var arming: Arming?
    /// The fingerprints that building has yielded, so that the record need not read those files again.
    var stagedFingerprints: [PackagePath: Fingerprint] = [:]
    /// How many files and symlinks each staged folder has been given, by the names that lead to it from the stage.
    var stagedFileCounts: [[FileName]: Int] = [:]
    /// The live items whose attributes staged ones were given, as they were then.
    var inherited: [(path: PackagePath, status: FileStatus, extended: ExtendedAttributes)] = []
    /// Items that a swap puts into the package.
    var arrivals: [PackagePath] = []
    /// For a swap: the watch on its stage, and whether a listing before the rename throws `StageWasListed`.
    var listings: (watch: ListingWatch, stopsCommit: Bool)?

    /// Whether a crash in the middle would have needed recovery.
    var wasArmed: Bool { arming != nil }

    init(
        for path: SystemPath, settings: StoreSettings, withoutExchange fallback: Fallback, keepsOwners: Bool = true,
        progress: PackageProgress
    ) throws {
        site = try PackageSite(path)
        (self.settings, self.fallback, self.progress) = (settings, fallback, progress)
        attributes = AttributeWriter(keepsOwners: keepsOwners)
        renamer = Renamer(at: site)
    }

    // MARK: For building

    /// The stage, which is made on first use, and the batch to which each staged item is added once it is complete.
    func staging() throws -> (stage: Stage, syncs: SyncBatch) {
        if let workspace { return workspace }
        let stage = try Stage(for: site.path, settings: settings)
        let made = (stage, try SyncBatch(on: stage.folder))
        workspace = made
        return made
    }

    func makeSlot() throws -> Slot {
        defer { slotCount += 1 }
        return Slot(folder: try staging().stage.folder, number: slotCount)
    }

    /// The step that puts what has been built in `slot` at `path`.
    func replacement(at path: PackagePath, by slot: Slot, replacing old: RecordedTree?) throws -> CommitStep {
        guard let built = try slot.new.status() else { throw PackageError.disturbedStage(of: site.path) }
        return .replace(
            Replacement(path: path, slot: slot, staged: RecordedTree(top: RecordedItem(.staged, built)), old: old))
    }

    /// Builds one file to take the place of the whole item, which has the status `old` or is not there.
    func stageFile(permissions: UInt16, replacing old: FileStatus?, write: (Descriptor, ItemAddress) throws -> Void)
        throws -> [CommitStep]
    {
        let slot = try makeSlot()
        let file = try slot.folder.createFile(slot.new.name, permissions: permissions)
        try write(file, slot.new)
        try staging().syncs.add(file)
        return [try replacement(at: .root, by: slot, replacing: old.map(RecordedTree.init(dropping:)))]
    }

    // MARK: The order

    /// Throws only where the package is as it was, or will be once it is next opened. `rename` must call its argument.
    func commit(
        build: () throws -> [CommitStep], checkAgain: () throws -> Void = {},
        rename: (() throws -> Void) throws -> Void = { try $0() }
    ) throws {
        do {
            steps = try build()
            try writeRecord()
            try syncStage()
            try renamer.prepare(steps)
            try checkAgain()
            try requireWholeStage()
            try progress.checkCancellation()
            if let listings, listings.stopsCommit, try listings.watch.hasSeenListing() { throw StageWasListed() }
        } catch {
            throw abandon(after: error)
        }
        try rename {
            for (number, step) in steps.enumerated() {
                do { try perform(step) } catch { throw rollBack(steps[...number], after: error) }
            }
        }
    }

    /// `keep` may take what it needs from the retired items. It throws only `unconfirmed`, and retires nothing then.
    func finish(keep: () throws -> Void = {}) throws -> [PackageNotice] {
        let stage = workspace?.stage
        do {
            try renamer.sync(steps, with: stage)
        } catch let error as SystemError {
            stage?.giveUp()
            throw PackageError(
                .unconfirmed, at: site.path.location,
                reason: "it was changed, but the disk did not confirm that: \(error)",
                suggestion: "Check the disk, and keep a copy elsewhere", underlying: error.posixError)
        }
        guard let stage, let recovery else { return attributes.notices }
        return attributes.notices
            + RecoveryFolder.emptying(stage, of: site.path) { folder in
                try disarm(stage)
                try recovery.clear(into: folder, isOwnCommit: true) {
                    try $0.isBeingCleaned(arrivals: arrivals, watch: listings?.watch)
                } keep: {
                    try repeatAttributeChanges()
                    try keep()
                }
            }
    }

    /// Where the items that the commit replaced are now.
    var retired: RetiredItems? { workspace.map { RetiredItems(stage: $0.stage, tops: renamer.retired) } }

    // MARK: The parts

    private func writeRecord() throws {
        // One step that retires nothing leaves nothing to decide after a crash.
        guard steps.count > 1 || steps.first?.replacement?.old != nil else { return }
        let (stage, syncs) = try staging()
        guard steps.count == 1 || fallback != .none else { throw NoExchange() }
        if steps.count > 1 || (stage.traits.makesUpInodes && fallback == .twoRenames) {
            // Larger files are known by their stamps alone, where those can be relied on.
            let size = stage.traits.makesUpInodes ? .max : Limits.recheckedSize
            steps = try steps.map { step in
                guard var replacement = step.replacement else { return step }
                let top = replacement.path
                try replacement.staged?.scan(replacement.slot.new, fingerprintedSize: size) {
                    stagedFingerprints[top.appending(path: $0)]
                }
                return .replace(replacement)
            }
        }
        let written = StageRecord(
            package: site.path.name, root: try site.root.status().map { RecordedItem(.copied, $0) },
            stageInode: try stage.folder.status().inode, steps: steps)
        recovery = try StageRecovery(of: stage, record: written, at: site)
        try syncs.add(written.write(to: stage))
        if steps.count > 1 { try arm() }
    }

    private func arm() throws {
        let ((stage, syncs), arming) = (try staging(), try Arming(for: site, settings: settings))
        self.arming = arming
        for item in try arming.arm(stage, changesRoot: steps.contains { $0.paths.contains(.root) }) {
            try syncs.add(item)
        }
    }

    private func syncStage() throws {
        guard let (stage, syncs) = workspace else { return }
        try syncs.add(stage.folder)
        try syncs.flush()
        try recovery?.record.enter(.synced, in: stage)
    }

    /// A cleaner may have been at the stage, and the commit would then replace whole folders with what it has left.
    private func requireWholeStage() throws {
        let slots = steps.compactMap(\.replacement).filter { $0.staged != nil }.map(\.slot.new)
        guard try slots.allSatisfy({ try $0.exists() }) else { throw PackageError.disturbedStage(of: site.path) }
        for (names, count) in stagedFileCounts {
            try unless(\.isDenied) {
                guard
                    let listing = try staging().stage.folder.folder(at: PackagePath(components: names))?
                        .listInAnyOrder(),
                    listing.count(where: { $0.kind != .folder }) >= count
                else { throw PackageError.disturbedStage(of: site.path) }
            }
        }
    }

    private func perform(_ step: CommitStep) throws {
        let armNow = { [self] in
            guard fallback != .none else { throw NoExchange() }
            guard !wasArmed else { return }
            try arm()
            try staging().syncs.flush()
        }
        do {
            try renamer.perform(step, beforeGap: fallback == .overwrite ? nil : armNow)
        } catch let error as SystemError {
            // A sandbox may let a package be changed, and not be replaced.
            if error.isForbidden, fallback == .none, step.replacement?.path.isRoot == true { throw NoExchange() }
            throw explanation(of: error, in: step)
        }
    }

    private func disarm(_ stage: Stage) throws {
        guard let arming else { return }
        try arming.disarm(stage)
        arming.removeSignposts()
        // A staged item that has left its slot shows that its step is done. Any other step could look undone once the
        // stage is emptied, so the armed name must not come back after a power cut.
        if steps.contains(where: { $0.replacement?.staged == nil }) { try stage.parent.sync() }
    }

    /// Deletes a stage from which nothing went live, or leaves it for the next save. Returns the error to throw.
    private func abandon(after error: any Error) -> any Error {
        guard let stage = workspace?.stage else { return error }
        if (try? disarm(stage)) != nil { try? stage.discard() }
        return (try? stage.parent[stage.path.name].exists()) == false
            ? PackageError.disturbedStage(of: site.path) : error
    }

    /// Returns the error to throw.
    private func rollBack(_ started: ArraySlice<CommitStep>, after error: any Error) -> any Error {
        guard wasArmed, let recovery, case let stage = recovery.stage else { return abandon(after: error) }
        var error = error
        let replaced = started.dropLast().compactMap(\.replacement).filter { $0.old != nil }
        if replaced.contains(where: { (try? $0.slot.new.exists() || $0.slot.old.exists()) == false }) {
            error = PackageError(
                .io, at: site.path.location,
                reason: "the save failed half way, and another program has deleted the old items that it had set aside",
                suggestion: "Look at the package, which has some items of each version, and save again")
        }
        // Until this succeeds other programs see a mix, so it gets a second try.
        for _ in 0..<2 where (try? recovery.rollBack(started)) != nil {
            let notices = RecoveryFolder.emptying(stage, of: site.path) { folder in
                try disarm(stage)
                try recovery.clear(into: folder)
            }
            if notices.isEmpty { return error }
            // Another commit must not start before this stage has been judged, so no error may invite a second try.
            let failure = PackageError(
                .io, at: site.path.location, reason: "the save had to be taken back",
                suggestion: "Check that the disk has room, and try again",
                underlying: error)
            return (PackageError.Code.noSpace ~= error ? failure : error as? PackageError ?? failure).mentioning(
                notices)
        }
        // No caller tries again after this code. Another commit must wait for the recovery that comes with the next lock.
        return PackageError(
            .io, at: site.path.location, reason: "the save failed half way, and could not be taken back",
            suggestion: "Check the disk. The next open or save of the package puts the old version back",
            underlying: error)
    }

    private func explanation(of error: SystemError, in step: CommitStep) -> PackageError {
        let path = step.paths.last ?? .root
        let (shown, place) = (site.path.appending(path), try? site.address(of: path))
        if error.isOccupied, (try? shown.parent.openFolder().list().contains { $0.name == shown.name }) == false {
            return .nameCollision(shown)
        }
        // exFAT answers so for a name with a character that it forbids.
        if error == .missing, step.replacement?.old == nil, place != nil,
            step.paths.dropLast().allSatisfy({ (try? site.status(of: $0)) != nil })
        {
            return PackageError(
                .invalidPath, at: shown.location, reason: "this file system does not allow the name",
                suggestion: "Choose another name", underlying: error.posixError)
        }
        if path.isRoot, error.isOccupied { return .taken(shown) }
        return error.isOccupied || error.isGone ? .conflict(shown) : error.explained("save it", at: shown)
    }
}
