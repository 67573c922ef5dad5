/// Whether the item at `path`, which has the permissions `present`, may have got them from a save of one of `saved`.
func arePermissions(_ present: UInt16, among saved: [UInt16?], at path: PackagePath) -> Bool {
    // A save leaves a package open to its owner, and the system may drop a setgid bit.
    let compared: UInt16 = path.isRoot ? 0o077 : 0o777
    return saved.contains { $0.map { $0 & compared } == present & compared }
}
