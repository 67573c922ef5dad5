extension FolderForm {
    /// The spares, and the package as they need it during a save. Nil for a home that keeps none.
    var liveSpares: (shelf: SpareShelf, live: Spare.Live)? {
        guard let spares, let window = window() else { return nil }
        return (spares, Spare.Live(path: path, index: index, window: window))
    }

    var hasSpares: Bool { spares?.isEmpty == false }

    func discardSpares(waitingFor timeout: Duration) -> [PackageNotice] {
        guard hasSpares, let (shelf, live) = liveSpares else { return [] }
        defer { closeWindow() }
        do {
            let lock = try PackageLock(path, .exclusive, timeout: timeout, progress: PackageProgress())
            defer { lock.release() }
            return shelf.discardAll(from: live)
        } catch PackageError.Code.notFound {
            return shelf.discardAll(from: live)
        } catch {
            return shelf.abandonAll(because: error)
        }
    }
}
