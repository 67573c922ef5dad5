/// What a desktop, an archiver or a file server writes by itself, and is no part of a document.
///
/// This is the only definition. A path can be judged by its names alone, and an item also by its kind and first bytes.
enum Clutter {
    /// Where the Finder's zips keep their AppleDouble files.
    static let finderFolder: FileName = "__MACOSX"

    /// The first bytes of an AppleDouble file.
    fileprivate static let appleDoubleMark: [UInt8] = [0, 5, 0x16, 7]

    private static let files: [[UInt8]] = [
        ".ds_store", ".directory", ".localized", ".apdisk", "icon\r", "thumbs.db", "ehthumbs.db", "ehthumbs_vista.db",
        "desktop.ini",
    ].map { Array($0.utf8) }
    private static let folders: [[UInt8]] = ["__macosx", ".appledouble", ".spotlight-v100", ".fseventsd", "@eadir"]
        .map { Array($0.utf8) }

    fileprivate static func namesFile(_ name: FileName) -> Bool { has(name, among: files) }
    fileprivate static func namesFolder(_ name: FileName) -> Bool { has(name, among: folders) }

    private static func has(_ name: FileName, among names: [[UInt8]]) -> Bool {
        names.contains { known in
            known.count == name.bytes.count
                && known.elementsEqual(name.bytes) { $0 == ((0x41...0x5A).contains($1) ? $1 | 0x20 : $1) }
        }
    }
}

extension FileName {
    /// The name of the AppleDouble file that holds this item's resource fork and attributes: `._a` for `a`.
    var companion: FileName { FileName(bytes: "._".utf8 + bytes) }

    /// `a` for `._a`.
    var accompanied: FileName? { bytes.starts(with: "._".utf8) ? FileName(bytes: bytes.dropFirst(2)) : nil }
}

extension PackagePath {
    /// Whether the names are those of clutter. Where the item is at hand, ask that: a user's file can be called `._a`.
    var isClutter: Bool { isSurelyClutter || name?.accompanied != nil }

    /// Whether the names alone prove it.
    fileprivate var isSurelyClutter: Bool { name.map(Clutter.namesFile) == true || isInClutterFolder }

    /// Whether this is a folder such as `__MACOSX`, or is in one.
    var isInClutterFolder: Bool { components.contains(where: Clutter.namesFolder) }

    /// Where this item's AppleDouble file would be.
    var companion: PackagePath? { name.map { parent.appending($0.companion) } }
}

extension ItemAddress {
    /// Whether the item on disk, which has `path` in its package, is clutter. One that is gone goes by its name.
    func isClutter(at path: PackagePath) throws -> Bool {
        guard path.isClutter, !path.isSurelyClutter, let found = try status() else {
            return path.isClutter
        }
        return try found.kind == .file
            && unless(\.isOutOfReach) { try openFile().read(4, at: 0) } == Clutter.appleDoubleMark
    }
}

extension PackageNode {
    /// Whether this item is clutter, with all that it holds. It reads four bytes of a file called `._*`, and no other.
    func isClutter(named name: FileName?) throws -> Bool {
        guard let name else { return false }
        if kind == .folder { return Clutter.namesFolder(name) }
        return try kind == .file && (Clutter.namesFile(name) || isAppleDouble(named: name))
    }

    /// The same for the item that has `path` in its package, which may be inside a folder of clutter.
    func isClutter(at path: PackagePath) throws -> Bool { try path.isSurelyClutter || isAppleDouble(named: path.name) }

    /// Whether each of two versions of an item is clutter or missing, and not both are missing.
    static func areClutter(_ one: PackageNode?, _ other: PackageNode?, named name: FileName?) throws -> Bool {
        try (one ?? other) != nil && one?.isClutter(named: name) != false && other?.isClutter(named: name) != false
    }

    /// A file of the user's may start with "._" too, so its first bytes decide.
    func isAppleDouble(named name: FileName?) throws -> Bool {
        guard name?.accompanied != nil, let content else { return false }
        return try content.data(in: 0..<4).elementsEqual(Clutter.appleDoubleMark)
    }

    /// The items of a folder that are not clutter, or nil for another kind.
    func itemsWithoutClutter() throws -> [Listing.Item]? {
        try listing()?.items.filter { try !$0.node.isClutter(named: $0.name) }
    }
}

extension PackageTree {
    /// The AppleDouble file beside the item at `path`, if there is one.
    func companion(of path: PackagePath) throws -> PackageNode? {
        guard let place = path.companion, let node = try node(atExactly: place) else { return nil }
        return try node.isAppleDouble(named: place.name) ? node : nil
    }

    /// Moves the AppleDouble file of an item that has moved, unless a file of the user's is in the way.
    mutating func moveCompanion(of source: PackagePath, to target: PackagePath) throws {
        guard let node = try companion(of: source), let old = source.companion, let new = target.companion,
            new.name?.bytes.count ?? 0 <= Limits.nameLength,
            try self.node(atExactly: new) == nil || companion(of: target) != nil
        else { return }
        try set(nil, atExactly: old)
        try set(node, atExactly: new)
    }

    /// The paths of the clutter in this tree: `.DS_Store`, `Thumbs.db`, `desktop.ini`, `__MACOSX`, AppleDouble files
    /// and their kin. It lists every folder, and reads only the first bytes of files called `._*`.
    public func clutter() throws -> [PackagePath] {
        var found: [PackagePath] = []
        try root.walk(at: .root) { path, node in
            guard try node.isClutter(named: path.name) else { return true }
            found.append(path)
            return false
        }
        return found
    }

    /// This tree without its ``clutter()``. A folder that held nothing else stays, empty.
    public func withoutClutter() throws -> PackageTree {
        var tree = self
        for path in try clutter() { try tree.set(nil, atExactly: path) }
        return tree
    }
}
