/// How a save of several items of a folder package is to be committed. Later releases may add policies.
public struct CommitPolicy: Hashable, Sendable, CustomStringConvertible {
    /// The policy's name, as it is spelled in Swift.
    public let description: String

    /// Swap a small folder that nothing else is using, and commit in place otherwise.
    public static let automatic: CommitPolicy = CommitPolicy(description: "automatic")
    /// Never commit in a way that could need recovery. It costs a hard link for each file of the swapped folder, and
    /// a save that cannot be made so throws `unsupported`.
    public static let swap: CommitPolicy = CommitPolicy(description: "swap")
    /// Touch only what changed.
    public static let inPlace: CommitPolicy = CommitPolicy(description: "inPlace")
}

/// How a save was committed. Later releases may add methods.
public struct CommitMethod: Hashable, Sendable, CustomStringConvertible {
    /// The method's name, as it is spelled in Swift.
    public let description: String

    /// One item changed, or a zip or a new package was written. Any program sees the old version or the new one.
    public static let rename: CommitMethod = CommitMethod(description: "rename")
    /// A folder was staged again and exchanged. Any program sees the old version or the new one.
    public static let swap: CommitMethod = CommitMethod(description: "swap")
    /// The changed items were renamed back to back. After a crash between two renames, other programs see some of
    /// each version until this library next opens the package.
    public static let inPlace: CommitMethod = CommitMethod(description: "inPlace")
}
