/// Finishes what killed processes left in one folder. It touches only stages of this user's that nobody holds.
struct StageSweep {
    private let path: SystemPath

    init(in path: SystemPath) { self.path = path }

    /// Undoes a two-step swap in `package` that was cut short. Returns false while its owner is still at work.
    func finishSwap(of package: FileName) throws -> Bool {
        let name = StageName.swap(in: package).text
        guard try path.openForSearch().status(of: name) != nil else { return true }
        return try attempt("undo this interrupted save of \(package)", path.appending([name])) {
            let parent = try path.openFolder()
            guard try parent.status(of: name).map(isOurs) != false else { throw SystemError.denied }
            guard let stage = try Stage(claiming: name, in: parent, at: path) else { return false }
            try finishSwap(in: stage)
            return true
        }
    }

    private func isOurs(_ status: FileStatus) -> Bool {
        // Where a file system makes up inode numbers, it makes up owners too.
        status.owner.user == FileOwner.currentUser || (try? path.openFolder().traits().hasStableInodes) == false
    }

    private func finishSwap(in stage: Stage) throws {
        guard let record = try StageRecord.read(from: stage), let name = record.target.name,
            try record.stagedInode == nil || stage.folder.status(of: Stage.new) != nil,
            let folder = try unless(\.isGone, { try stage.parent.openFolder(at: record.target.parent.components) })
        else { return try stage.disarm() }
        try Commit(stage: stage, folder: folder, name: name).rollBack()
    }

    /// Removes the abandoned stages beside a package whose lock the caller holds, and its abandoned spares.
    static func tidy(around package: SystemPath, state: SystemPath?, beforehand: () throws -> Void = {})
        -> [PackageNotice]
    {
        [package.parent, state?.appending([Stage.spareFolder])].compactMap { $0 }.flatMap {
            StageSweep(in: $0).tidy(for: package, beforehand: beforehand)
        }
    }

    /// Removes the abandoned spares whose packages are no longer where they were.
    static func tidyOrphans(in state: SystemPath?, beforehand: () throws -> Void = {}) -> [PackageNotice] {
        state.map { StageSweep(in: $0.appending([Stage.spareFolder])).tidy(for: nil, beforehand: beforehand) } ?? []
    }

    /// Removes abandoned stages. The caller holds the lock of `package`, if it names one. A stage that cannot go now
    /// stays for the next time.
    ///
    /// Deleting a hard link moves the ctime of the package's file, so `beforehand` runs once before anything goes.
    func tidy(for package: SystemPath?, beforehand: () throws -> Void = {}) -> [PackageNotice] {
        guard let parent = try? path.openFolder(), let items = try? parent.list() else { return [] }
        var notices: [PackageNotice] = []
        var isPrepared = false
        for item in items where item.kind == .folder {
            guard let name = StageName(item.name), package.map({ name.mayConcern($0.name) }) != false else { continue }
            do {
                guard try parent.status(of: item.name).map(isOurs) == true,
                    let stage = try Stage(claiming: item.name, in: parent, at: path),
                    case let home = try home(of: stage), try home.map({ try mayTouch($0, holding: package) }) != false
                else { continue }
                if !isPrepared { try beforehand() }
                isPrepared = true
                try empty(stage, of: home, holding: package, notices: &notices)
            } catch {
                notices.append(.leftovers(at: path.appending([item.name]), because: error))
            }
        }
        return notices
    }

    /// The package of a spare that is not beside it.
    private func home(of stage: Stage) throws -> SystemPath? {
        stage.isSpare ? try unless(\.isGone) { SystemPath(try stage.folder.readSymlink(Stage.home)) } : nil
    }

    /// Only the holder of a package's lock puts anything into it.
    private func mayTouch(_ package: SystemPath, holding held: SystemPath?) throws -> Bool {
        if package == held { return true }
        return try unless(\.isGone) { try package.parent.openForSearch().status(of: package.name) == nil } ?? true
    }

    private func empty(_ stage: Stage, of home: SystemPath?, holding held: SystemPath?, notices: inout [PackageNotice])
        throws
    {
        if stage.isArmed { try finishSwap(in: stage) }
        let record = try StageRecord.read(from: stage)
        let (new, old) = (try stage.folder.status(of: Stage.new), try stage.folder.status(of: Stage.old))
        let site =
            try home.flatMap { home in try unless(\.isGone) { try PackageSite(home) } }
            ?? PackageSite(of: record?.package ?? held?.name ?? "package", beside: stage)
        var recovery = RecoveryFolder(at: site)
        defer { notices += recovery.notices }

        // After an exchange, `new` has the inode of the item that was live. A spare is retired from the start.
        let isRetired = try stage.isSpare ? record?.stageInode == stage.folder.status().inode : false
        let wasExchanged = !stage.isSpare && old == nil && new != nil && record?.top.stamp.inode == new?.inode
        if let record, new == nil || wasExchanged || isRetired {
            guard try mayTouch(site.path, holding: held) else { return }
            var retirement = try Retirement(
                of: old == nil ? Stage.new : Stage.old, in: stage, record: record, site: site)
            retirement.carries = try !stage.isSpare || record.isOfPackage(at: site)
            defer { notices += retirement.notices }
            try unless(\.isGone) { try site.parent.openFolder(at: record.target.parent.components).sync() }
            try retirement.settle()
        } else {
            // An inode that the record does not know, as in a copy of the stage, could be either version.
            let isUnknown =
                try stage.isSpare
                ? new != nil
                : record != nil && old == nil && new?.inode != record?.stagedInode
                    && stage.folder.traits().hasStableInodes
            if old != nil || isUnknown {
                try recovery.take(isUnknown ? Stage.new : Stage.old, from: stage.folder, as: record?.path ?? .root)
            }
            try stage.discard()
        }
        for item in try stage.folder.list() {
            if item.kind == .file, Stage.isKeptName(item.name) {
                try stage.folder.unlink(item.name)
            } else {
                try recovery.take(item.name, from: stage.folder, as: PackagePath(components: [item.name]))
            }
        }
    }
}

extension StageRecord {
    /// Whether the package at `site` is the one that a spare was made of, and not another that took its place.
    fileprivate func isOfPackage(at site: PackageSite) throws -> Bool {
        try unless(\.isOutOfReach) {
            let root = try site.parent.openFolder(at: target.components)
            if [top.stamp.inode, stagedInode].contains(try root.status().inode) { return true }
            return try inventory.allFolders.contains { path, known in
                guard let folder = try unless(\.isOutOfReach, { try root.openFolder(at: path.components) }) else {
                    return false
                }
                return try known.files.items.contains { name, item in
                    try folder.status(of: name).map { $0.inode == item.stamp.inode && $0.born == item.born } == true
                }
            }
        } ?? false
    }
}

extension PackageNotice {
    static func leftovers(at path: SystemPath, because error: any Error) -> PackageNotice {
        let cause = (error as? PackageError)?.reason ?? "\(error)"
        return PackageNotice(.leftovers, path: path.description, "this temporary folder stays for now: \(cause)")
    }
}
