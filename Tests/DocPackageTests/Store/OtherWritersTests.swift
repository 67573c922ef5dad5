import Foundation
import Synchronization
import Testing

@testable import DocPackage

@Suite struct OtherWritersTests {
    let scratch: Scratch

    init() throws {
        scratch = try Scratch()
        try scratch.sample()
    }

    @Test(arguments: [
        "echo theirs > text.txt", "echo theirs > t && mv t text.txt", "rm text.txt", "echo theirs > assets/new",
        "touch -r text.txt ../t && printf HELLO > text.txt && touch -r ../t text.txt && rm ../t", "rm -r assets",
    ])
    func aSaveOverAnOutsideChangeIsAConflict(change: String) throws {
        let store = try scratch.open()
        var tree = store.tree
        _ = try tree.text(at: "text.txt")
        try editEverywhere(&tree)
        try scratch.shell("cd Doc && \(change)")
        let theirs = try scratch.contents(of: "Doc")
        expectError(.conflict) { try store.save(tree) }
        #expect(try scratch.contents(of: "Doc") == theirs)
        #expect(try scratch.siblings() == ["Doc"])
    }

    @Test(arguments: [CommitPolicy.swap, .inPlace], [PackagePath.root, "assets"])
    func soIsOneOverAFoldersNewPermissions(policy: CommitPolicy, folder: PackagePath) throws {
        let store = try scratch.open("Doc", policy)
        func save(_ permissions: UInt16) throws {
            try store.edit { tree in
                try tree.setPermissions(permissions, at: folder)
                try tree.write("\(permissions)", to: "assets/note")
            }
        }
        // The store's own changes are no conflict, and neither is the one that it is about to make.
        for permissions in [0o750, 0o751] as [UInt16] { try save(permissions) }
        try scratch.shell("chmod 770 Doc/\(folder)")
        try save(0o770)
        try scratch.shell("chmod 700 Doc/\(folder)")
        expectError(.conflict) { try save(0o775) }
        #expect(try scratch.shell("stat -c %a Doc/\(folder)") == "700\n")
        try store.refresh()
        try save(0o775)
        #expect(try scratch.shell("stat -c %a Doc/\(folder)") == "775\n")
    }

    @Test func removingAFolderThatGainedAFileIsAConflict() throws {
        let store = try scratch.open()
        try scratch.write(["Doc/assets/deep/theirs": "x"])
        expectError(.conflict) { try store.edit { try $0.remove("assets") } }
        #expect(try scratch.read("Doc/assets/deep/theirs") == "x")
    }

    @Test(arguments: ["._new", "._old"], [false, true]) func aUsersFileWithAnAppleDoublesNameIsNoClutter(
        name: String, isLate: Bool
    ) throws {
        try scratch.write(["Doc/assets/._old": "mine"])
        let store = try scratch.open()
        let write = { @Sendable [scratch] in try scratch.write(["Doc/assets/\(name)": "theirs"]) }
        let remove = { try store.edit { try $0.remove("assets") } }
        try scratch.write(["Doc/assets/._a.bin": "\0\u{5}\u{16}\u{7} attributes"])
        if isLate {
            _ = try Interceptor.once(before: \.isRename, write).run(remove)
            #expect(try scratch.contents(of: "Doc.recovered-1") == ["assets": "/", "assets/\(name)": "theirs"])
        } else {
            try write()
            expectError(.conflict, remove)
        }
    }

