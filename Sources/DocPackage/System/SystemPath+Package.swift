extension SystemPath {
    /// The real path of the package at `url`. The package may be missing, as it is in the middle of a replacement.
    init(ofPackage url: URL) throws {
        let given = try SystemPath(url)
        self = try attempt("open the package", given) {
            var path = try given.resolvedDestination()
            for _ in 0..<40 {
                let item = try path.entry()
                guard try item.status()?.kind == .symlink else { break }
                let target = try item.folder.readSymlink(item.name)
                path = try SystemPath(target.first == .slash ? target : path.parent.bytes + [.slash] + target)
                    .resolvedDestination()
            }
            return path
        }
    }

    /// Whether `other` is in this real path, or would be made there. The nearest folder that exists tells.
    func wouldHold(_ other: SystemPath) -> Bool {
        let nearest = sequence(first: other) { $0.names.isEmpty ? nil : $0.parent }.lazy.map { try? $0.resolved() }
        return (nearest.first { $0 != nil } ?? nil).map(contains) == true
    }

    /// A folder in this one, which is made where it is missing. Nil unless a rename leads there from `package`.
    func privateFolder(named name: FileName, onMountOf package: SystemPath) -> SystemPath? {
        guard case let path = appending([name]), !package.contains(path),
            let status = try? path.makePrivateFolder().status(), let root = try? package.openFolder().status(),
            root.sharesMount(with: status)
        else { return nil }
        return path
    }
}
