import Foundation
import Testing

@testable import DocPackage

/// What killed saves left behind. Version 1: a swap in steps that was cut short, and the record of a spare. Version 2: a commit in place.
@Suite struct StageFixtureTests {
    let scratch: Scratch

    init() throws {
        scratch = try Scratch()
        let fixture = URL(filePath: "\(#filePath)/../../../Fixtures/stage-1").standardized
        try FileManager.default.copyItem(at: fixture, to: scratch.url("left"))
    }

    private func spare() throws -> Stage {
        let (place, name) = (try SystemPath(scratch.url("left/spare")), try scratch.names(in: "left/spare")[0])
        return try #require(try Stage(claiming: place.appending([FileName(name)])))
    }

    @Test func theSwapIsUndoneByAnOpen() throws {
        #expect(
            try scratch.open("left/swap/Doc").tree.contents() == [
                "text.txt": "old", "assets": "/", "assets/kept": "kept", "assets/gone": "gone",
            ])
    }

    @Test(arguments: ["", "/folder\0many\0" + "0 0 1", "\0\0\0/end\0"])
    func theSparesRecordIsReadUpToItsLastWholeBatch(tail: String) throws {
        let stage = try spare()
        let file = stage.path.appending(["record"]).url
        try (Data(contentsOf: file) + Data(tail.utf8)).write(to: file)
        let record = try #require(try StageRecord.read(from: stage))
        let old = try #require(record.steps.first?.replacement?.old)
        #expect(stage.isSpare && record.package == "Doc" && old.top.stamp.kind == .folder)
        #expect(old.folders[.root]?["text.txt"]?.role == .linked)
        #expect(old.folders[.root]?["text.txt"]?.stamp.size == 6)
        #expect(old.folders["many"]?.count == 101)
        #expect(old.alternatives["many"]?["new"]?.stamp.size == 3)
    }

    @Test func theCommitInPlaceIsUndoneByAnOpen() throws {
        try FileManager.default.copyItem(
            at: URL(filePath: "\(#filePath)/../../../Fixtures/stage-2").standardized, to: scratch.url("two"))
        #expect(try scratch.read("two/Doc/a") == "new a")
        #expect(
            try scratch.open("two/Doc").tree.contents() == [
                "a": "old a", "b": "old b", "gone": "gone", "sub": "/", "sub/kept": "kept",
            ])
        #expect(try scratch.names(in: "two") == ["Doc"])
    }

    @Test func aNewerSpareIsLeftUntouched() throws {
        let name = try scratch.names(in: "left/spare")[0]
        try scratch.write(
            ["\(name)/record": "docpkg-stage\03\0", "\(name)/new/a": "1", "Doc/a": "1"], in: "left/spare")
        let before = try scratch.contents(of: "left/spare")
        let result = try PackageStore.update(scratch.url("left/spare/Doc"), options: scratch.options) { _ in }
        #expect(result.notices.map(\.kind) == [.leftovers])
        #expect(try scratch.contents(of: "left/spare") == before)
    }
}
