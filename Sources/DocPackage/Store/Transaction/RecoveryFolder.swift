/// Where a package is, or was: the open folder that holds it, and its path.
struct PackageSite: Sendable {
    let parent: Descriptor
    let path: SystemPath

    init(_ path: SystemPath) throws {
        parent = try path.parent.openFolder()
        self.path = path
    }

    init(of package: FileName, beside stage: Stage) {
        parent = stage.parent
        path = stage.parentPath.appending([package])
    }
}

/// A visible sibling of the package for another program's work that has no place in it. It is made on first use.
struct RecoveryFolder {
    private let site: PackageSite
    private var folder: Descriptor?
    private(set) var notices: [PackageNotice] = []

    init(at site: PackageSite) { self.site = site }

    /// Moves an item to `path` in a recovery folder.
    mutating func take(_ name: FileName, from source: Descriptor, as path: PackagePath) throws {
        // Two versions of one path need two folders.
        while try unless({ $0.isOccupied || $0 == .notAFolder }, { try put(name, from: source, as: path) }) == nil {
            folder = nil
        }
    }

    private mutating func put(_ name: FileName, from source: Descriptor, as path: PackagePath) throws {
        var parent = try folder ?? makeFolder()
        for step in path.parent.components {
            try unless(\.isOccupied) { try parent.makeFolder(step, permissions: 0o777) }
            try parent.sync()
            parent = try parent.openFolder(step)
        }
        try source.rename(name, to: parent, as: path.name ?? site.path.name)
        try parent.sync()
    }

    private mutating func makeFolder() throws -> Descriptor {
        let package = site.path.name
        var name: FileName
        var number = 0
        repeat {
            number += 1
            name = FileName(bytes: package.bytes.prefix(200) + ".recovered-\(number)".utf8)
        } while try unless(\.isOccupied) { try site.parent.makeFolder(name, permissions: 0o700) } == nil
        notices.append(
            PackageNotice(
                .recovered, path: site.path.parent.appending([name]).description,
                "this folder holds files of \(package) that had no place in it: another program wrote them during a save, "
                    + "or a save was cut short"))
        try site.parent.sync()
        let made = try site.parent.openFolder(name)
        folder = made
        return made
    }
}
