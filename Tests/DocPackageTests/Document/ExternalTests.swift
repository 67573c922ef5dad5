import Foundation
import Synchronization
import Testing

@testable import DocPackage

@MainActor @Suite struct ExternalTests {
    struct Novel: PackageModel {
        struct Prefs: Codable, Equatable { var font = "Serif" }
        var text = ""
        var prefs = Prefs()
        static var layout: [PackageField<Self>] {
            [.text("text.md", \.text), .plist("Settings.plist", \.prefs), .external("Index")]
        }
    }

    struct Shelf: PackageModel {
        struct Store: PackageModel {
            static var layout: [PackageField<Self>] {
                [
                    .external("data") { source, destination in
                        let text = try String(contentsOf: source, encoding: .utf8)
                        guard text != "busy" else { throw CancellationError() }
                        try Data("copy of \(text)".utf8).write(to: destination)
                    }
                ]
            }
        }

        var store = Store()
        static var layout: [PackageField<Self>] { [.model("store", \.store)] }
    }

    let scratch: Scratch

    init() throws {
        scratch = try Scratch()
        try scratch.write(["text.md": "old", "Index/words": "1", "store/data": "1"], in: "Doc")
    }

    @Test func itIsNeitherFollowedNorDisturbedAndACopyTakesItAsItIsByThen() async throws {
        let novel = try await scratch.document(Novel.self)
        let folders = try ["Doc", "Doc/Index"].map { try scratch.status($0).st_ino }
        try scratch.write(["Index/words": "two", "Index/new": "3"], in: "Doc")
        try await novel.refresh()
        #expect(novel.lastEvent == nil)
        novel.edit("Both") { ($0.text, $0.prefs.font) = ("new", "Sans") }
        #expect(try await novel.save().commit == .inPlace)
        #expect(try ["Doc", "Doc/Index"].map { try scratch.status($0).st_ino } == folders)

        #expect(try await novel.presentTree().text(at: "Index/words") == "two")
        #expect(try await novel.duplicate(to: scratch.url("Copy")) == [])
        try await novel.export(to: scratch.url("Doc.zip"))
        try await novel.save(as: scratch.url("Next"))
        try scratch.shell("diff -r Doc Copy && diff -r Doc Next && unzip -qd out Doc.zip && diff -r Doc out/Doc")
        try scratch.write(["Next/Index/words": "three"])
        novel.undo()
        try await novel.close()
        #expect(try scratch.read("Next/Index/words") == "three" && scratch.read("Next/text.md") == "old")
    }

    @Test func aPathThatComesAfterTheFirstSaveIsExternalToo() async throws {
        let novel = try await PackageDocument<Novel>.create(at: scratch.url("New"), options: scratch.documentOptions())
        try scratch.write(["New/Index/words": "1"])
        try await novel.refresh()
        try await novel.duplicate(to: scratch.url("Copy"))
        #expect(try novel.lastEvent == nil && scratch.read("Copy/Index/words") == "1")
    }

    @Test func aClosureMakesEveryCopyAndItsFailureMakesNone() async throws {
        let shelf = try await scratch.document(Shelf.self)
        try await shelf.duplicate(to: scratch.url("Copy"))
        try await shelf.export(to: scratch.url("Doc.zip"))
        #expect(try scratch.read("Copy/store/data") == "copy of 1")
        #expect(try scratch.shell("unzip -p Doc.zip Doc/store/data") == "copy of 1")
        try await shelf.save(as: scratch.url("Next"))
        #expect(try scratch.read("Next/store/data") == "copy of 1" && scratch.read("Doc/store/data") == "1")
        try scratch.write(["Next/store/data": "busy"])
        await #expect(throws: CancellationError.self) { try await shelf.save(as: scratch.url("Last")) }
        #expect(try !scratch.names().contains("Last") && shelf.state == .normal)
    }

    @Test func aLayoutThatWouldUndoItIsRefused() async throws {
        struct Overlapping: PackageModel {
            var files = PackageFolder<FileContent>()
            static var layout: [PackageField<Self>] {
                [.folder("Index", \.files, of: .file), .external("Index/words")]
            }
        }
        struct Many: PackageModel {
            var novels = PackageFolder<Novel>()
            static var layout: [PackageField<Self>] { [.folder("store", \.novels, of: .model)] }
        }
        #expect(
            await expectFailure(.invalidPath) { try await scratch.document(Overlapping.self) }?.path == "Index/words")
        #expect(await expectFailure(.invalidPath) { try await scratch.document(Many.self) }?.path == "store")
    }

    @Test func aSymlinkStaysALinkAndWhatItLeadsToStaysInPlace() async throws {
        struct Copied: PackageModel {
            static var layout: [PackageField<Self>] {
                [.external("Link") { try FileManager.default.copyItem(at: $0, to: $1) }]
            }
        }
        try scratch.write(["cache/a": "precious"])
        try scratch.shell(#"ln -s "$PWD/cache" Doc/Link"#)
        let document = try await scratch.document(Copied.self)
        try await document.duplicate(to: scratch.url("Copy"))
        try await document.close()
        try scratch.shell("test -L Copy/Link")
        #expect(try scratch.read("cache/a") == "precious")
    }

    @Test func aSymlinkThatAClosureMakesIsRefused() async throws {
        struct Linked: PackageModel {
            static var layout: [PackageField<Self>] {
                [.external("Index") { try FileManager.default.createSymbolicLink(at: $1, withDestinationURL: $0) }]
            }
        }
        let document = try await scratch.document(Linked.self)
        await expectFailure(.unsupported) { try await document.duplicate(to: scratch.url("Copy")) }
        #expect(try scratch.read("Doc/Index/words") == "1")
    }

    @Test func aHardLinkThatAClosureMakesDoesNotFollowLaterWrites() async throws {
        struct Linked: PackageModel {
            static var layout: [PackageField<Self>] {
                [
                    .external("text.md") { source, destination in
                        // The temporary folder may be on another disk than the package.
                        guard link(source.path, destination.path) != 0 else { return }
                        try FileManager.default.copyItem(at: source, to: destination)
                    }
                ]
            }
        }
        let tree = try await scratch.document(Linked.self).presentTree()
        try scratch.shell("printf new > Doc/text.md")
        #expect(try tree.text(at: "text.md") == "old")
    }

    @Test func aFileInItIsHandedOutAsItIsNow() async throws {
        let novel = try await scratch.document(Novel.self)
        try scratch.write(["Index/words": "two", "Index/new": "3"], in: "Doc")
        #expect(try await novel.fileURL(at: "Index/words").path == scratch.url("Doc/Index/words").path)
        #expect(try await novel.fileURL(at: "Index/new").path == scratch.url("Doc/Index/new").path)
    }

    @Test func theSnapshotOfADatabaseHasNoLogBesideIt() async throws {
        struct Indexed: PackageModel {
            static var layout: [PackageField<Self>] { [.external("live.db")] }
        }
        try scratch.shell("sqlite3 Doc/live.db 'pragma journal_mode=wal; create table t(x)' && : > Doc/live.db-wal")
        let tree = try await scratch.document(Indexed.self).presentTree()
        #expect(try tree.contains("live.db") && !tree.contains("live.db-wal"))
    }
}
