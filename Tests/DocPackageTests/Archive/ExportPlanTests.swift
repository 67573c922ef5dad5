import Testing

@testable import DocPackage

struct ExportPlanTests {
    let scratch: Scratch

    init() throws { scratch = try Scratch() }

    @Test(arguments: [
        ("zip", "unzip -q a.zip"), ("zip", "bsdtar -xf a.zip"), ("zip", "7zz x -snl a.zip"), ("tar", "tar -xf a.tar"),
        ("tar.gz", "tar -xf a.tar.gz"), ("tar.xz", "bsdtar -xf a.tar.xz"), ("tar.zst", "bsdtar -xf a.tar.zst"),
        ("7z", "7zz x -snl a.7z"),
    ])
    func otherToolsUnpackOurArchives(suffix: String, command: String) throws {
        var tree = try PackageTree(["text.txt": "hello", "deep/日本語.txt": "こんにちは", "run": "#!/bin/sh", "empty": ""])
        try tree.createFolder(at: "void")
        try tree.createSymlink(at: "alias", to: "text.txt")
        try tree.stamp("run", seconds: 1_500_000_001, permissions: 0o755)
        #expect(try scratch.pack(tree, as: "a.\(suffix)") == [])
        try scratch.shell(command)
        #expect(try scratch.contents(of: "Doc") == tree.contents())
        #expect(try scratch.shell("test -x Doc/run && stat -c %Y Doc/run") == "1500000001\n")
    }

    @Test func zstandardGetsAChecksumAndNoPadding() throws {
        var random = SeededGenerator(seed: 1)
        var tree = PackageTree()
        try tree.write(Data(random.bytes(50_000)), to: "noise")
        try scratch.pack(tree, as: "a.tar.zst")
        #expect(try scratch.shell("zstd -t a.tar.zst && zstd -l a.tar.zst").contains("XXH64"))
        var bytes = try scratch.bytes("a.tar.zst")
        bytes[25_000] ^= 1
        try scratch.write(bytes, to: "bad")
        expectError(.damaged) { try scratch.unpack("bad") }
    }

    @Test(arguments: ArchiveFormat.writable)
    func reproducibleArchivesIgnoreTimesAndOddModes(format: ArchiveFormat) throws {
        var tree = try PackageTree(["a": "1", "b/c": "2"])
        try scratch.pack(tree, as: "one", ExportOptions(format: format, isReproducible: true))
        try tree.stamp("a", seconds: 77, permissions: 0o600)
        try scratch.pack(tree, as: "two", ExportOptions(format: format, isReproducible: true))
        #expect(try scratch.bytes("one") == scratch.bytes("two"))
        if format == .tarGzip { #expect(try scratch.bytes("one")[4..<8] == [0, 0, 0, 0]) }
    }

    @Test(arguments: ["Book.EPUB", "sheet.ods"])
    func mimetypeComesFirstStoredAndBare(name: String) throws {
        let type = String(repeating: "application/epub+zip", count: 3)
        var tree = try PackageTree(["A/x": "1", "mimetype": type])
        try tree.createFolder(at: "B/empty")
        try scratch.pack(tree, as: name)
        let bytes = try scratch.bytes(name)
        #expect(bytes[6..<10] == [0, 0, 0, 0] && bytes[30...].starts(with: "mimetype\(type)".utf8))
        #expect(try scratch.shell("unzip -Z1 \(name)") == "mimetype\nA/x\nB/empty/\n")
        #expect(try scratch.pack(PackageTree(["x": ""]), as: name).map(\.kind) == [.notPortable])
    }

    @Test func aTextPackStartsWithItsBundleAndHasAssets() throws {
        try scratch.pack(PackageTree(["text.md": "hi"]), as: "a.textpack")
        #expect(
            try scratch.shell("unzip -Z1 a.textpack")
                == "Doc.textbundle/\nDoc.textbundle/assets/\nDoc.textbundle/text.md\n")
    }

    @Test(arguments: [
        ("*.tmp", ["a.tmp", "src/b.tmp"]), (".git", [".git", ".git/HEAD"]), ("/a.tmp", ["a.tmp"]), ("cache/", []),
        ("./src/*", ["src/b.tmp", "src/cache", "src/é"]), ("**/a.tmp", ["a.tmp"]), ("?", ["src/é"]),
        (".git/", [".git", ".git/HEAD"]),
    ])
    func patternsLeaveOut(pattern: String, gone: [String]) throws {
        let tree = try PackageTree(["a.tmp": "", "src/b.tmp": "", "src/cache": "", "src/é": "", ".git/HEAD": ""])
        try scratch.pack(tree, as: "a.zip", ExportOptions(isFlat: true, excluding: [pattern]))
        #expect(try Set(tree.contents().keys).subtracting(scratch.unpack("a.zip").keys).sorted() == gone)
    }

