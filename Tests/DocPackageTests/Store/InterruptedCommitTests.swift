import Foundation
import Synchronization
import Testing

@testable import DocPackage

/// What happens between a crash in the middle of a commit in place and its recovery.
@Suite struct InterruptedCommitTests {
    private static let old = ["a": "old a", "b": "old b", "gone": "gone", "sub": "/", "sub/kept": "kept"]
    let scratch: Scratch

    /// Leaves `gone` removed, `a` replaced and `added` made, and `b` and the move of `sub` still to come.
    init() throws {
        scratch = try Scratch(inMemory: true)
        try scratch.write(Self.old.filter { $0.value != "/" }, in: "here/Doc")
        Self.crash(afterRenames: 3) { [scratch] in
            try PackageStore.update(scratch.url("here/Doc"), options: scratch.options(.inPlace)) {
                for name in ["a", "b", "added/c"] { try $0.write("new \(name)", to: PackagePath(name)) }
                try $0.remove("gone")
                try $0.move("sub", to: "added/sub")
            }
        }
        try #require(try ["a", "b"].map { try scratch.read("here/Doc/\($0)") } == ["new a", "old b"])
    }

    private static func crash(afterRenames count: Int, _ save: () throws -> SaveResult) {
        let renames = Atomic(0)
        _ = try? Interceptor { call, _ in
            renames.add(call.isRename ? 1 : 0, ordering: .relaxed).newValue > count ? .fail(EIO) : .proceed
        }.run(save)
    }

    private var stage: String { "here/\(StageName.armed(for: "Doc").text)" }

    private func texts(in folder: String) throws -> Set<String> { Set(try scratch.contents(of: folder).values) }

    @Test(arguments: ["here/Doc", "here/Link"]) func anOpenUndoesIt(name: String) throws {
        try scratch.shell("ln -s Doc here/Link")
        let store = try scratch.open(name)
        #expect(try store.tree.contents() == Self.old && store.notices == [])
        #expect(try scratch.names(in: "here") == ["Doc", "Link"] && scratch.names(in: "state/stages") == [])
    }

    @MainActor @Test func aDocumentTellsOfWhatItsOpeningRecovered() async throws {
        try scratch.shell("printf THEIR > here/Doc/a")
        let note = try await PackageDocument<Note>.open(scratch.url("here/Doc"), options: scratch.documentOptions())
        #expect(Set(note.notices.map(\.kind)) == [.recovered, .interruptedSave])
    }

    @Test(arguments: ["here/Renamed", "far/Doc"]) func aPackageThatWasMovedIsStillMadeWhole(place: String) throws {
        try scratch.shell("mkdir far && mv here/Doc \(place)")
        expectError(.notFound) { try scratch.open("here/Doc") }
        #expect(try scratch.open(place).tree.contents() == Self.old)
        #expect(try scratch.shell("find . -name '.docpkg-*' -o -name '*.recovered-*'") == "")
    }

    @Test func withoutTheStateFolderASaveFindsItAfterARename() throws {
        try scratch.shell("rm -r state && mv here/Doc here/Renamed")
        try PackageStore.update(scratch.url("here/Renamed"), options: scratch.options) { _ in }
        #expect(try scratch.contents(of: "here/Renamed") == Self.old && scratch.names(in: "here") == ["Renamed"])
    }

    @Test(arguments: ["-a", "-R"]) func aCopyWithItsStageIsMadeWholeToo(flag: String) throws {
        try scratch.shell("cp \(flag) here there")
        #expect(try scratch.open("there/Doc").tree.contents() == Self.old)
        #expect(try scratch.open("here/Doc").tree.contents() == Self.old)
    }

    @Test func aCopyOfThePackageAloneLeavesTheStageToTheOriginal() throws {
        try scratch.shell("cp -a here/Doc here/Copy")
        try PackageStore.update(scratch.url("here/Copy"), options: scratch.options(.inPlace)) {
            try $0.write("1", to: "x")
        }
        #expect(try scratch.open("here/Doc").tree.contents() == Self.old && scratch.read("here/Copy/a") == "new a")
    }

