import Foundation
import Testing

@testable import DocPackage

@Suite struct LazyReadTests {
    let scratch: Scratch

    init() throws {
        scratch = try Scratch()
        try scratch.sample()
    }

    @Test(arguments: ["unseen", "listed", "measured", "read", "saved"])
    func aLazyReadRefusesAVersionThatKeptTheOldMtime(state: String) throws {
        let store = try scratch.open()
        if state == "listed" { _ = try store.tree.walk() }
        if state == "measured" { _ = try store.tree.content(at: "assets/a.bin").size() }
        if state == "read" { _ = try store.tree.data(at: "assets/a.bin") }
        if state == "saved" { try store.edit(editEverywhere) }
        try scratch.rewriteUnseen("assets/a.bin", with: "bbbb")
        expectError(.changedOnDisk) { try store.tree.data(at: "assets/a.bin") }
    }

    @Test(.needsLinux) func aNewAttributeOrADesktopsFileIsNoChangeOfContents() throws {
        let store = try scratch.open()
        try scratch.shell(
            "cd Doc && setfattr -n user.tag -v red text.txt info.json assets assets/a.bin && echo x > assets/deep/.DS_Store"
        )
        #expect(try ["text.txt", "assets/deep/b.txt"].map { try store.tree.text(at: $0) } == ["hello", "b"])
        let result = try store.edit {
            try $0.write("new", to: "info.json")
            try $0.remove("assets")
        }
        #expect(result.notices == [] && result.changes.count == 2)
        #expect(
            try scratch.shell("getfattr --only-values -n user.tag Doc/info.json") == "red"
                && scratch.siblings() == ["Doc"])
    }

    @Test(.needsLinux, arguments: [false, true]) func anAttributeHidesNoWriteThatCanBeTold(wasRead: Bool) throws {
        try scratch.shell("setfattr -n user.old -v 1 Doc/text.txt")
        let store = try scratch.open()
        if wasRead { _ = try store.tree.text(at: "text.txt") }
        try scratch.rewriteUnseen("text.txt", with: "HELLO")
        if wasRead { try scratch.shell("setfattr -n user.new -v 1 Doc/text.txt") }
        try scratch.shell("printf bbbb > Doc/assets/a.bin && setfattr -n user.new -v 1 Doc/assets/a.bin")
        for path in ["text.txt", "assets/a.bin"] as [PackagePath] {
            expectError(.changedOnDisk) { try store.tree.content(at: path).data(in: 0..<2) }
            expectError(.conflict) { try store.edit { try $0.write("mine", to: path) } }
        }
    }

    @Test func aFolderThatWasSwappedInIsRefused() throws {
        try scratch.write(["other/deep/b.txt": "B", "other/a.bin": "AAAA"])
        let tree = try scratch.open().tree
        _ = try tree.list("assets")
        try scratch.shell("mv Doc/assets away && mv other Doc/assets")
        for path in ["assets/a.bin", "assets/deep/b.txt"] {
            expectError(.changedOnDisk) { try tree.data(at: PackagePath(path)) }
        }
    }

    @Test(.needsLinux) func aStreamStopsAtAWriteAndGoesOnThroughASave() throws {
        try scratch.write(["Doc/big": String(repeating: "x", count: 300_000)])
        let saved = try scratch.open().tree.content(at: "big").reader()
        _ = try saved.read(upToCount: 10)
        try PackageStore.update(scratch.url("Doc"), options: scratch.options(.swap), editEverywhere)
        try scratch.shell("setfattr -n user.tag -v red Doc/big")
        #expect(try [saved.read(), saved.read()].compactMap { $0?.count }.reduce(0, +) == 299_990)

        let written = try scratch.open().tree.content(at: "big").reader()
        _ = try written.read(upToCount: 10)
        try scratch.rewriteUnseen("big", with: "yyyyyyyyyyyyyyyyyyyy")
        expectError(.changedOnDisk) { try written.read(upToCount: 10) as Any }
    }

    @Test func aRefreshAdoptsChangesAndRefusesATreeThatWouldUndoThem() throws {
        let store = try scratch.open()
        try store.refresh()
        var stale = store.tree
        try PackageStore.update(scratch.url("Doc"), editEverywhere)
        try scratch.shell("rm -r Doc/.git")
        #expect(try store.refresh().map(\.description) == ["removed .git", "added assets/new", "modified text.txt"])
        #expect(try store.tree.contents() == scratch.contents(of: "Doc"))
        try stale.write("x", to: "x")
        expectError(.conflict) { try store.save(stale) }
        try store.edit { try $0.remove("assets/new") }
        #expect(try store.refresh() == [])
    }
}