    @Test func aPasswordIsNeverIgnored() throws {
        for name in ["a.7z", "a.tar", "a.tar.gz", "a.epub"] {
            expectError(.unsupported) { try scratch.pack(PackageTree(), as: name, ExportOptions(password: "x")) }
        }
        for options in [ExportOptions(password: ""), .init(isReproducible: true, password: "x"), .init(level: 10)] {
            expectError(.unsupported) { try scratch.pack(PackageTree(), as: "a.zip", options) }
        }
        #expect(try scratch.names() == [])
    }

    private func tree(_ paths: [UInt8]...) throws -> PackageTree {
        var tree = PackageTree()
        for path in paths { try tree.set(.file(FileContent()), atExactly: PackagePath(bytes: path)) }
        return tree
    }

    @Test func namesThatWouldBecomeOneAreRefused() throws {
        let cases: [(String, [UInt8], [UInt8])] = [
            ("a.zip", Array("a/b".utf8), Array("a\\b".utf8)), ("a.zip", Array("a".utf8), Array("a\\b".utf8)),
            ("a.zip", [0x82], Array("é".utf8)), ("a.7z", [0xFE], [0xFF]),
        ]
        for (name, one, other) in cases {
            expectError(.nameCollision) { try scratch.pack(tree(one, other), as: name) }
            try scratch.pack(tree(one, other), as: "a.tar")
        }
        expectError(.invalidPath) { try scratch.pack(tree(Array("..\\x".utf8)), as: "a.zip") }
    }

    @Test func namesThatChangeOrDoNotTravelAreListed() throws {
        for (name, path) in [
            ("a.zip", Array("a\\b".utf8)), ("a.zip", [0xE9]), ("a.7z", [0xE9]),
        ] {
            #expect(try scratch.pack(tree(path), as: name).first?.kind == .nameChanged)
            #expect(try scratch.archive(name, ImportOptions()).tree.walk().last?.path.bytes != path)
        }
        #expect(try scratch.pack(PackageTree(["น้ำ": ""]), as: "a.7z") == [])
        var odd = try PackageTree(["Nul.txt": "", "what?": "", "dot.": "", "fine": "", "Read": "", "read": ""])
        try odd.set(PackageNode(.special(isFIFO: true)), atExactly: "pipe")
        try odd.createSymlink(at: "door", to: "../x")
        let lists = try scratch.pack(odd, as: "a.zip").map { $0.message.split(separator: ": ").last }
        #expect(lists == ["pipe", "door", "Doc/Nul.txt, Doc/dot., Doc/what?", "Doc/read"])
    }

    private final class FalseSize: ContentSource {
        let claim: Int64

        init(_ claim: Int64) { self.claim = claim }

        func size() -> Int64 { claim }
        func open() -> any ContentCursor { MemorySource(Data("four".utf8)).open() }
    }

    @Test(arguments: ArchiveFormat.writable, [2, 9, 999_999])
    func aFileOfAnotherSizeThanDeclaredIsAnError(format: ArchiveFormat, claim: Int64) throws {
        var tree = PackageTree()
        try tree.write(FileContent(source: FalseSize(claim)), to: "x")
        expectError(.changedOnDisk) { try scratch.pack(tree, as: "out", ExportOptions(format: format, level: 1)) }
    }

    @Test(arguments: ArchiveFormat.writable)
    func aFailureOfTheLastWriteIsReported(format: ArchiveFormat) throws {
        let plan = try ExportPlan(
            PackageTree(["a": "1"]), packageName: "Doc", archiveName: nil, destination: .named("full"),
            options: ExportOptions(format: format, level: 1), progress: PackageProgress())
        try scratch.write(["readable": ""])
        let readOnly = try SystemPath(scratch.url("readable")).openFile()
        #expect(expectError(.io) { try plan.write(to: readOnly, progress: PackageProgress()) }?.path == "full")
    }

    @Test(arguments: ["a.zip", "a.tar", "a.docx"])
    func aFlatArchiveOfOneFolderSaysHowToImportIt(name: String) throws {
        let (lone, flat) = (try PackageTree(["word/a": "", "word/b/c": ""]), ExportOptions(isFlat: true))
        #expect(try scratch.pack(lone, as: name, flat).map { $0.message.contains("--flat") } == [true])
        #expect(try scratch.pack(PackageTree(["word/a": "", "words/a": ""]), as: name, flat) == [])
        #expect(try scratch.pack(PackageTree(["word": ""]), as: name, flat) == [])
    }
}
