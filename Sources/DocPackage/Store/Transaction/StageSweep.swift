/// Finds the stages that killed processes left, and finishes them. It touches only this user's, and only those that
/// nobody holds.
struct StageSweep {
    /// Where release 1.0 kept its spares in the state folder, each with a symlink `home` to its package.
    private static let spareShelf: FileName = "spare"
    private static let home: FileName = "home"

    /// There is something to finish, and the caller has access only for reading.
    struct NeedsWriting: Error {}

    /// The package whose lock the caller holds, which may be missing.
    let package: SystemPath
    var settings: StoreSettings = StoreSettings()
    var mayWrite: Bool = true

    // MARK: Before any use of a package

    /// Makes the package whole where a commit was cut short. Returns nil while somebody else is at work on that.
    ///
    /// It costs a few calls where there is nothing to do, and lists no folder.
    func finishInterruptedCommit() throws -> [PackageNotice]? {
        let site = try PackageSite(package)
        let arming = try Arming(for: site, settings: settings)
        let marked = try arming.markedPlaces()
        guard mayWrite || marked.isEmpty else { throw NeedsWriting() }
        var notices: [PackageNotice] = []
        for path in arming.usualPlaces + marked where StageName(path.name)?.isArmed == true {
            do {
                // A sandbox does not let even the package's own folder be searched.
                let isGuess = path.parent == package.parent || arming.usualPlaces.contains(path)
                guard let status = try unless({ $0.isDenied && isGuess }, path.status) ?? nil else { continue }
                guard mayWrite else { throw NeedsWriting() }
                guard try isOurs(status, in: path.parent) else { throw SystemError.denied }
                guard let stage = try Stage(claiming: path) else { return nil }
                notices += try finish(armed: stage, at: site, arming: arming)
            } catch let error as SystemError where error.isDenied || error.isReadOnly || error == .crossesMount {
                throw PackageError(
                    error.isDenied ? .permissionDenied : .readOnly, at: package.location,
                    reason:
                        "a save was cut short and may have left a mix of two versions, and \(path) cannot be changed to mend that",
                    suggestion: "Open the package once as the user who was saving, where it can be written",
                    underlying: error.posixError)
            } catch let error as SystemError {
                throw error.explained("undo this interrupted save of \(package.name)", at: path)
            }
        }
        if !marked.isEmpty { arming.removeSignposts() }
        return notices
    }

    private func finish(armed stage: Stage, at site: PackageSite, arming: Arming) throws -> [PackageNotice] {
        guard let record = try StageRecord.read(from: stage) else {
            // A power cut during the first sync leaves this. But nobody can be sure that the slots hold no old items.
            guard try stage.folder.isWritable() else { return [] }
            return RecoveryFolder.emptying(stage, of: site.path) { folder in
                try stage.removeRecord()
                try clearRest(of: stage, into: folder)
                try arming.disarm(stage)
            }
        }
        let recovery = try StageRecovery(of: stage, record: record, at: site)
        guard try recovery.isOfPackage() else {
            let message =
                "this is an unfinished save of another package that was once called \(record.package). "
                + "Open that one to finish it, or take what you need from this folder and delete it"
            return [PackageNotice(.leftovers, path: stage.path, message)]
        }
        if try !stage.folder.isWritable(), try recovery.isWhole() { return [] }
        try recovery.makeWhole()
        try arming.disarm(stage)
        try stage.parent.sync()
        return RecoveryFolder.emptying(stage, of: site.path) { try recovery.clear(into: $0) }
    }

    private func isOurs(_ status: FileStatus, in place: SystemPath) throws -> Bool {
        // Where a file system makes up inode numbers, it makes up owners too.
        try status.owner.user == FileOwner.currentUser || place.openForSearch().traits().makesUpInodes
    }

    // MARK: Before a save

    /// Removes the abandoned stages from wherever the package's can be. One that cannot go now stays.
    ///
    /// Deleting a hard link moves the ctime of the package's file, so `beforehand` runs once before anything goes.
    func tidy(beforehand: () throws -> Void = {}) -> [PackageNotice] {
        let shelves = [Stage.shelf, Self.spareShelf].compactMap { settings.state?.appending([$0]) }
        var notices: [PackageNotice] = []
        var isPrepared = false
        for place in [(try? settings.gate.stagingFolder(for: package)) ?? package.parent] + shelves {
            guard let parent = try? place.openFolder() else { continue }
            for item in stages(in: parent) {
                let path = place.appending([item.name])
                do {
                    guard try parent.status(of: item.name).map({ try isOurs($0, in: place) }) == true,
                        let stage = try Stage(claiming: path)
                    else { continue }
                    notices += try tidy(stage) {
                        if !isPrepared { try beforehand() }
                        isPrepared = true
                    }
                } catch {
                    notices.append(.leftovers(at: path, because: error))
                }
            }
        }
        return notices
    }

    private func stages(in folder: Descriptor) -> [FolderEntry] {
        let note = SweepNote(on: folder, for: package, settings: settings)
        guard note?.listed == nil, let items = try? folder.listInAnyOrder() else { return [] }
        let stages = items.filter { $0.kind == .folder && Stage.isStageName($0.name) }
        if stages.isEmpty { note?.noteListing() }
        return stages
    }

    private func tidy(_ stage: Stage, beforehand: () throws -> Void) throws -> [PackageNotice] {
        let record = try StageRecord.read(from: stage)
        var site = try PackageSite(package)
        let isHeld = try record.map { try StageRecovery(of: stage, record: $0, at: site).isOfPackage() } ?? false
        if stage.isArmed {
            // Another package's stage waits for that package, wherever it is now.
            guard isHeld, case let arming = try Arming(for: site, settings: settings) else { return [] }
            // Away from the package, a name proves nothing. Its own signpost was followed when it was locked.
            if stage.path.parent != package.parent, try arming.isMarked(stage) { return [] }
            try beforehand()
            return try finish(armed: stage, at: site, arming: arming)
        }
        if let record, !isHeld {
            let home =
                stage.isSpare ? try unless(\.isGone) { SystemPath(try stage.folder.readSymlink(Self.home)) } : nil
            let owner = home ?? stage.path.parent.appending([record.package])
            site =
                try unless(\.isGone) { try PackageSite(owner) }
                ?? PackageSite(stage.path.parent.appending([record.package]))
            // Only the holder of a package's lock puts anything into it, or deletes links to its files.
            guard try owner == package || site.root.status()?.kind != .folder else { return [] }
        }
        try beforehand()
        return RecoveryFolder.emptying(stage, of: site.path) { folder in
            if let record {
                try StageRecovery(of: stage, record: record, at: site).clear(into: folder)
            } else if !stage.isSpare {
                try stage.discard()
            }
            try clearRest(of: stage, into: folder)
        }
    }

    /// Deletes the kept files and a spare's own items. Anything else that is left is somebody's work.
    private func clearRest(of stage: Stage, into recovery: RecoveryFolder) throws {
        for item in try stage.folder.list() {
            let isOfSpare =
                (item.name == Self.home && item.kind == .symlink)
                || (stage.isSpare && item.name.bytes.starts(with: ".docpkg-arrival-".utf8))
            if isOfSpare || (item.kind == .file && Stage.isKeptName(item.name)) {
                try stage.folder.deleteTree(item.name)
            } else {
                try recovery.take(stage.folder[item.name], as: PackagePath(components: [item.name]))
            }
        }
    }
}
