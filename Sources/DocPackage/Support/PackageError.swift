/// The one error that this library throws, beside what the app's own closures do. Catch it by code:
///
///     do { try store.save(tree) } catch PackageError.Code.conflict { try store.refresh() }
///
/// Unless the code is ``Code/unconfirmed``, the call that threw changed nothing on disk.
public struct PackageError: Error, Sendable, CustomStringConvertible, LocalizedError {
    /// What went wrong, for programs.
    public let code: Code
    /// The item concerned, for programs.
    public let location: Location
    /// The item concerned, for display: a path on disk, or a path inside a tree.
    public let path: String
    /// The cause, for people.
    public let reason: String
    /// The way out, for people.
    public let recoverySuggestion: String?
    /// The error below this one, such as a `POSIXError`.
    public let underlying: (any Error)?

    /// Makes an error about a path on disk where `path` is absolute, and else about one in a package.
    public init(_ code: Code, path: String, reason: String, suggestion: String? = nil, underlying: (any Error)? = nil) {
        let location: Location =
            path.isEmpty ? .unknown : URL(pathBytes: path.utf8).map(Location.onDisk) ?? .inPackage(PackagePath(path))
        self.init(code, at: location, shownAs: path, reason: reason, suggestion: suggestion, underlying: underlying)
    }

    /// Makes an error. Its description reads "path: reason. Suggestion."
    public init(
        _ code: Code, at location: Location, reason: String, suggestion: String? = nil, underlying: (any Error)? = nil
    ) {
        self.init(
            code, at: location, shownAs: location.description, reason: reason, suggestion: suggestion,
            underlying: underlying)
    }

    private init(
        _ code: Code, at location: Location, shownAs path: String, reason: String, suggestion: String?,
        underlying: (any Error)?
    ) {
        self.code = code
        self.location = location
        self.path = path
        self.reason = reason
        self.recoverySuggestion = suggestion
        self.underlying = underlying
    }

    /// The path, the cause and the way out, in one line.
    public var description: String {
        (path.isEmpty ? "" : "\(path): ") + reason + "." + (recoverySuggestion.map { " \($0)." } ?? "")
    }

    /// The same as ``description``.
    public var errorDescription: String? { description }

    /// This error, about another path.
    func at(_ place: some ErrorPlace) -> PackageError {
        PackageError(code, at: place.location, reason: reason, suggestion: recoverySuggestion, underlying: underlying)
    }
}

extension PackageError {
    /// A kind of failure. Later releases may add codes.
    public struct Code: Hashable, Sendable, CustomStringConvertible {
        /// The code's name, as it is spelled in Swift.
        public let description: String

        init(_ name: String) { description = name }

        /// Nothing is at the path.
        public static let notFound: Code = Code("notFound")
        /// Something is at the path already.
        public static let alreadyExists: Code = Code("alreadyExists")
        /// The path is absolute, too long, has `..` in it, or leads through a symlink.
        public static let invalidPath: Code = Code("invalidPath")
        /// A file was needed, and the item is something else.
        public static let notAFile: Code = Code("notAFile")
        /// A folder was needed, and the item is something else.
        public static let notAFolder: Code = Code("notAFolder")
        /// The bytes are not what their format requires: text that is not UTF-8, broken JSON, a broken archive.
        public static let damaged: Code = Code("damaged")
        /// A later release wrote this, in a format that this one does not know.
        public static let newerVersion: Code = Code("newerVersion")
        /// Another program changed the item, so the version that was opened cannot be read.
        public static let changedOnDisk: Code = Code("changedOnDisk")
        /// The save would replace another program's change.
        public static let conflict: Code = Code("conflict")
        /// Another program held the package's lock for too long.
        public static let lockTimedOut: Code = Code("lockTimedOut")
        /// The system refused access.
        public static let permissionDenied: Code = Code("permissionDenied")
        /// The package, a folder in it, its parent or its disk cannot be written.
        public static let readOnly: Code = Code("readOnly")
        /// The disk or the quota is full.
        public static let noSpace: Code = Code("noSpace")
        /// The file system or the format cannot do this.
        public static let unsupported: Code = Code("unsupported")
        /// Two names would become one.
        public static let nameCollision: Code = Code("nameCollision")
        /// A stated limit of size, count or depth was passed.
        public static let limitExceeded: Code = Code("limitExceeded")
        /// The work was cancelled.
        public static let cancelled: Code = Code("cancelled")
        /// The change was made, but the disk did not confirm it, so a power cut may undo it.
        public static let unconfirmed: Code = Code("unconfirmed")
        /// Any other failure of the system.
        public static let io: Code = Code("io")

        /// Lets a `catch` clause name a code.
        public static func ~= (code: Code, error: any Error) -> Bool { (error as? PackageError)?.code == code }
    }
}

/// Runs `body`, and returns nil where it throws an error with one of these codes.
func unless<Value>(_ codes: Set<PackageError.Code>, _ body: () throws -> Value) throws -> Value? {
    do {
        return try body()
    } catch let error as PackageError where codes.contains(error.code) {
        return nil
    }
}

extension PackageError {
    static let cancelled: PackageError = PackageError(
        .cancelled, at: .unknown, reason: "cancelled, and nothing was changed")

    static func changedOnDisk(_ place: some ErrorPlace) -> PackageError {
        PackageError(
            .changedOnDisk, at: place.location, reason: "another program changed it after it was opened",
            suggestion: "Open it again to see the new version")
    }
}
