import Synchronization

/// The items of a folder by name, as a property of a model.
///
/// It is like a dictionary, but its names are bytes, it is sorted by them, and an edit costs little at any size.
/// A name must be one that a file can have: not empty, `.` or `..`, and without a slash.
public struct PackageFolder<Value: Sendable>: Sendable, Sequence, ExpressibleByDictionaryLiteral {
    /// Stays with an item through edits, renames and undo.
    fileprivate final class Identity: Sendable {
        /// The item as it was when a save took it out of the package, with all that the model does not know of it.
        let remains: Mutex<Stored<Value>?> = Mutex(nil)
    }

    fileprivate struct Item: Sendable {
        var value: Value
        var identity: Identity = Identity()
    }

    fileprivate var table: NameTable<Item> = NameTable()

    /// An empty folder.
    public init() {}

    /// A folder with these items. Of two with one name, the later stays.
    public init(dictionaryLiteral items: (FileName, Value)...) {
        for (name, value) in items { self[name] = value }
    }

    /// The item with exactly this name. Setting nil removes it.
    public subscript(name: FileName) -> Value? {
        get { table[name]?.value }
        set { table[name] = newValue.map { Item(value: $0, identity: table[name]?.identity ?? Identity()) } }
    }

    /// The item with exactly this name, or else `fallback`, which a change through this subscript adds.
    public subscript(name: FileName, default fallback: @autoclosure () -> Value) -> Value {
        get { self[name] ?? fallback() }
        set { self[name] = newValue }
    }

    /// The names, in order.
    public var names: [FileName] { table.items.map(\.name) }

    /// The number of items.
    public var count: Int { table.count }

    /// Whether there are no items.
    public var isEmpty: Bool { table.isEmpty }

    /// Gives an item another name, along with the files and JSON keys in it that the model does not know.
    /// Returns false, and does nothing, where the item is missing or the new name is taken.
    @discardableResult
    public mutating func rename(_ name: FileName, to newName: FileName) -> Bool {
        guard let item = table[name], table[newName] == nil else { return false }
        table[name] = nil
        table[newName] = item
        return true
    }

    /// Goes through the items in the order of their names.
    public func makeIterator() -> AnyIterator<(name: FileName, value: Value)> {
        AnyIterator(table.items.lazy.map { (name: $0.name, value: $0.node.value) }.makeIterator())
    }
}

extension PackageFolder {
    /// The names whose items differ from those in `old`. It skips what the two folders share.
    func differences(from old: PackageFolder, areSame: (Value, Value) -> Bool) -> [(name: FileName, isInBoth: Bool)] {
        table.differences(from: old.table) { areSame($0.value, $1.value) }.map {
            ($0.name, $0.old != nil && $0.new != nil)
        }
    }
}

extension PackageFolder: Equatable where Value: Equatable {
    /// Whether both have the same names with equal values.
    public static func == (left: PackageFolder, right: PackageFolder) -> Bool { left.elementsEqual(right, by: ==) }
}

extension FieldFormat {
    /// A folder whose items all have one format: files, or subfolders for a model.
    ///
    /// Items of another kind are not read, and stay. Nor are those without the extension or, if none is given, hidden
    /// ones. Saving an item under such a name throws `invalidPath`.
    public static func folder<Element>(
        of format: FieldFormat<Element>, extension suffix: String? = nil
    ) -> FieldFormat where Value == PackageFolder<Element> {
        let ending = suffix.map { "." + $0.drop { $0 == "." }.lowercased() }
        let folder = FolderFormat(format: format, ending: ending)
        return FieldFormat(
            kind: .folder, read: { try folder.read($0, previous: $1, at: $2, &$3) },
            write: { try folder.write($0, over: $1, at: $2) },
            differences: { folder.patches(from: $0, to: $1, at: $2) },
            cost: { $0.reduce(0) { $0 + format.cost($1.value) } },
            versionFiles: { path in
                let item = PackagePath(components: path.components.prefix(1))
                return item.isRoot ? [] : format.versionFiles(path.relative(to: item)).map(item.appending(path:))
            })
    }
}

private struct FolderFormat<Element: Sendable>: Sendable {
    typealias Folder = PackageFolder<Element>

    let format: FieldFormat<Element>
    let ending: String?

