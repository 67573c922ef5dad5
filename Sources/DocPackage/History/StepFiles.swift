/// The large files of one step. Each is the very file that leaves the package, by a hard link, unless a program could
/// still write to that. Then it is a clone or a copy.
final class StepFiles {
    let folder: Descriptor
    private let progress: PackageProgress
    private var count: Int64 = 0
    private var linked: [(name: FileName, status: FileStatus)] = []

    init(ofStep serial: Int64, in history: HistoryFolder, progress: PackageProgress) throws {
        try history.folder.makeFolder(StoredStep.folderName(serial), permissions: 0o700)
        folder = try history.folder.openFolder(StoredStep.folderName(serial))
        self.progress = progress
    }

    /// Keeps the file that `form` has at `path`. `spend` is asked before any bytes are copied, and may refuse.
    func keep(
        _ content: FileContent, of node: PackageNode, at path: PackagePath, in form: any PackageForm,
        spend: (Int64) throws -> Void
    ) throws -> StepItem.Place {
        count += 1
        let name: FileName = "\(count)"
        let link = { [folder] in try (form as? FolderForm)?.link(node, at: path, to: folder, as: name) ?? false }
        var isLinked = false
        if let source = content.sources.first as? HistorySource {
            if try !source.link(to: folder, as: name) { try copy(content, as: name, spend: spend) }
        } else if try form is FolderForm && hasWriter(content, at: path, in: form.path) == false && link() {
            isLinked = true
        } else {
            do {
                try copy(content, as: name, spend: spend)
            } catch let error as PackageError where error.code == .limitExceeded {
                // A file that may yet be written to is better than no step.
                try folder.unlink(name)
                guard try link() else { throw error }
            }
        }
        guard let status = try folder.status(of: name) else { throw SystemError.missing }
        if isLinked { linked.append((name, status)) }
        return .file(number: count, modified: status.modified)
    }

    private func hasWriter(_ content: FileContent, at path: PackagePath, in package: SystemPath) throws -> Bool? {
        // A file that may not be read cannot be copied, so it counts as one without a writer.
        let ask = { (folder: Descriptor, name: FileName) -> Bool? in
            try unless(\.isOutOfReach) { try folder.openFile(name).hasWriter() } ?? false
        }
        guard let file = content.sources.lazy.compactMap({ $0 as? DiskFile }).first(where: \.isLive) else {
            let folder = try unless(\.isOutOfReach) {
                try package.openForSearch().openFolder(at: path.parent.components)
            }
            return try folder.flatMap { try ask($0, path.name ?? ".") }
        }
        return try file.index.reach(file.entry) { .some(try ask($0, $1)) }
    }

    private func copy(_ content: FileContent, as name: FileName, spend: (Int64) throws -> Void) throws {
        let (copy, cursor) = (try folder.createFile(name, permissions: 0o600), try content.open())
        let left = try content.size() - cursor.clone(into: copy)
        try spend(left)
        progress.expect(left)
        try cursor.forEachChunk { chunk in
            try copy.write(chunk)
            try progress.advance(Int64(chunk.count))
        }
        try copy.sync()
    }

    /// Replaces with a copy each linked file that a program opened for writing while the save was under way. After the
    /// commit the package has no name for it, so no other writer can come.
    func separateFromWriters() throws {
        for (name, kept) in linked {
            guard let file = try unless(\.isDenied, { try folder.openFile(name) }), try file.hasWriter() == true,
                try file.status().stamp == kept.stamp
            else { continue }
            let fresh: FileName = "\(name).new"
            let copy = try folder.createFile(fresh, permissions: 0o600)
            if try !copy.clone(file) { try file.forEachChunk(limit: kept.size) { try copy.write($0) } }
            guard try file.status().stamp == kept.stamp else {
                try folder.unlink(fresh)
                continue
            }
            try copy.setModified(kept.modified)
            try copy.sync()
            try folder.rename(fresh, to: folder, replacing: name)
            try folder.sync()
        }
    }
}
