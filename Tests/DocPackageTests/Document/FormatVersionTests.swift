import Foundation
import Observation
import Synchronization
import Testing

@testable import DocPackage

/// Another program changes the format version of a package that is open.
@MainActor @Suite struct FormatVersionTests {
    struct Story: PackageModel {
        var text = ""
        var parts = PackageFolder<Story>()
        static var layout: [PackageField<Self>] { [.text("text.txt", \.text), .folder("parts", \.parts, of: .model)] }
        static var version: ModelVersion? { ModelVersion(2) }
    }

    nonisolated static let changes: [(String, PackageError.Code)] = [("3\n", .newerVersion), ("", .damaged)]
    let scratch: Scratch

    init() throws {
        scratch = try Scratch()
        try scratch.write(
            [
                "version": "2\n", "text.txt": "old", "unknown/file": "kept", "parts/1/version": "2\n",
                "parts/1/text.txt": "one",
            ], in: "Doc")
    }

    @Test(arguments: changes, [false, true])
    func anUneditedDocumentSavesNothing(change: (String, PackageError.Code), hasNoticed: Bool) async throws {
        let story = try await scratch.document(Story.self)
        try scratch.write(["version": change.0, "text.txt": "theirs"], in: "Doc")
        let before = try scratch.contents(of: "Doc")
        if hasNoticed { try await story.refresh() }
        await expectFailure(change.1) { try await story.save() }
        await expectFailure(change.1) { try await story.save(as: scratch.url("Copy")) }
        await expectFailure(change.1) { try await story.export(to: scratch.url("Copy.zip")) }
        try await story.close()
        #expect(try scratch.contents(of: "Doc") == before && scratch.names().filter { $0 != "state" } == ["Doc"])
    }

    @Test(arguments: changes, ["", "parts/1/"])
    func anEditIsNotSavedBeforeTheWatcherHasNoticed(change: (String, PackageError.Code), folder: String) async throws {
        let story = try await scratch.document(Story.self)
        story.model.parts["1"]?.text = "mine"
        try scratch.write(["Doc/\(folder)version": change.0])
        let before = try scratch.contents(of: "Doc")
        await expectFailure(change.1) { try await story.save() }
        #expect(try scratch.contents(of: "Doc") == before && story.state == .inConflict)
        let draft = try #require(try scratch.names(in: "state/drafts").first)
        #expect(try scratch.read("state/drafts/\(draft)/draft/files/parts/1/text.txt") == "mine")

        try scratch.write(["Doc/\(folder)version": "2\n"])
        try await story.close()
        #expect(try scratch.read("Doc/parts/1/text.txt") == "mine" && scratch.read("Doc/unknown/file") == "kept")
    }

    @Test(arguments: ["Doc", "Doc.zip"]) func norWhereTheVersionRisesWhileTheSaveWaitsForTheLock(name: String)
        async throws
    {
        try scratch.shell("docpkg export Doc")
        let story = try await PackageDocument<Story>.open(scratch.url(name), options: scratch.documentOptions())
        story.model.text = "mine"
        // The save is about to take its lock once it has begun.
        let hasBegun = Mutex(false)
        withObservationTracking({ _ = story.state }, onChange: { hasBegun.withLock { $0 = true } })
        let isItsLock: @Sendable (SystemCall) -> Bool = { $0.kind == .lock && hasBegun.withLock { $0 } }
        let otherSaver = Interceptor.once(before: isItsLock) { [scratch] in
            try scratch.shell("docpkg edit \(name) --text version 3")
        }
        await expectFailure(.newerVersion) { try await otherSaver.run { try await story.save() } }
        #expect(try scratch.shell("docpkg cat \(name) text.txt") == "old")
    }

    @Test func norIsAnEditOfAZip() async throws {
        try scratch.shell("docpkg export Doc")
        let story = try await PackageDocument<Story>.open(scratch.url("Doc.zip"), options: scratch.documentOptions())
        story.model.text = "mine"
        try scratch.shell("docpkg edit Doc.zip --text version 3")
        await expectFailure(.newerVersion) { try await story.save() }
        #expect(try scratch.shell("unzip -p Doc.zip Doc/text.txt") == "old")
    }
}
