import Foundation
import Testing

@testable import DocPackage

@MainActor @Suite struct FileMenuTests {
    let scratch: Scratch

    init() throws {
        scratch = try Scratch()
        try scratch.write(["text.txt": "old", "image.png": "pixels", "unknown": "kept"], in: "Doc")
    }

    private func openShared(_ name: String) async throws -> PackageDocument<Note> {
        try await .openShared(scratch.url(name), options: scratch.documentOptions())
    }

    @Test func twoWindowsShareADocumentUntilTheLastCloses() async throws {
        try scratch.shell("ln -s Doc Alias")
        async let (one, other) = (openShared("Doc"), openShared("Alias"))
        let (first, second) = try await (one, other)
        try #require(first === second)
        first.model.text = "new"
        try await first.close()
        #expect(try second.state == .normal && second.canUndo && scratch.read("Doc/text.txt") == "new")
        try await second.save(as: scratch.url("Copy"))
        #expect(try await openShared("Copy") === second)
        #expect(try await openShared("Doc") !== second)
        for _ in 0..<2 { try await second.closeWithoutSaving() }
        #expect(second.state == .closed)
        #expect(try await openShared("Copy").state == .normal)
    }

    @Test func aSaveGivesItsNameToTheHistory() async throws {
        var options = scratch.documentOptions()
        options.store.history = PackageHistory.Options()
        let note = try await scratch.document(Note.self, options)
        note.model.text = "new"
        try await note.save(named: "First Draft")
        let steps = try await PackageHistory(of: scratch.url("Doc"), options: options.store).steps()
        #expect(steps.map(\.name) == ["First Draft"])
    }

    @Test func thePresentTreeHasTheEditsAndTheUnknownFiles() async throws {
        let note = try await scratch.document(Note.self)
        note.model = Note(text: "new")
        try scratch.write(["Doc/late": "l"])
        #expect(try await note.presentTree().contents() == ["text.txt": "new", "unknown": "kept", "late": "l"])
        #expect(try note.hasUnsavedChanges && scratch.read("Doc/text.txt") == "old")
    }

    @Test func aSaveWithNothingToWriteMakesADeletedPackageAgain() async throws {
        let note = try await scratch.document(Note.self)
        try scratch.shell("rm -r Doc")
        try await note.save()
        #expect(try scratch.read("Doc/text.txt") == "old")
    }

    @Test func aLazyAttachmentThatIsGoneIsNamedAndIsNoConflict() async throws {
        try scratch.write(["dropped.png": "new pixels"])
        let note = try await scratch.document(Note.self)
        note.model = Note(text: "new", image: try FileContent(contentsOf: scratch.url("dropped.png")))
        try scratch.shell("rm dropped.png")
        let error = await expectFailure(.changedOnDisk) { try await note.save() }
        #expect(error?.path == scratch.url("dropped.png").path && error?.reason.contains("image.png") == true)
        #expect(note.state == .saveFailed && note.conflicts == [] && note.saveError?.path == error?.path)
        note.model.image = nil
        try await note.close()
        #expect(try scratch.read("Doc/text.txt") == "new")
    }
}