    private func belongs(_ name: FileName) -> Bool {
        guard let ending else { return name.bytes.first != UInt8(ascii: ".") }
        return name.description.lowercased().hasSuffix(ending) && !name.bytes.starts(with: "._".utf8)
    }

    /// An undo step removes or renames an item with all that is in it.
    private func refuseExternalPaths(at path: PackagePath) throws {
        guard let external = try format.externalPaths().first else { return }
        throw path.invalid(
            "the items of a folder cannot have an external path, such as \(external.path)",
            "Put it in the layout of the document itself")
    }

    func read(_ node: PackageNode, previous: Stored<Folder>?, at path: PackagePath, _ damage: inout Damage) throws
        -> Folder
    {
        try refuseExternalPaths(at: path)
        var folder = previous?.value ?? Folder()
        var fresh: [NameTable<Folder.Item>.Item] = []
        for (name, old, new) in try node.listing()?.differences(from: previous?.node.listing() ?? Listing()) ?? [] {
            guard let new, new.kind == format.kind, belongs(name) else {
                folder[name] = nil
                continue
            }
            let stored = old.flatMap { old in folder[name].map { Stored(node: old, value: $0) } }
            guard let value = try format.value(of: new, previous: stored, at: path.appending(name), &damage) else {
                continue
            }
            guard previous != nil else {
                fresh.append((name, Folder.Item(value: value)))
                continue
            }
            folder[name] = value
            // An item that is read from a draft is not in the package yet.
            if stored == nil { folder.table[name]?.identity.remains.withLock { $0 = Stored(node: new, value: value) } }
        }
        if previous == nil { folder.table = NameTable(sorted: fresh) }
        return folder
    }

    /// The items that differ. One that was replaced by another counts as removed and added.
    private func changes(from old: Folder, to new: Folder, at path: PackagePath) -> [(
        name: FileName, old: Folder.Item?, new: Folder.Item?
    )] {
        new.table.differences(from: old.table) { isCopy($0.value, of: $1.value) }.filter { name, old, new in
            guard let old, let new, old.identity !== new.identity else { return true }
            return !format.patches(from: old.value, to: new.value, at: path.appending(name)).isEmpty
        }
    }

    func write(_ folder: Folder, over stored: Stored<Folder>?, at path: PackagePath) throws -> PackageNode {
        try refuseExternalPaths(at: path)
        var tree = PackageTree(root: stored?.node ?? .folder)
        let changes = changes(from: stored?.value ?? Folder(), to: folder, at: path)
        // Removals come first, so that a renamed item finds what it left behind.
        for (name, old, new) in changes where old?.identity !== new?.identity {
            guard let old, let node = try tree.root.listing()?[name] else { continue }
            old.identity.remains.withLock { $0 = Stored(node: node, value: old.value) }
            try tree.set(nil, atExactly: PackagePath(components: [name]))
        }
        for case (let name, let old, let new?) in changes {
            try path.appending(name).validate()
            guard belongs(name) else {
                throw path.appending(name).invalid(
                    "an item of this name would not be read again",
                    ending.map { "Give it a name that ends in \($0)" } ?? "Give it a name without a dot in front")
            }
            let present = try tree.root.listing()?[name]
            let base =
                present.flatMap { node in old.map { Stored(node: node, value: $0.value) } }
                ?? new.identity.remains.withLock { $0 }
            guard present == nil || old != nil else {
                throw PackageError(
                    .alreadyExists, at: path.appending(name).location,
                    reason: "the package has an item of this name that the document does not know",
                    suggestion: "Choose another name")
            }
            let node = try format.node(for: new.value, in: present, over: base, at: path.appending(name))
            try tree.set(node, atExactly: PackagePath(components: [name]))
        }
        return tree.root
    }

    func patches(from old: Folder, to new: Folder, at path: PackagePath) -> [Patch<Folder>] {
        changes(from: old, to: new, at: path).flatMap { name, old, new in
            guard let old, let new, old.identity === new.identity else {
                return [
                    Patch<Folder>(path: path.appending(name), cost: new.map { format.cost($0.value) } ?? 0) {
                        $0.table[name] = new
                    }
                ]
            }
            return format.patches(
                from: old.value, to: new.value, at: path.appending(name), get: { $0[name] }, set: { $0[name] = $1 })
        }
    }
}
