/// The contents of a document as a value, and where each property of it lives in the package.
///
///     struct Note: PackageModel {
///         var text = ""
///         var image: FileContent?
///         static var layout: [PackageField<Self>] { [.text("text.txt", \.text), .file("image.png", \.image)] }
///     }
///
/// A property that the layout leaves out is neither saved nor undone.
public protocol PackageModel: Sendable {
    /// The empty document. A missing file gives its property the value that it has here.
    init()

    /// The properties that are stored. No two may share a path.
    static var layout: [PackageField<Self>] { get }

    /// The version of the format, for a model that has had more than one or expects to. The default is nil.
    static var version: ModelVersion? { get }
}

extension PackageModel {
    /// A model has no version unless it states one.
    public static var version: ModelVersion? { nil }
}

/// A tree is the model of an editor that has no fixed layout.
extension PackageTree: PackageModel {
    /// The whole package.
    public static var layout: [PackageField<PackageTree>] { [PackageField(.root, \.self, as: .tree)] }
}

/// One stored property of a model.
///
/// Its path matches a file exactly, or else the only one that differs just in normal form or letter case.
public struct PackageField<Model: Sendable>: Sendable {
    /// A property of the model.
    public typealias Property<Value> = any WritableKeyPath<Model, Value> & Sendable

    let path: PackagePath
    /// Sets the property from its item, which is at `path` in the package. `previous` is from the last reading.
    let read:
        @Sendable (
            _ model: inout Model, PackageNode?, _ previous: (node: PackageNode?, model: Model)?, _ path: PackagePath,
            inout Damage
        ) throws -> Void
    /// The item for the property, in place of the one that held it in `old`.
    let write: @Sendable (Model, _ over: PackageNode?, _ old: Model?, _ path: PackagePath) throws -> PackageNode?
    let patches: @Sendable (_ from: Model, _ to: Model, _ path: PackagePath) -> [Patch<Model>]
    let versionFiles: @Sendable (PackagePath) -> [PackagePath]
    let externalPaths: @Sendable () throws -> [ExternalPath]
    /// Such a field has no property.
    private(set) var isExternal: Bool = false

    /// A property that is stored at `path` in the given format.
    public init<Value>(_ path: PackagePath, _ property: Property<Value>, as format: FieldFormat<Value>) {
        self.init(
            path, format, get: { $0[keyPath: property] },
            set: { model, value in if let value { model[keyPath: property] = value } })
    }

    /// A property whose nil means that there is no file.
    private init<Value>(_ path: PackagePath, optional property: Property<Value?>, as format: FieldFormat<Value>) {
        self.init(path, format, get: { $0[keyPath: property] }, set: { $0[keyPath: property] = $1 })
    }

    private init<Value>(
        _ path: PackagePath, _ format: FieldFormat<Value>, get: @escaping @Sendable (Model) -> Value?,
        set: @escaping @Sendable (inout Model, Value?) -> Void
    ) {
        self.path = path
        (versionFiles, externalPaths) = (format.versionFiles, format.externalPaths)
        let stored = { @Sendable (node: PackageNode?, model: Model?) in
            node.flatMap { node in model.flatMap(get).map { Stored(node: node, value: $0) } }
        }
        read = { model, node, previous, path, damage in
            if let previous, PackageNode.areIdentical(node, previous.node) { return set(&model, get(previous.model)) }
            guard let node else { return }
            let value = try format.value(of: node, previous: stored(previous?.node, previous?.model), at: path, &damage)
            if let value { set(&model, value) } else if let previous { set(&model, get(previous.model)) }
        }
        write = { model, node, old, path in
            try get(model).map { try format.node(for: $0, in: node, over: stored(node, old), at: path) }
        }
        patches = { from, to, path in format.patches(from: get(from), to: get(to), at: path, get: get, set: set) }
    }

    /// A text file. See ``FieldFormat/text``.
    public static func text(_ path: PackagePath, _ property: Property<String>) -> Self {
        Self(path, property, as: .text)
    }

    /// A text file that may be absent.
    public static func text(_ path: PackagePath, _ property: Property<String?>) -> Self {
        Self(path, optional: property, as: .text)
    }

    /// A text file that is not read until the app loads it. See ``LazyText``.
    public static func lazyText(_ path: PackagePath, _ property: Property<LazyText>) -> Self {
        Self(path, property, as: .lazyText)
    }

    /// The same for a file that may be absent.
    public static func lazyText(_ path: PackagePath, _ property: Property<LazyText?>) -> Self {
        Self(path, optional: property, as: .lazyText)
    }

    /// A file that is read whole when the document opens.
    public static func data(_ path: PackagePath, _ property: Property<Data>) -> Self { Self(path, property, as: .data) }

    /// The same for a file that may be absent.
    public static func data(_ path: PackagePath, _ property: Property<Data?>) -> Self {
        Self(path, optional: property, as: .data)
    }

    /// A file that is not read until the app reads it.
    public static func file(_ path: PackagePath, _ property: Property<FileContent>) -> Self {
        Self(path, property, as: .file)
    }

    /// The same for a file that may be absent.
    public static func file(_ path: PackagePath, _ property: Property<FileContent?>) -> Self {
        Self(path, optional: property, as: .file)
    }

    /// A JSON file. See ``FieldFormat/json``.
    public static func json<Value: Codable & Sendable>(_ path: PackagePath, _ property: Property<Value>) -> Self {
        Self(path, property, as: .json)
    }

    /// A property list, which is XML unless the file is binary already. See ``FieldFormat/plist``.
    public static func plist<Value: Codable & Sendable>(_ path: PackagePath, _ property: Property<Value>) -> Self {
        Self(path, property, as: .plist)
    }

    /// A property list, which is binary unless the file is XML already.
    public static func binaryPlist<Value: Codable & Sendable>(_ path: PackagePath, _ property: Property<Value>) -> Self
    {
        Self(path, property, as: .binaryPlist)
    }

    /// A file or a folder that belongs to other code, such as a database. The document does not watch it, read it or
    /// undo it, and its saves leave it where it is. Its name must match exactly.
    ///
    /// Save As, a duplicate and an export take it as it is by then, and a SQLite database through SQLite. For another
    /// kind of store, `copy` makes the item at `destination` from the one at `source`, on a thread where it may block.
    public static func external(
        _ path: PackagePath, copy: (@Sendable (_ source: URL, _ destination: URL) throws -> Void)? = nil
    ) -> Self {
        var format = FieldFormat.tree
        format.externalPaths = { [ExternalPath(path: .root, copy: copy)] }
        var field = Self(path, format, get: { _ in nil }, set: { _, _ in })
        field.isExternal = true
        return field
    }

    /// A folder that holds another model.
    public static func model<Value: PackageModel>(_ path: PackagePath, _ property: Property<Value>) -> Self {
        Self(path, property, as: .model)
    }

    /// A folder of like items. See ``FieldFormat/folder(of:extension:)``.
    public static func folder<Value>(
        _ path: PackagePath, _ property: Property<PackageFolder<Value>>, of format: FieldFormat<Value>,
        extension suffix: String? = nil
    ) -> Self {
        Self(path, property, as: .folder(of: format, extension: suffix))
    }
}
