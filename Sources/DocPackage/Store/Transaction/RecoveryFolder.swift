/// A visible sibling of the package for files that have no place in it. It is made on first use.
final class RecoveryFolder {
    private let package: SystemPath
    /// Where the folder goes if the package's parent cannot be written.
    private let fallback: SystemPath
    private var folder: Descriptor?
    private var notices: [PackageNotice] = []

    private init(for package: SystemPath, stage: Stage) {
        self.package = package
        fallback = stage.lastingPlace
    }

    /// Runs `body`, which empties a stage, and returns what a person should hear. What cannot go now stays.
    static func emptying(_ stage: Stage, of package: SystemPath, _ body: (RecoveryFolder) throws -> Void)
        -> [PackageNotice]
    {
        let folder = RecoveryFolder(for: package, stage: stage)
        do {
            try body(folder)
            return folder.notices
        } catch {
            if stage.isArmed { stage.giveUp() }
            return folder.notices + [.leftovers(at: stage.path, because: error)]
        }
    }

    /// Moves an item to `path` in a recovery folder.
    func take(_ item: ItemAddress, as path: PackagePath) throws {
        // Two versions of one path need two folders.
        while try unless({ $0.isOccupied || $0 == .notAFolder }, { try put(item, as: path) }) == nil {
            startAnother()
        }
    }

    func noteKept(_ path: PackagePath) {
        let message =
            "a save was cut short and has been taken back, but not here, since another program has used this meanwhile"
        notices.append(PackageNotice(.interruptedSave, path: package.appending(path), message))
    }

    /// Keeps what is taken next apart from what was taken so far.
    func startAnother() { folder = nil }

    private func put(_ item: ItemAddress, as path: PackagePath) throws {
        var parent =
            try folder ?? unless(\.isOutOfReach) { try makeFolder(in: package.parent) } ?? makeFolder(in: fallback)
        for step in path.parent.components {
            try unless(\.isOccupied) { try parent.makeFolder(step, permissions: 0o777) }
            try parent.sync()
            parent = try parent.openFolder(step)
        }
        // A folder moves to another parent only where it can be written.
        if try item.status()?.kind == .folder { _ = try item.folder.openForEmptying(item.name) }
        try item.rename(to: parent[path.name ?? package.name])
        try Descriptor.sync([parent, item.folder])
    }

    private func makeFolder(in place: SystemPath) throws -> Descriptor {
        let parent = try place.openFolder()
        var name: FileName
        var number = 0
        repeat {
            number += 1
            name = FileName(bytes: package.name.bytes.prefix(200) + ".recovered-\(number)".utf8)
        } while try unless(\.isOccupied) { try parent.makeFolder(name, permissions: 0o700) } == nil
        notices.append(
            PackageNotice(
                .recovered, path: place.appending([name]),
                "this folder holds files of \(package.name) that had no place in it: another program wrote or deleted files during a save, "
                    + "or a save was cut short"))
        try parent.sync()
        let made = try parent.openFolder(name)
        folder = made
        return made
    }
}

extension PackageNotice.Kind {
    /// A save was cut short and taken back, except at this path, which another program has used since.
    public static let interruptedSave: PackageNotice.Kind = PackageNotice.Kind("interruptedSave")
}

extension PackageNotice {
    static func leftovers(at path: SystemPath, because error: any Error) -> PackageNotice {
        let cause = (error as? PackageError).map {
            [$0.reason, $0.recoverySuggestion].compactMap { $0 }.joined(separator: ". ")
        }
        return PackageNotice(.leftovers, path: path, "this temporary folder stays for now: \(cause ?? "\(error)")")
    }
}
