import Foundation
import Testing

@testable import DocPackage

@Suite struct MemoryArchiveTests {
    let scratch: Scratch
    var tree: PackageTree

    /// Two of the files are longer than a piece: noise, and noise that turns into text.
    init() throws {
        scratch = try Scratch()
        var chance = SeededGenerator(seed: 1)
        let noise = (0..<140_000).map { _ in chance.next() }.withUnsafeBytes { Data($0) }
        tree = try PackageTree(["text.txt": "hello", "deep/empty": ""])
        try tree.write(noise, to: "noise")
        try tree.write(noise + Data(count: 1_500_000), to: "mixed")
        try PackageStore.create(at: scratch.url("Doc"), tree: tree)
    }

    private func streamed(_ options: ExportOptions) throws -> (archive: Data, parts: Int) {
        var (archive, parts) = (Data(), 0)
        try tree.streamArchive(named: "Doc", options: options) { (archive, parts) = (archive + $0, parts + 1) }
        return (archive, parts)
    }

    @Test(arguments: ArchiveFormat.writable, [false, true])
    func otherProgramsUnpackEveryFormat(format: ArchiveFormat, isStream: Bool) throws {
        let options = ExportOptions(format: format, level: 1)
        try (isStream ? streamed(options).archive : tree.archived(named: "Doc", options: options)).write(
            to: scratch.url("archive"))
        try scratch.shell("mkdir out && bsdtar -xf archive -C out && diff -r Doc out/Doc")
        let unpacked = try PackageArchive(data: Data([0] + scratch.bytes("archive")).dropFirst())
        #expect(
            try unpacked.format == format && unpacked.suggestedName == "Doc" && unpacked.tree.changes(from: tree) == [])
        if format == .tarZstd { try scratch.shell("zstd -t archive && zstd -lv archive | grep XXH64") }
        guard format == .zip else { return }
        // From a pipe, a reader has only the local headers and the data descriptors to go by.
        try scratch.shell(
            "unzip -tq archive && 7zz t archive && mkdir piped && cat archive | bsdtar -xf - -C piped && diff -r Doc piped/Doc"
        )
    }

    @Test func aStreamedZip64HasWideDescriptors() throws {
        var archive = Data()
        try ExportPlan(
            tree, packageName: "Doc", archiveName: nil, destination: .unknown, options: ExportOptions(),
            progress: PackageProgress()
        ).write(to: ArchiveOutput(stream: { archive += $0 }), progress: PackageProgress(), zip64Limit: 1000)
        try archive.write(to: scratch.url("archive"))
        try scratch.shell("7zz t archive && mkdir out && cat archive | bsdtar -xf - -C out && diff -r Doc out/Doc")
    }

    @Test func aZipTouchesNoDisk() throws {
        let calls = Interceptor { _, _ in .proceed }
        try calls.run {
            var upload = try PackageArchive(data: tree.archived(named: "Doc")).tree
            try upload.write("Approved", to: "status.txt")
            let reply = try PackageArchive(data: upload.archived(named: "Doc")).tree
            #expect(try reply.changes(from: tree) == [PackageChange(.added, "status.txt")])
            #expect(try streamed(ExportOptions()).parts > 2)
        }
        #expect(calls.count == 0)
    }

    @Test func badDataIsRefusedByName() throws {
        for data in [Data(), Data("no archive".utf8), try tree.archived(named: "Doc").dropLast(30)] {
            #expect(expectError(.damaged) { try PackageArchive(data: data, name: "the upload") }?.path == "the upload")
        }
    }

    @Test(arguments: [ArchiveFormat.zip, .tarGzip]) func whatTheStreamThrowsComesBack(format: ArchiveFormat) {
        struct HungUp: Error {}
        #expect(throws: HungUp.self) {
            try tree.streamArchive(named: "Doc", options: ExportOptions(format: format)) { _ in throw HungUp() }
        }
        expectError(.invalidPath) { try tree.archived(named: "a/b") }
    }
}
