/// Archives without a file. Only 7z, which is not the default, needs a temporary one.
extension PackageTree {
    /// This tree as the archive of a package called `name`, in memory. FIFOs, sockets and devices are left out.
    ///
    /// It blocks and reads every file. Throws `unsupported` for options that the format cannot honour, `nameCollision`
    /// where it would turn two names into one, and `changedOnDisk` for a file that is out of date.
    public func archived(
        named name: FileName, options: ExportOptions = ExportOptions(), progress: PackageProgress = PackageProgress()
    ) throws -> Data {
        var copy = try SafeCopy(exporting: self, options: options, progress: progress)
        return try copy.run { tree in
            let plan = try tree.plan(named: name, options: options, progress: progress)
            return try ArchiveOutput.inMemory { try plan.write(to: $0, progress: progress) }
        }
    }

    /// Hands the same archive to `write` in parts, as it is made, and returns what a person should hear. Memory does
    /// not grow with the size of the files.
    ///
    /// It blocks, and calls `write` on the same thread. It throws as ``archived(named:options:progress:)`` does, and
    /// what `write` throws. The parts that were written by then are not a whole archive.
    @discardableResult
    public func streamArchive(
        named name: FileName, options: ExportOptions = ExportOptions(), progress: PackageProgress = PackageProgress(),
        to write: @escaping (Data) throws -> Void
    ) throws -> [PackageNotice] {
        // What was handed over cannot be taken back, so there is no second try.
        var copy = try SafeCopy(exporting: self, options: options, progress: progress)
        _ = try copy.lookAgain()
        let plan = try copy.tree.plan(named: name, options: options, progress: progress)
        try plan.write(to: ArchiveOutput(stream: { try write(Data($0)) }), progress: progress)
        return plan.notices + copy.notices
    }

    private func plan(named name: FileName, options: ExportOptions, progress: PackageProgress) throws -> ExportPlan {
        try PackagePath(components: [name]).validate()
        return try ExportPlan(
            self, packageName: name, archiveName: nil, destination: .named("the archive of \(name)"), options: options,
            progress: progress)
    }
}
