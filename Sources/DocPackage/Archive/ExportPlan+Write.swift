import CArchive

extension ExportPlan {
    /// The bytes of all the files.
    var size: Int64 { members.reduce(0) { $0 &+ $1.size } }

    /// Writes the archive into an empty, seekable file. `name` stands for it in errors, where it is only a spool.
    func write(
        to file: Descriptor, named name: PackageError.Location? = nil, progress: PackageProgress,
        zip64Limit: Int64 = ZipRecord.wide
    ) throws {
        try write(
            to: ArchiveOutput(file, name: name ?? destination, willBeSynced: name == nil), progress: progress,
            zip64Limit: zip64Limit)
    }

    func write(to output: ArchiveOutput, progress: PackageProgress, zip64Limit: Int64 = ZipRecord.wide) throws {
        progress.expect(size)
        let level = { (module: String) in options.level.map { ["\(module):compression-level=\($0)"] } ?? [] }
        switch format {
        case .zip where options.password == nil:
            let compression = Compression(level: options.level, allowsLibdeflate: !options.isReproducible)
            let writer = ZipWriter(output, compression: compression, progress: progress, zip64Limit: zip64Limit)
            for member in members { try writer.add(member.node, as: member.zipRecord, isStored: member.isMimetype) }
            try writer.finish()
        case .zip:
            try write(archive_write_set_format_zip, ["zip:encryption=aes256"] + level("zip"), progress, output.append)
        case .sevenZip:
            let method = "7zip:compression=" + (options.level == 0 ? "store" : "lzma2")
            try write(archive_write_set_format_7zip, [method] + level("7zip"), progress, output.append)
        case .tarGzip:
            try writeTar(through: archive_write_add_filter_gzip, ["gzip:!timestamp"] + level("gzip"), output, progress)
        case .tarXz:
            try writeTar(through: archive_write_add_filter_xz, level("xz"), output, progress)
        case .tarZstd:
            // Zstandard's levels run from 1 to 19.
            let level = options.level.map { ["zstd:compression-level=\(2 * $0 + 1)"] } ?? []
            try writeTar(through: archive_write_add_filter_zstd, level, output, progress)
        default:
            try write(archive_write_set_format_pax_restricted, [], progress, output.append)
        }
        try output.flush()
    }

    private func write(
        _ format: @escaping LibArchiveWriter.Setting, _ settings: [String], _ progress: PackageProgress,
        _ emit: @escaping (UnsafeRawBufferPointer) throws -> Void
    ) throws {
        let writer = try LibArchiveWriter(
            [format], options: settings, password: options.password, name: destination, emit: emit)
        for member in members { try writer.add(member, progress: progress) }
        try writer.finish()
    }

    /// The tar and its packing are two passes of libarchive, so that the bytes between them can be hashed.
    private func writeTar(
        through filter: @escaping LibArchiveWriter.Setting, _ settings: [String], _ output: ArchiveOutput,
        _ progress: PackageProgress
    ) throws {
        var (hash, needsHash): (ZstdChecksum?, Bool) = (format == .tarZstd ? ZstdChecksum() : nil, false)
        let packer = try LibArchiveWriter([archive_write_set_format_raw, filter], options: settings, name: destination)
        {
            guard format == .tarZstd, let marked = ZstdChecksum.announced(in: $0, at: output.position) else {
                return try output.append($0)
            }
            needsHash = true
            try output.append(marked)
        }
        try packer.begin(try Member(.file(FileContent()), named: Array("tar".utf8), isReproducible: true))
        try write(archive_write_set_format_pax_restricted, [], progress) {
            hash?.add($0)
            try packer.write($0)
        }
        try packer.finish()
        if needsHash, let hash { try output.append(hash.bytes) }
    }
}
