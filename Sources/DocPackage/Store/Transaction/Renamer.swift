/// Carries out the steps of a commit.
final class Renamer {
    /// A folder cannot be renamed, as in the lower layer of overlayfs.
    struct FolderIsFixed: Error {}

    /// More folders than this are opened as they are needed.
    private static let mostOpenFolders: Int = 64

    private let site: PackageSite
    /// By their paths. Nil stands for the folder that holds the package.
    private var open: [PackagePath?: Descriptor] = [:]
    private var arrivingFolders: [PackagePath: Slot] = [:]
    /// Where in the stage each item is that a step has replaced, by the path that it had.
    private(set) var retired: [PackagePath: FileName] = [:]

    init(at site: PackageSite) { self.site = site }

    private func folder(_ path: PackagePath?) throws -> Descriptor {
        let folder = try open[path] ?? path.map(openFolder) ?? site.openParent() ?? site.root.folder
        if open.count < Self.mostOpenFolders { open[path] = folder }
        return folder
    }

    /// A folder that a step has yet to bring is in the stage. Once open, it stays so through its rename.
    private func openFolder(_ path: PackagePath) throws -> Descriptor {
        let arriving = arrivingFolders.isEmpty ? nil : (path.ancestors + [path]).first { arrivingFolders[$0] != nil }
        let staged = try arriving.flatMap { top in
            try unless(\.isGone) { try arrivingFolders[top]?.new.openFolder(at: path.relative(to: top)) } ?? nil
        }
        return try staged ?? site.root.openFolder(at: path)
    }

    func address(of path: PackagePath) throws -> ItemAddress {
        try folder(path.isRoot ? nil : path.parent)[path.name ?? site.root.name]
    }

    /// Opens the folders that the steps work in, so that nothing but renames lies between the renames.
    func prepare(_ steps: some Sequence<CommitStep>) throws {
        for step in steps {
            if case .setPermissions = step { continue }
            for path in step.paths where open.count < Self.mostOpenFolders {
                try unless(\.isGone) { try address(of: path) }
            }
            guard let step = step.replacement, step.staged?.top.stamp.kind == .folder else { continue }
            if step.old?.top.stamp.kind != .folder { arrivingFolders[step.path] = step.slot }
        }
    }

    /// Syncs the stage, and the folders that `steps` change.
    func sync(_ steps: some Sequence<CommitStep>, with stage: Stage?) throws {
        let changed = steps.flatMap { step -> [PackagePath?] in
            if case .setPermissions = step { step.paths } else { step.paths.map { $0.isRoot ? nil : $0.parent } }
        }
        guard let anchor = stage?.folder ?? open.values.first else { return }
        let batch = try SyncBatch(on: anchor)
        for path in Set(changed) {
            try unless(\.isOutOfReach) {
                // Where the package's parent may not be opened, the item that was renamed into it stands in.
                try batch.add(path == nil && folder(path) === site.root.folder ? site.root.openFile() : folder(path))
            }
        }
        if let stage { try batch.add(stage.folder) }
        try batch.flush()
    }

    /// Where one rename cannot replace an item, it is renamed aside first. `beforeGap` runs before that, since a crash
    /// would leave a gap. Without it, a file is renamed over the old one.
    func perform(_ step: CommitStep, beforeGap: (() throws -> Void)?) throws {
        switch step {
        case .replace(let replacement):
            try replace(replacement, beforeGap: beforeGap)
        case .move(_, let from, let to):
            guard try rename(address(of: from), to: address(of: to)) else { throw FolderIsFixed() }
        case .setPermissions(let path, _, let new):
            try unless(\.isUnsupported) { try folder(path).setPermissions(new) }
        }
    }

    /// Returns false for a folder that cannot be renamed.
    private func rename(_ item: ItemAddress, to free: ItemAddress) throws -> Bool {
        try unless({ $0 == .crossesMount }, { try item.rename(to: free) }) != nil
    }

    private func replace(_ step: Replacement, beforeGap: (() throws -> Void)?) throws {
        let (live, slot) = (try address(of: step.path), step.slot)
        if step.old != nil {
            retired[step.path] = slot.old.name
            if step.staged == nil, try rename(live, to: slot.old) { return }
            if step.staged != nil, try slot.new.exchange(with: live) {
                retired[step.path] = slot.new.name
                return
            }
            guard let beforeGap else { return try slot.new.rename(replacing: live) }
            try beforeGap()
            if try !rename(live, to: slot.old) {
                try slot.folder.createFile(slot.piecemeal.name, permissions: 0o600).sync()
                try slot.folder.sync()
                try live.moveItemByItem(to: slot.old)
                try live.folder.sync()
                try slot.piecemeal.unlink()
            }
        }
        if step.staged != nil { try slot.new.rename(to: live) }
    }
}

/// The items that a commit has replaced, while they are in its stage.
struct RetiredItems {
    let stage: Stage
    /// The name in the stage of each, by the path that it had.
    let tops: [PackagePath: FileName]

    /// The names that lead from the stage to the item that was at `path`.
    func names(of path: PackagePath) -> [FileName]? {
        for depth in 0...path.components.count {
            guard let top = tops[PackagePath(components: path.components[..<depth])] else { continue }
            return [top] + path.components[depth...]
        }
        return nil
    }
}