    @Test func aTouchOrAChangeElsewhereIsNoConflict() throws {
        let store = try scratch.open()
        var tree = store.tree
        _ = try tree.text(at: "text.txt")
        try editEverywhere(&tree)
        try scratch.shell(
            "cd Doc && touch text.txt && chmod 600 text.txt && printf theirs | tee info.json assets/deep/x")
        try store.save(tree)
        #expect(
            try ["text.txt", "info.json", "assets/deep/x"].map { try scratch.read("Doc/\($0)") } == [
                "mine", "theirs", "theirs",
            ])
        #expect(try scratch.status("Doc/text.txt").st_mode & 0o777 == 0o600)
        expectError(.changedOnDisk) { try store.tree.text(at: "info.json") }
    }

    @Test func aChangeWhileTheSaveIsStagingIsAConflict() throws {
        let store = try scratch.open()
        Interceptor.once(before: { $0.kind == .sync }) { [scratch] in try scratch.write(["Doc/text.txt": "theirs"]) }
            .run {
                _ = expectError(.conflict) { try store.edit(editEverywhere) }
            }
        #expect(try scratch.read("Doc/text.txt") == "theirs")
        #expect(try store.tree.text(at: "assets/deep/b.txt") == "b")
    }

    /// The outside program acts before each call of a save in turn, through paths or from its working folder.
    @Test(
        .needsLinux,
        arguments: [
            (FileSystemKind.full, CommitPolicy.automatic), (.full, .swap), (.full, .inPlace),
            (.withoutExchange, .automatic), (.withoutLinks, .automatic),
        ], [false, true])
    func whatAnotherProgramDoesDuringASaveIsNeverUndone(setting: (FileSystemKind, CommitPolicy), staysInFolder: Bool)
        throws
    {
        let (system, policy) = setting
        for point in 1... {
            let scratch = try Scratch(inMemory: true)
            try scratch.write(
                [
                    "text.txt": "old", "assets/replaced": "old", "assets/appended": "old", "assets/removed": "old",
                    "assets/gone/x": "old",
                ], in: "Doc")
            let removed = Mutex<[String]>([])
            let held = try SystemPath(scratch.url("Doc/assets")).openFolder()
            let written = Mutex<[String]>([])
            let interceptor = Interceptor { call, number in
                guard number == point else { return system.verdict(on: call) }
                let folder = staysInFolder ? "/proc/self/fd/\(held.raw)" : "\(scratch.path)/Doc/assets"
                let write = { (name: String, text: String, flags: Int32) in
                    let file = open("\(folder)/\(name)", O_WRONLY | flags, 0o644)
                    defer { close(file) }
                    return file >= 0 && Foundation.write(file, text, text.utf8.count) > 0
                }
                // Once a swap has begun to delete the old folder, a removal there cannot be told from its own.
                if !staysInFolder || (try? scratch.read("Doc/text.txt")) == "old" {
                    for name in ["removed", "gone/x", "gone"] where remove("\(folder)/\(name)") == 0 {
                        removed.withLock { $0.append("assets/\(name)") }
                    }
                }
                written.withLock {
                    if write("added", "<added>", O_CREAT) { $0.append("<added>") }
                    if write("appended", "<appended>", O_APPEND) { $0.append("<appended>") }
                    if write("tmp", "<replaced>", O_CREAT), rename("\(folder)/tmp", "\(folder)/replaced") == 0 {
                        $0.append("<replaced>")
                    }
                    if mkdir("\(folder)/sub", 0o755) == 0, write("sub/x", "<deep>", O_CREAT) { $0.append("<deep>") }
                }
                return system.verdict(on: call)
            }
            _ = try interceptor.run {
                try PackageStore.update(scratch.url("Doc"), options: scratch.options(policy), editEverywhere)
            }
            guard interceptor.count >= point else { break }
            let found = try scratch.contents(of: "Doc")
            for text in written.withLock({ $0 }) {
                #expect(found.values.contains { $0.contains(text) }, "\(text) at call \(point)")
            }
            #expect(removed.withLock { $0 }.filter { found[$0] != nil } == [], "call \(point)")
            #expect(found["text.txt"] == "mine" && found["assets/new"] == "mine")
            #expect(try scratch.siblings() == ["Doc"], "call \(point)")
        }
    }

    @Test(arguments: [false, true], [CommitPolicy.swap, .inPlace]) func aWriteJustBeforeTheRenameGoesToARecoveryFolder(
        isAlone: Bool, policy: CommitPolicy
    ) throws {
        let store = try scratch.open("Doc", policy)
        let result = try Interceptor.once(before: \.isRename) { [scratch] in
            try scratch.write(["Doc/text.txt": "theirs"])
        }.run {
            try store.edit { try isAlone ? $0.write("mine", to: "text.txt") : editEverywhere(&$0) }
        }
        #expect(try scratch.read("Doc/text.txt") == "mine")
        #expect(try scratch.contents(of: "Doc.recovered-1") == ["text.txt": "theirs"])
        #expect(result.notices.map(\.kind) == [.recovered])
        #expect(result.notices.map(\.path) == [scratch.url("Doc.recovered-1").path])
    }

    @Test(arguments: [CommitPolicy.swap, .inPlace]) func whatAnotherProgramRemovesDuringASaveStaysRemoved(
        policy: CommitPolicy
    ) throws {
        let store = try scratch.open("Doc", policy)
        _ = try Interceptor.once(before: \.isRename) { [scratch] in
            try scratch.shell("cd Doc && rm -r .git && mv info.json i")
        }
        .run { try store.edit(editEverywhere) }
        #expect(try scratch.names(in: "Doc") == ["alias", "assets", "i", "text.txt", "void"])
    }

    @Test(.needsLinux) func aNewFileDoesNotWaitWhileASwapLooksOutForACleaner() throws {
        let store = try scratch.open("Doc", .swap)
        let sightings = Mutex<[Bool]>([])
        _ = try Interceptor { [scratch] call, _ in
            if call.kind == .exchange {
                #expect(throws: Never.self) { try scratch.shell("rm Doc/info.json && : > Doc/i") }
            }
            if call.kind == .status, call.name == "record" {
                sightings.withLock { $0.append((try? scratch.read("Doc/i")) != nil) }
            }
            return .proceed
        }.run { try store.edit(editEverywhere) }
        #expect(sightings.withLock { $0 } == [false, true])
    }

    @Test(.needsLinux) func aSwapRepeatsTheRemovalOfEachNameOfAFile() throws {
        try scratch.shell("ln Doc/info.json Doc/twin")
        let store = try scratch.open("Doc", .swap)
        _ = try Interceptor.once(before: \.isRename) { [scratch] in
            try scratch.shell("cd Doc && rm info.json twin && rmdir void")
        }.run { try store.edit(editEverywhere) }
        #expect(
            try scratch.names(in: "Doc") == [".git", "alias", "assets", "text.txt"] && scratch.siblings() == ["Doc"])
    }

    @Test(arguments: [false, true], ["Doc", "Doc/assets"]) func aFolderThatIsReplacedDuringASaveIsAConflict(
        isAlone: Bool, folder: String
    ) throws {
        let store = try scratch.open()
        Interceptor.once(
            before: { $0.kind == .sync }, { [scratch] in try scratch.shell("mv \(folder) Old && mkdir -p Doc/assets") }
        ).run {
            _ = expectError(.conflict) {
                try store.edit { for name in isAlone ? ["x"] : ["x", "y"] { try $0.write("1", to: "assets/\(name)") } }
            }
        }
        #expect(try scratch.shell("find . -name x -o -name '.docpkg-*'") == "")
    }

    @Test(.needsLinux, arguments: [CommitPolicy.swap, .inPlace], [false, true])
    func attributesThatChangeDuringASaveStayChanged(
        policy: CommitPolicy, atTheLastMoment: Bool
    ) throws {
        let store = try scratch.open("Doc", policy)
        let change = "cd Doc && chmod 700 . assets text.txt && setfattr -n user.tag -v red . text.txt"
        _ = try Interceptor.once(
            before: { atTheLastMoment ? $0.isRename : $0.kind == .sync }, { [scratch] in try scratch.shell(change) }
        ).run {
            try store.edit { tree in
                _ = try tree.text(at: "text.txt")
                try editEverywhere(&tree)
            }
        }
        #expect(
            try scratch.shell("cd Doc && stat -c %a . assets text.txt && getfattr --only-values -n user.tag . text.txt")
                == "700\n700\n700\nredred")
    }

    @Test(arguments: [false, true]) func theBytesOfARetiredFileDecideWhereTheyAreKnown(isOnlyTouched: Bool) throws {
        let store = try scratch.open()
        let outside = Interceptor.once(before: \.isRename) {
            if isOnlyTouched {
                try scratch.shell("touch Doc/text.txt")
            } else {
                try scratch.rewriteUnseen("text.txt", with: "HELLO")
            }
        }
        _ = try outside.run { try store.edit { try $0.append("!", to: "text.txt") } }
        #expect((try? scratch.read("Doc.recovered-1/text.txt")) == (isOnlyTouched ? nil : "HELLO"))
    }

    @Test func twoNamesOfOneFileDoNotMakeASaveLookForeign() throws {
        try scratch.shell("cd Doc && ln text.txt twin && ln text.txt assets/deep/triplet")
        let store = try scratch.open()
        try store.edit { try $0.write("new", to: "text.txt") }
        #expect(try store.tree.text(at: "twin") == "hello")
        try PackageStore.update(scratch.url("Doc")) {
            try $0.remove("twin")
            try $0.write("1", to: "n")
        }
        #expect(try scratch.read("Doc/assets/deep/triplet") == "hello")
    }

    @Test(arguments: [0, 600]) func aSwapHidesNoWriteToAFileWithTwoNames(filesBefore: Int) throws {
        try scratch.shell("ln Doc/assets/a.bin twin && cd Doc && for n in $(seq \(filesBefore)); do : > $n; done")
        let store = try scratch.open("Doc", .swap)
        // An open does not look at a file behind so many others.
        try filesBefore == 0 ? scratch.rewriteUnseen("assets/a.bin", with: "bbbb") : scratch.write(["twin": "theirs"])
        try store.edit(editEverywhere)
        expectError(.changedOnDisk) { try store.tree.data(at: "assets/a.bin") }
        expectError(.conflict) { try store.edit { try $0.write("mine", to: "assets/a.bin") } }
    }

    @Test func anEditFromBeforeARefreshMustBeMergedOrMadeAgain() throws {
        let store = try scratch.open()
        let base = try PackageTree(["text.txt": "hello"])
        var mine = store.tree
        try mine.write("mine", to: "text.txt")
        try scratch.write(["Doc/text.txt": "theirs"])
        try store.refresh()
        expectError(.conflict) { try store.save(mine) }
        try store.save(mine.merging(store.tree, base: base, preferring: .ours).tree)
        #expect(try scratch.read("Doc/text.txt") == "mine")
    }
}
