/// The files of a large new package, which are written on every core once their folders are there.
///
/// A job is some files of one folder, because the kernel makes files in a folder one at a time.
struct ParallelFileWriter {
    private struct Job: Sendable {
        let folder: PackagePath
        /// The way to the folder in the stage.
        let names: [FileName]
        var files: [Listing.Item] = []
        var size: Int64 = 0
    }

    /// Fewer files are not worth a thread.
    static let fewest: Int = 32
    private static let largestJob: (count: Int, size: Int64) = (256, 4 * 1024 * 1024)

    private let writer: ItemWriter
    private let stage: Stage
    private var jobs: [Job] = []
    private var count: Int = 0

    init(_ writer: ItemWriter, in stage: Stage) { (self.writer, self.stage) = (writer, stage) }

    /// Keeps a file for later. Returns false for any other item.
    mutating func take(_ item: Listing.Item, in folder: PackagePath, at names: [FileName]) throws -> Bool {
        guard let size = try item.node.content?.size() else { return false }
        let hasRoom = jobs.last.map {
            $0.files.count < Self.largestJob.count && $0.size < Self.largestJob.size && $0.folder == folder
        }
        if hasRoom != true { jobs.append(Job(folder: folder, names: names)) }
        jobs[jobs.count - 1].files.append(item)
        jobs[jobs.count - 1].size += min(size, Self.largestJob.size)
        count += 1
        if count >= Limits.keptItems { try write() }
        return true
    }

    /// Writes the files that are waiting.
    mutating func write() throws {
        defer { (jobs, count) = ([], 0) }
        try Cores.forEach(jobs.count) { [jobs, writer, stage] number in
            let job = jobs[number]
            let folder = try writer.making(job.folder) { try stage.folder.openFolder(at: job.names) }
            for (name, node) in job.files {
                let path = job.folder.appending(name)
                _ = try writer.making(path) {
                    try writer.write(node, for: path, at: folder[name], like: writer.desired(of: node))
                }
            }
        }
    }
}
