/// Writes one step: describes both sides of each change, and keeps the bytes that leave the package.
final class StepWriter {
    /// The largest file that goes into the step's own file. A larger one is linked, cloned or copied.
    static let packedSize: Int64 = 32 * 1024
    /// How many small moved files of one step are kept too, in case another program changes them afterwards.
    private static let movedCopies: Int = 16

    private let history: HistoryFolder
    private let serial: Int64
    private let shared: SharedFiles
    private let form: any PackageForm
    private let sums: Fingerprints
    private let file: Descriptor
    /// The permissions that the umask lets a new item have.
    private let allowedPermissions: UInt16
    private(set) var files: StepFiles?
    private var buffer: [UInt8] = HistoryRecord.firstLine
    private var written: Int64 = 0
    /// How many bytes may be copied, and how many have been.
    private let allowance: Int64
    private(set) var copied: Int64 = 0

    /// Where the new side has each payload.
    private var arrivals: [ObjectIdentifier: (path: PackagePath, node: PackageNode)] = [:]
    /// The old side of each item that moved, by its new path.
    private var moved: [PackagePath: StepItem] = [:]

    init(
        _ serial: Int64, in history: HistoryFolder, sharing shared: SharedFiles, form: any PackageForm,
        sums: Fingerprints, allowance: Int64
    ) throws {
        self.shared = shared
        self.history = history
        self.serial = serial
        self.form = form
        self.sums = sums
        self.allowance = max(0, allowance)
        file = try history.folder.createFile(StoredStep.fileName(serial), permissions: 0o777)
        // Asking for the umask would change it for the whole process.
        allowedPermissions = try file.status().permissions
        try unless(\.isRefusal) { [file] in try file.setPermissions(0o600) }
    }

    /// Writes and syncs `step` with `changes` as its own. The caller syncs the history's folder.
    func write(_ step: StoredStep, changes: [NodeChange]) throws -> HistoryHead.Entry {
        try findArrivals(in: changes)
        var step = step
        let old = try changes.map(oldItems)
        step.changes = try zip(changes, old).map { StoredStep.Change(path: $0.path, old: $1, new: try newItems($0)) }
        buffer += step.fields.sealed
        try flush()
        try file.sync()
        try files?.folder.sync()
        return HistoryHead.Entry(serial: serial, size: written + (files?.size ?? 0))
    }

    // MARK: Describing

    private func findArrivals(in changes: [NodeChange]) throws {
        let changes = changes.filter { !$0.isOfFolderItself }
        let departed = Set(changes.compactMap(\.old?.identity))
        for change in changes {
            try change.new?.walk(at: change.path) { path, node in
                guard let identity = node.identity else { return false }
                if arrivals[identity] == nil { arrivals[identity] = (path, node) }
                return !departed.contains(identity)
            }
        }
    }

    private func oldItems(_ change: NodeChange) throws -> [StepItem] {
        var items: [StepItem] = []
        try change.old?.walk(at: change.path) { path, node in
            try sums.progress.checkCancellation()
            var item = try StepItem(node, at: path)
            if item.attributes.modified == nil, let stored = try form.storedAttributes(of: node, at: path) {
                item.attributes = stored
                item.attributes.permissions = node.chosenPermissions ?? stored.permissions
            }
            let counterpart = change.isOfFolderItself ? nil : node.identity.flatMap { arrivals[$0] }
            item.counterpart = counterpart?.path
            if let heir = counterpart?.node ?? (path == change.path ? change.new : nil), heir.kind == node.kind {
                item.keepsAttributes =
                    try node.sharesAttributes(with: heir) || item.attributes.permissions == writtenPermissions(of: heir)
            }
            let isSmall = item.size <= Self.packedSize
            if counterpart == nil || (isSmall && moved.count < Self.movedCopies) {
                item.extended = try node.origin?.extendedAttributes() ?? [:]
                if let content = node.content {
                    if isSmall {
                        try pack(content, for: &item)
                    } else {
                        let isRewritten = path == change.path && change.new?.kind == .file
                        item.place = .pieces(try keep(content, node, at: path, isRewritten: isRewritten))
                    }
                }
            }
            if let counterpart { moved[counterpart.path] = item }
            items.append(item)
            return counterpart == nil && !change.isOfFolderItself
        }
        return items
    }

    /// In a folder package, the umask applies to an item that comes from elsewhere.
    private func writtenPermissions(of node: PackageNode) throws -> UInt16? {
        let isExact = try !(form is FolderForm) || node.chosenPermissions != nil || node.attributes().owner != nil
        return try node.permissions().map { isExact || node.kind == .symlink ? $0 : $0 & allowedPermissions }
    }

    private func newItems(_ change: NodeChange) throws -> [StepItem] {
        var items: [StepItem] = []
        try change.new?.walk(at: change.path) { path, node in
            var item = try StepItem(node, at: path)
            if let origin = moved[path] {
                item.counterpart = origin.path
                item.sum = origin.sum
            } else {
                item.sum = try node.content.map { .sha256(try sums.of($0)) }
            }
            items.append(item)
            return item.counterpart == nil && !change.isOfFolderItself
        }
        return items
    }

    // MARK: Keeping bytes

    private func spend(_ size: Int64) throws {
        guard size <= allowance - copied else {
            throw PackageError(
                .limitExceeded, at: history.path.location,
                reason: "keeping the old version would copy more than the history's size limit",
                suggestion: "Raise the limit")
        }
        copied += size
    }

    private func pack(_ content: FileContent, for item: inout StepItem) throws {
        try spend(item.size)
        let data = try content.data()
        item.sum = .sha256(data.withUnsafeBytes(Fingerprint.of))
        item.place = .packed(written + Int64(buffer.count))
        buffer += data
        if buffer.count >= Limits.chunk { try flush() }
    }

    private func flush() throws {
        try file.write(buffer)
        written += Int64(buffer.count)
        buffer.removeAll(keepingCapacity: true)
    }

    private func keep(_ content: FileContent, _ node: PackageNode, at path: PackagePath, isRewritten: Bool) throws
        -> [StepPiece]
    {
        let files = try files ?? StepFiles(ofStep: serial, in: history, sharing: shared, progress: sums.progress)
        self.files = files
        return try files.keep(content, of: node, at: path, in: form, isRewritten: isRewritten, spend: spend)
    }
}
