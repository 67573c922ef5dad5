/// The version of a model's format, where a package records it, and the way up from older ones.
///
///     static var version: ModelVersion? {
///         ModelVersion(2) { tree, from in try tree.move("body.txt", to: "text.txt") }
///     }
///
/// A package that records none counts as version 1. A newer one is refused with `newerVersion`. A migration happens in
/// memory, and reaches the disk with the first edit that is saved.
public struct ModelVersion: Sendable {
    /// Turns a tree of version `from` into one of the next version.
    public typealias Migration = @Sendable (_ tree: inout PackageTree, _ from: Int) throws -> Void

    private let current: Int
    let path: PackagePath
    private let key: String?
    private let migrate: Migration

    /// The package records its version in the file at `path`: as a plain number, or under `key` of a JSON object.
    public init(
        _ current: Int, in path: PackagePath = "version", key: String? = nil, migrate: @escaping Migration = { _, _ in }
    ) {
        self.current = current
        self.path = path
        self.key = key
        self.migrate = migrate
    }

    /// The folder of a model, which is at `base` in the package, as the current version has it.
    func migrated(_ folder: PackageNode, at base: PackagePath) throws -> PackageTree {
        var tree = PackageTree(root: folder)
        let file = base.appending(path: path)
        let found = try explaining("read the version in", file) { try recorded(in: tree) } ?? 1
        guard found <= current else {
            throw PackageError(
                .newerVersion, at: file.location,
                reason: "the document has format version \(found), and this app knows versions up to \(current)",
                suggestion: "Open it with a newer version of the app")
        }
        guard found < current, try folder.listing()?.isEmpty == false else { return tree }
        for version in found..<current { try explaining("migrate", file) { try migrate(&tree, version) } }
        return tree
    }

    private func recorded(in tree: PackageTree) throws -> Int? {
        guard let data = try tree.findInAnyCase(path).node?.content?.holdInMemory() else { return nil }
        // A plain number is JSON too.
        let json = try JSONDocument(data).strictData
        let number =
            if let key { try JSONDecoder().decode([String: Number].self, from: json)[key] } else {
                try JSONDecoder().decode(Number.self, from: json)
            }
        guard let number else { return nil }
        guard let value = number.value, value >= 0 else {
            throw PackageError(
                .damaged, at: .unknown, reason: "the format version is not a whole number",
                suggestion: "Correct it in a text editor")
        }
        return value
    }

    /// Any JSON value, of which only a whole number is of interest.
    private struct Number: Decodable {
        let value: Int?

        init(from decoder: any Decoder) { value = try? decoder.singleValueContainer().decode(Int.self) }
    }

    /// Makes the tree record the current version.
    func stamp(_ tree: inout PackageTree) throws {
        guard case let found = try recorded(in: tree), found != current else { return }
        let (spelled, node) = try tree.findInAnyCase(path)
        guard let key else { return try tree.write("\(current)\n", to: spelled) }
        let encode = { (version: Int?) in try JSONEncoder().encode(version.map { [key: $0] } ?? [:]) }
        let file = try JSONDocument(node?.content?.data() ?? Data("{}\n".utf8))
        try tree.write(try file.applyingChanges(from: encode(found), to: encode(current)).data, to: spelled)
    }
}
