/// An item of a package, and the value that was read from it or written to it.
struct Stored<Value: Sendable>: Sendable {
    let node: PackageNode
    let value: Value
}

/// The files that could not be decoded, by the paths that the layout gives them.
typealias Damage = [PackagePath: PackageError]

/// How a value is kept in a file or a folder.
public struct FieldFormat<Value: Sendable>: Sendable {
    let kind: PackageNode.Kind
    let read: @Sendable (PackageNode, _ previous: Stored<Value>?, PackagePath, inout Damage) throws -> Value
    /// The item for a value, which keeps whatever the old item had and the model does not know.
    let write: @Sendable (Value, _ over: Stored<Value>?, PackagePath) throws -> PackageNode
    /// What turns one value into the other. It runs on the main actor at every edit, and never touches the disk.
    let differences: @Sendable (_ from: Value, _ to: Value, PackagePath) -> [Patch<Value>]
    /// About how many bytes a value holds.
    let cost: @Sendable (Value) -> Int
    /// The files that record the format versions which apply to a path. Both are relative to the item.
    var versionFiles: @Sendable (PackagePath) -> [PackagePath] = { _ in [] }
    /// The paths in the item that belong to other code. Throws for a layout that cannot have them where they are.
    var externalPaths: @Sendable () throws -> [ExternalPath] = { [] }

    /// Returns nil for an item that is damaged.
    func value(of node: PackageNode, previous: Stored<Value>?, at path: PackagePath, _ damage: inout Damage) throws
        -> Value?
    {
        do {
            guard node.kind == kind else { throw wrongKind(node, at: path) }
            return try read(node, previous?.node.kind == kind ? previous : nil, path, &damage)
        } catch let error as PackageError
            where [.damaged, .newerVersion, .limitExceeded, .permissionDenied].contains(error.code)
        {
            damage[path] = error.location == .unknown ? error.at(path) : error
            return nil
        }
    }

    func node(for value: Value, in old: PackageNode?, over stored: Stored<Value>?, at path: PackagePath) throws
        -> PackageNode
    {
        if let old, old.kind != kind { throw wrongKind(old, at: path) }
        if let stored, patches(from: stored.value, to: value, at: path).isEmpty { return stored.node }
        return try write(value, stored, path)
    }

    func patches(from old: Value, to new: Value, at path: PackagePath) -> [Patch<Value>] {
        isCopy(old, of: new) ? [] : differences(old, new, path)
    }

    /// The patches for a part of a larger value, which either side may lack.
    func patches<Whole>(
        from old: Value?, to new: Value?, at path: PackagePath, get: @escaping @Sendable (Whole) -> Value?,
        set: @escaping @Sendable (inout Whole, Value?) -> Void
    ) -> [Patch<Whole>] {
        if let old, let new { return patches(from: old, to: new, at: path).map { $0.lifted(get: get, set: set) } }
        return old == nil && new == nil ? [] : [Patch(path: path, cost: new.map(cost) ?? 0) { set(&$0, new) }]
    }

    private func wrongKind(_ node: PackageNode, at path: PackagePath) -> PackageError {
        PackageError(
            .damaged, at: path.location,
            reason: "this is a \(node.kind.noun), and the document needs a \(kind.noun)",
            suggestion: "Move it away, or put a \(kind.noun) in its place")
    }
}

/// Turns what a coder or a migration throws into a `damaged` that names the file.
func explaining<Value>(_ action: String, _ path: PackagePath, _ body: () throws -> Value) throws -> Value {
    do {
        return try body()
    } catch let error as PackageError {
        throw error.location == .unknown && error.code != .cancelled ? error.at(path) : error
    } catch {
        let place = { (keys: [any CodingKey]) in
            "at /" + keys.map { $0.intValue.map(String.init) ?? $0.stringValue }.joined(separator: "/")
        }
        let cause =
            switch error {
            case DecodingError.keyNotFound(let key, let context):
                "a value is missing \(place(context.codingPath + [key]))"
            case DecodingError.typeMismatch(let type, let context), DecodingError.valueNotFound(let type, let context):
                "the value \(place(context.codingPath)) is not a \(type)"
            case DecodingError.dataCorrupted(let context):
                "the value \(place(context.codingPath)) is not one that it can have"
            case EncodingError.invalidValue(let value, let context):
                "\(value) \(place(context.codingPath)) cannot be stored"
            default: "\(error)"
            }
        throw PackageError(
            .damaged, at: path.location, reason: "cannot \(action) it: \(cause)",
            suggestion: action == "encode" ? "Change that value" : "Correct the file, or restore it from a copy",
            underlying: error)
    }
}
