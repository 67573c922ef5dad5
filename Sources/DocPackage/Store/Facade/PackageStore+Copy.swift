extension PackageStore {
    /// Makes `tree` the package at `destination`, as `write` does, while other programs may be working in its source.
    static func copy(
        _ tree: PackageTree, from package: SystemPath? = nil, to destination: Destination, for use: FormUse,
        options: Options, progress: PackageProgress
    ) throws -> (form: (any PackageForm)?, result: SaveResult, standIns: StandIns) {
        // A package that is saved over itself keeps its own databases.
        let isOwn = destination.path == package
        var copy = try SafeCopy(
            of: tree, from: package, leavingOut: { _, _ in isOwn }, timeout: options.lockTimeout, progress: progress)
        var made = try copy.run { try write($0, to: destination, for: use, options: options, progress: progress) }
        made.result.notices += copy.notices
        return (made.form, made.result, copy.standIns)
    }
}
