/// The files of a large new package, which are written on every core once their folders are there.
///
/// A job is some files of one folder, because the kernel makes files in a folder one at a time. Each job has a stager
/// of its own, so threads share nothing but the stage.
struct ParallelFileWriter {
    private struct Job: Sendable {
        let folder: PackagePath
        var files: [Listing.Item] = []
        var size: Int64 = 0
    }

    /// Fewer files are not worth a thread.
    static let fewest: Int = 32
    private static let largestJob: (count: Int, size: Int64) = (256, 4 * 1024 * 1024)

    private var jobs: [Job] = []

    /// Keeps a file for later. Returns false for any other item.
    mutating func take(_ node: PackageNode, named name: FileName, in folder: PackagePath) throws -> Bool {
        guard let size = try node.content?.size() else { return false }
        let hasRoom = jobs.last.map {
            $0.files.count < Self.largestJob.count && $0.size < Self.largestJob.size && $0.folder == folder
        }
        if hasRoom != true { jobs.append(Job(folder: folder)) }
        jobs[jobs.count - 1].files.append((name, node))
        jobs[jobs.count - 1].size += min(size, Self.largestJob.size)
        return true
    }

    /// Writes the files as `main` would have, and leaves their sync and their notices with it.
    func write(for main: Stager) throws {
        let (stage, package, top, progress) = (main.stage, main.package, main.top, main.progress)
        let (attributes, addedPermissions) = (main.attributes, main.addedPermissions)
        main.syncs.expectMany()
        let notices = try Cores.map(jobs.count) { [jobs] index in
            let job = jobs[index]
            let stager = try Stager(stage: stage, package: package, top: top, window: nil, progress: progress)
            (stager.attributes, stager.addedPermissions) = (attributes, addedPermissions)
            stager.syncs.expectMany()
            let folder = try stager.making(job.folder) { try stager.stagedFolder(job.folder) }
            for (name, node) in job.files { try stager.place(node, at: job.folder.appending(name), in: folder) }
            return stager.attributes.notices
        }
        for notice in notices.joined() { main.attributes.add(notice) }
    }
}
