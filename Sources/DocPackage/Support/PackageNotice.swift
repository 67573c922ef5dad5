/// Something that a person should hear about work that succeeded.
public struct PackageNotice: Hashable, Sendable, CustomStringConvertible {
    /// What a notice is about. Later releases may add kinds.
    public struct Kind: Hashable, Sendable, CustomStringConvertible {
        /// The kind's name, as it is spelled in Swift.
        public let description: String

        init(_ name: String) { description = name }

        /// An item was left out, such as a FIFO in an export.
        public static let leftOut: Kind = Kind("leftOut")
        /// A sync client's placeholder stands where a file should be.
        public static let placeholder: Kind = Kind("placeholder")
        /// An owner, a group or an extended attribute could not be kept.
        public static let attributesLost: Kind = Kind("attributesLost")
        /// Another program's work is in the recovery folder that ``PackageNotice/path`` names.
        public static let recovered: Kind = Kind("recovered")
        /// Temporary files remain, and the next save will remove them.
        public static let leftovers: Kind = Kind("leftovers")
    }

    /// What this is about, for programs.
    public let kind: Kind
    /// The item concerned, for display.
    public let path: String
    /// What happened, for people.
    public let message: String

    init(_ kind: Kind, path: String, _ message: String) {
        self.kind = kind
        self.path = path
        self.message = message
    }

    init(_ kind: Kind, path: some ErrorPlace, _ message: String) {
        self.init(kind, path: path.location.description, message)
    }

    /// The path and the message, in one line.
    public var description: String { "\(path): \(message)." }
}
