extension PackageStore {
    /// Makes `tree` the package at `destination`, as `write` does, while other programs may be working in its source.
    ///
    /// `withAttributes` may give its items other attributes for the writing.
    static func copy(
        _ tree: PackageTree, from package: SystemPath? = nil, to destination: Destination, for use: FormUse,
        options: Options, progress: PackageProgress, withAttributes: (PackageTree) throws -> PackageTree = { $0 }
    ) throws -> (form: (any PackageForm)?, result: SaveResult, standIns: StandIns) {
        // A package that is saved over itself keeps its own databases.
        let isOwn = destination.path == package
        var copy = try SafeCopy(
            of: tree, from: package, leavingOut: { _, _ in isOwn }, timeout: options.lockTimeout, progress: progress)
        var made = try copy.run { tree in
            let written = try withAttributes(tree)
            let made = try write(written, to: destination, for: use, options: options, progress: progress)
            // The caller goes on editing its own nodes, and those must not look changed.
            if let form = made.form, PackageNode.areIdentical(form.tree.root, written.root) {
                form.tree.root = tree.root
            }
            return made
        }
        made.result.notices += copy.notices
        return (made.form, made.result, copy.standIns)
    }
}
