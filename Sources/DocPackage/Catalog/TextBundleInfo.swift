/// A TextBundle's `info.json`: the keys that its specification names, and those of apps.
public struct TextBundleInfo: Hashable, Sendable, Codable {
    static let markdown: String = "net.daringfireball.markdown"
    static let currentVersion: Int = 2

    /// The version of the format, 1 or 2. It becomes 2 when ``type`` or ``sourceURL``, which 1 lacks, is changed.
    public private(set) var version: Int
    /// The type identifier of the text. Nil means Markdown.
    public var type: String? { didSet { raiseVersion(type, oldValue) } }
    /// Whether the bundle is only a vehicle between two apps. Nil means false.
    public var transient: Bool?
    /// Where the app that made the bundle is.
    public var creatorURL: String?
    /// The identifier of the app that made the bundle.
    public var creatorIdentifier: String?
    /// The file that the bundle was made from.
    public var sourceURL: String? { didSet { raiseVersion(sourceURL, oldValue) } }
    var appKeys: [String: OpaqueValue] = [:]

    enum CodingKeys: String, CodingKey { case version, type, transient, creatorURL, creatorIdentifier, sourceURL }

    /// The information of a new Markdown bundle.
    public init() { (version, type) = (Self.currentVersion, Self.markdown) }

    /// Reads the keys that are there. One with a value of the wrong kind counts as missing, and a missing version as 1.
    /// Throws `newerVersion` past version 2.
    public init(from decoder: any Decoder) throws {
        let values = try decoder.container(keyedBy: CodingKeys.self)
        let text = { (key: CodingKeys) in try? values.decode(String.self, forKey: key) }
        let stated = (try? values.decode(Double.self, forKey: .version)) ?? text(.version).flatMap { Double($0) } ?? 1
        guard !(stated > Double(Self.currentVersion)) else {
            throw PackageError(
                .newerVersion, at: .unknown, reason: "this TextBundle is of a version past \(Self.currentVersion)",
                suggestion: "Open it with a newer version of the app")
        }
        version = stated == Double(Self.currentVersion) ? Self.currentVersion : 1
        transient = try? values.decode(Bool.self, forKey: .transient)
        (type, creatorURL) = (text(.type), text(.creatorURL))
        (creatorIdentifier, sourceURL) = (text(.creatorIdentifier), text(.sourceURL))
        appKeys = try decoder.singleValueContainer().decode([String: OpaqueValue].self)
            .filter { CodingKeys(stringValue: $0.key) == nil }
    }

    private mutating func raiseVersion(_ new: String?, _ old: String?) {
        if new != nil, new != old { version = Self.currentVersion }
    }
}
