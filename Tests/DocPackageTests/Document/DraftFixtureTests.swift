import Foundation
import Testing

@testable import DocPackage

/// A recovery draft in each stored version. Every later release must pass these with the same files.
@MainActor @Suite struct DraftFixtureTests {
    let scratch: Scratch
    let manifest = "state/drafts/1/draft/draft.json"

    init() throws { scratch = try Scratch() }

    /// The draft names its package by path, which is put right here.
    private func install(version: Int) throws {
        let fixture = URL(filePath: "\(#filePath)/../../../Fixtures/draft-\(version)").standardized.path
        try scratch.shell(
            "mkdir -p state/drafts/1 && cp -R '\(fixture)/Doc' . && cp -R '\(fixture)/draft' state/drafts/1")
        try set("package", to: Data("\(scratch.path)/Doc".utf8).base64EncodedString())
    }

    private func set(_ key: String, to value: Any) throws {
        var keys = try #require(JSONSerialization.jsonObject(with: Data(scratch.read(manifest).utf8)) as? [String: Any])
        try #require(keys.updateValue(value, forKey: key) != nil)
        try JSONSerialization.data(withJSONObject: keys).write(to: scratch.url(manifest))
    }

    @Test(arguments: [1, 2]) func itIsOfferedAndRestoredWithoutAConflict(version: Int) async throws {
        try install(version: version)
        let note = try await scratch.document(Note.self)
        try await note.restore(#require(note.recoveryDrafts.first))
        #expect(note.conflicts == [] && note.notices == [])
        try await note.close()
        #expect(try scratch.contents(of: "Doc") == ["text.txt": "unsaved"] && scratch.names(in: "state/drafts") == [])
    }

    @Test func aNewerOneIsNamedAndLeftAsItIs() async throws {
        try install(version: 1)
        try set("version", to: 3)
        try set("changes", to: "in another form")
        let before = try scratch.contents(of: "state/drafts")
        let note = try await scratch.document(Note.self)
        #expect(note.recoveryDrafts == [] && note.notices.map(\.kind) == [.newerDraft])
        #expect(note.notices.first?.path == scratch.url("state/drafts/1").path)
        #expect(await PackageDocument<Note>.allRecoveryDrafts(options: note.options) == [])
        note.model.text = "later"
        try await note.close()
        #expect(try scratch.contents(of: "state/drafts") == before)
    }
}