    @Test(arguments: ["mv here/Doc Away", "mv here Away && mkdir here && cp -a Away/.docpkg-* here"])
    func anotherPackageOfThatNameIsLeftAloneAndCanBeSaved(change: String) throws {
        try scratch.shell(change)
        try scratch.write(["a": "theirs", "b": "theirs"], in: "here/Doc")
        let before = try scratch.contents(of: "here")
        #expect(try scratch.open("here/Doc").notices.map(\.path) == [scratch.url(stage).path])
        #expect(try scratch.contents(of: "here") == before)
        try scratch.open("here/Doc", .inPlace).edit {
            for name in ["a", "b"] as [PackagePath] { try $0.write("1", to: name) }
        }
        #expect(try scratch.contents(of: "here/Doc") == ["a": "1", "b": "1"])
        #expect(try scratch.open(change.contains("cp") ? "Away/Doc" : "Away").tree.contents() == Self.old)
    }

    @Test(arguments: [
        ("a", "printf THEIR > a"), ("a", "printf THEIR > t && mv t a"), ("gone", "printf THEIR > gone"),
        ("a", "touch -r a ../t && printf THEIR 1<> a && touch -r ../t a && rm ../t"),
        ("added/x", "printf THEIR > added/x"), ("added/._x", "printf THEIR > added/._x"),
        ("added/c", "printf THEIR > added/c"), ("b", "printf THEIR > b"),
    ])
    func whatAnotherProgramWroteSinceStaysAndSoDoesTheOldVersion(path: String, change: String) throws {
        try scratch.shell("cd here/Doc && \(change)")
        let store = try scratch.open("here/Doc")
        #expect(try store.tree.text(at: PackagePath(path)) == "THEIR")
        for (name, text) in Self.old where name != path { #expect(try scratch.contents(of: "here/Doc")[name] == text) }
        if path != "b" { #expect(try texts(in: "here").isSuperset(of: Self.old.values)) }
        let kinds = Set(store.notices.map(\.kind))
        #expect(kinds == (path == "b" ? [] : [.recovered, .interruptedSave]))
        if path != "b" { #expect(try texts(in: "here").contains("new b")) }
        #expect(try !scratch.names(in: "here").contains { $0.hasPrefix(".docpkg-") })
    }

    @Test func anotherProgramsItemAtTheEndOfAMoveIsNotTakenForTheMovedOne() throws {
        try scratch.shell("cd here/Doc && mv sub ../../away && mkdir added/sub && printf THEIR > added/sub/x")
        #expect(try scratch.open("here/Doc").tree.text(at: "added/sub/x") == "THEIR")
    }

    @Test func anEditOfAFileThatTheSaveHadRestoredStays() throws {
        try scratch.write(["a": "old a", "b": "old b"], in: "Other")
        let store = try scratch.open("Other", .inPlace)
        var earlier = store.tree
        try store.edit { try $0.remove("a") }
        try earlier.write("new b", to: "b")
        Self.crash(afterRenames: 1) { try store.save(earlier) }
        try #require(scratch.status("Other/a").st_nlink == 2)
        try scratch.shell("printf THEIR 1<> Other/a")
        #expect(try scratch.open("Other").tree.contents() == ["a": "THEIR", "b": "old b"])
        withExtendedLifetime(earlier) {}
    }

    @Test(.needsLinux) func aStageWhoseNameANamesakeHoldsIsFoundWithoutTheStateFolder() throws {
        try scratch.shell("mv here/Doc Away && rm -r state && touch state")
        let made = try PackageStore.create(
            at: scratch.url("here/Doc"), tree: PackageTree(["a": "1", "b": "1"]), options: scratch.options(.inPlace))
        #expect(made.notices.map(\.path) == [scratch.url(stage).path])
        Self.crash(afterRenames: 1) {
            try made.edit { for name in ["a", "b"] as [PackagePath] { try $0.write("2", to: name) } }
        }
        try #require(scratch.contents(of: "here/Doc") == ["a": "2", "b": "1"])
        #expect(try scratch.open("here/Doc").tree.contents() == ["a": "1", "b": "1"])
    }

    @Test func aFullDiskIsNoReasonToTryAgainWhileTheStageIsArmed() throws {
        let store = try scratch.open("here/Doc", .inPlace)
        let exchanges = Atomic(0)
        let fullDisk = Interceptor { call, _ in
            let count = exchanges.add(call.kind == .exchange ? 1 : 0, ordering: .relaxed).newValue
            let isDisarming = count > 2 && call.kind == .rename && call.name.map(Stage.isStageName) == true
            return isDisarming || (call.kind == .exchange && count == 2) ? .fail(ENOSPC) : .proceed
        }
        expectError(.io) {
            try fullDisk.run {
                try store.edit { for name in ["a", "b"] as [PackagePath] { try $0.write("2", to: name) } }
            }
        }
        #expect(try scratch.open("here/Doc").tree.contents() == Self.old)
    }

    @Test(arguments: [
        (": > record", PackageError.Code.damaged), ("truncate -s -9 record", .damaged),
        ("sed -i s/gone/gene/ record", .damaged),
        ("printf 'docpkg-stage\\000%s\\000more' 3 > record", .newerVersion),
    ])
    func aRecordThatCannotBeReadChangesNothingAndIsNamed(damage: String, code: PackageError.Code) throws {
        try scratch.shell("cd \(stage) && \(damage)")
        let before = try scratch.contents(of: "here")
        #expect(expectError(code) { try scratch.open("here/Doc") }?.path == scratch.url(stage).path)
        expectError(code) {
            try PackageStore.update(scratch.url("here/Doc"), options: scratch.options) { try $0.remove("a") }
        }
        #expect(try scratch.contents(of: "here") == before)
    }

    @Test(arguments: ["touch added/.DS_Store", "touch a"]) func whatChangesNoContentsDoesNotStandInTheWay(
        change: String
    ) throws {
        try scratch.shell("cd here/Doc && \(change)")
        #expect(try scratch.open("here/Doc").tree.contents() == Self.old && scratch.names(in: "here") == ["Doc"])
    }

    @Test func aPackageIsMadeWholeAfterItAndItsParentWereRenamed() throws {
        try scratch.shell("mv here there && mv there/Doc there/Other")
        #expect(try scratch.open("there/Other").tree.contents() == Self.old)
    }

    @Test func aMissingStagedItemTakesNoFileFromThePackage() throws {
        try scratch.shell("printf 'new b' > here/Doc/b && rm $(grep -l 'new b' \(stage)/new*)")
        #expect(try scratch.open("here/Doc").tree.text(at: "b") == "new b")
    }

    @Test(.needsLinux, arguments: ["--put a.db new.db", "--put added.db new.db", "--move a.db added.db"])
    func aDatabaseThatWasOpenedSinceIsNotTakenBack(edit: String) throws {
        let name = edit.contains("added") ? "added.db" : "a.db"
        let output = try scratch.shell(
            """
            mkdir D && for file in D/a.db new.db; do sqlite3 $file 'pragma journal_mode=wal; create table t(x)' >/dev/null; done
            echo 1 > D/y && sqlite3 new.db 'create table other(x)'
            strace -f -o /dev/null -e inject=renameat2:signal=KILL:when=2 docpkg edit D \(edit) \(edit.contains("move") ? "--move y z" : "--text y 2")
            sqlite3 D/\(name) 'insert into t values(7)' '.shell docpkg ls D >/dev/null' 'insert into t values(8)' && sqlite3 D/\(name) 'select * from t'
            """)
        #expect(try output == "7\n8\n" && scratch.read("D/y") == "1\n")
    }

    @Test(arguments: ["rm record", "rm record && : > record.draft"]) func withoutItsRecordTheStagesItemsAreRecovered(
        damage: String
    ) throws {
        try scratch.shell("cd \(stage) && \(damage)")
        #expect(try scratch.open("here/Doc").notices.map(\.kind) == [.recovered])
        #expect(try texts(in: "here").isSuperset(of: Array(Self.old.values) + ["new a", "new b"]))
    }

    @Test func aFaultAtAnyCallOfTheRecoveryLosesNothing() throws {
        for point in 1... {
            let crashed = try InterruptedCommitTests().scratch
            try crashed.write(["here/Doc/a": "THEIR"])
            let killer = Interceptor { _, number in number >= point ? .fail(EIO) : .proceed }
            _ = try? killer.run { try crashed.open("here/Doc") }
            try PackageStore.update(crashed.url("here/Doc"), options: crashed.options) { _ in }
            #expect(try crashed.contents(of: "here/Doc") == Self.old.merging(["a": "THEIR"]) { $1 }, "call \(point)")
            #expect(
                try crashed.contents(of: "here").contains { $0.value == "old a" && $0.key.contains(".recovered-") },
                "call \(point)")
            if killer.count < point { break }
        }
    }
}
