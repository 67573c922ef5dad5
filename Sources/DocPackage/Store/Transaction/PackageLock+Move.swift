extension PackageLock {
    /// Renames the locked package, and replaces nothing.
    ///
    /// `didMove` is called before the folders are synced. Where that fails, this throws `unconfirmed`.
    func move(to url: URL, didMove: (SystemPath) -> Void) throws {
        let given = try SystemPath(url)
        let target = try attempt("move it there", given) { try given.parent.resolved().appending([given.name]) }
        guard target != path else { return }
        try path.requireOutside(target)
        let folders = try attempt("move it there", target) {
            let (from, to) = (try path.parent.openFolder(), try target.parent.openFolder())
            // On a disk that ignores letter case, the new name can be another spelling of the old one.
            let isRespelling =
                try to.status(of: target.name)?.isSameItem(as: item.status()) == true
                && !to.list().contains { $0.name == target.name }
            do {
                if isRespelling {
                    try from.rename(path.name, to: to, replacing: target.name)
                } else {
                    _ = try Destination(target.url, replacing: false)
                    try from.rename(path.name, to: to, as: target.name)
                }
            } catch let error as SystemError where error == .crossesMount {
                throw PackageError(
                    .unsupported, at: target.location, reason: "the package cannot be renamed onto another disk",
                    suggestion: "Save it there under a new name, and then delete the old one")
            }
            return [to, from]
        }
        didMove(target)
        do { for folder in folders { try folder.sync() } } catch {
            throw PackageError(
                .unconfirmed, at: target.location,
                reason: "the package has moved, but the disk did not confirm it: \(error)",
                suggestion: "Check the disk")
        }
    }
}

extension SystemPath {
    /// Throws where `other` is below the package that is here.
    func requireOutside(_ other: SystemPath) throws {
        guard other != self, contains(other) else { return }
        throw PackageError(
            .invalidPath, at: other.location, reason: "this is inside the package itself",
            suggestion: "Choose a place outside it")
    }
}
