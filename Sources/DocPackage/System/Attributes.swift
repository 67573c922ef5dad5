/// What an item had, beside its contents, where it came from.
struct Attributes: Equatable, Sendable {
    var permissions: UInt16?
    var modified: Timestamp?
    /// Set for an item of a package, whose permissions are kept exactly. The umask applies to all others.
    var owner: FileOwner?
}

extension Attributes {
    init(_ status: FileStatus) {
        self.init(permissions: status.permissions, modified: status.modified, owner: status.owner)
    }
}
