/// The paths at which a document must not save until the app has chosen a side.
struct ConflictList<Model: PackageModel>: Sendable {
    /// In order.
    private(set) var paths: [PackagePath] = []
    /// For each conflict that an outside change caused, the version that both sides started from.
    private(set) var ancestors: [PackagePath: Reading<Model>] = [:]
    /// Damaged files that the app has agreed to move aside, which are no conflict any more.
    var overruled: Set<PackagePath> = []

    var isEmpty: Bool { paths.isEmpty }

    /// A path that is in conflict already keeps the ancestor that it has.
    mutating func add(_ more: [PackagePath], ancestor: Reading<Model>? = nil) {
        let fresh = Set(more).subtracting(paths)
        for path in fresh { ancestors[path] = ancestor }
        paths = (paths + fresh).sorted()
    }

    mutating func remove(_ settled: [PackagePath]) {
        for path in settled { BackgroundRelease.replace(&ancestors[path], with: nil) }
        paths.removeAll(where: Set(settled).contains)
    }
}
