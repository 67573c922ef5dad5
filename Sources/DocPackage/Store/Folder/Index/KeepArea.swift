/// A file that has left the package and that a snapshot still needs. It is deleted with its last reference.
final class KeptFile: Sendable {
    let address: ItemAddress
    /// It lasts while it holds a file.
    private let area: Stage

    init(area: Stage, name: FileName) {
        address = area.folder[name]
        self.area = area
    }

    deinit { try? address.unlink() }
}

/// Where a package's kept files go: a stage in the state folder, or beside the package where no rename leads there.
/// The stage exists only while it holds something.
final class KeepArea {
    private let settings: StoreSettings
    private weak var stage: Stage?
    private var count: Int = 0

    init(settings: StoreSettings) { self.settings = settings }

    /// A free name in the area. The caller puts the file there.
    func reserve(for package: SystemPath) throws -> KeptFile {
        let area = try stage ?? inStateFolder(for: package) ?? Stage(for: package, settings: settings)
        if stage == nil { area.lease.allowSuspension() }
        stage = area
        count += 1
        return KeptFile(area: area, name: Stage.keptName(count))
    }

    private func inStateFolder(for package: SystemPath) -> Stage? {
        guard let path = settings.state?.privateFolder(named: "keep", onMountOf: package) else { return nil }
        _ = StageSweep(package: path.appending([package.name])).tidy()
        return try? Stage(in: path)
    }
}
