extension PackageStore {
    /// Renames the package, and replaces nothing. `destination` is given the path that it has by then. Where the disk
    /// does not confirm the move, this throws `unconfirmed`.
    func move(to destination: (SystemPath) -> URL, progress: PackageProgress) throws {
        try move(progress: progress) { lock, didMove in
            let (path, given) = (lock.path, try SystemPath(destination(lock.path)))
            let target = try attempt("move it there", given) { try given.parent.resolved().appending([given.name]) }
            guard target != path else { return }
            try path.requireOutside(target)
            let access = try lock.settings.gate.hold(target, for: .writing, progress: progress)
            defer { access?.release() }
            try attempt("move it there", target) { try lock.rename(to: target) }
            didMove(target)
            options.fileAccess?.didMove(from: path.url, to: target.url)
            do {
                for place in [target, path] { try (PackageSite(place).openParent() ?? lock.item).sync() }
            } catch {
                throw PackageError(
                    .unconfirmed, at: target.location,
                    reason: "the package has moved, but the disk did not confirm it: \(error)",
                    suggestion: "Check the disk")
            }
        }
    }
}

extension PackageLock {
    fileprivate func rename(to target: SystemPath) throws {
        let (from, to) = (try path.entry(), try target.entry())
        // On a disk that ignores letter case, the new name can be another spelling of the old one.
        let isRespelling =
            try target.status()?.isSameItem(as: item.status()) == true
            && !target.parent.openFolder().list().contains { $0.name == target.name }
        do {
            if isRespelling { return try from.rename(replacing: to) }
            _ = try Destination(target.url, replacing: false, settings: settings)
            try from.rename(to: to)
        } catch let error as SystemError where error == .crossesMount {
            throw PackageError(
                .unsupported, at: target.location, reason: "the package cannot be renamed onto another disk",
                suggestion: "Save it there under a new name, and then delete the old one")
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
