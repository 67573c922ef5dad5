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

    private static func editEverywhere(_ tree: inout PackageTree) throws {
        try tree.write("mine", to: "text.txt")
        try tree.write("mine", to: "assets/new")
    }

    /// Rewrites a file in place with as many bytes, and puts its mtime back.
    private func rewriteUnseen(_ name: String, with text: String) throws {
        try scratch.shell(
            "touch -r Doc/\(name) stamp && printf \(text) 1<> Doc/\(name) && touch -r stamp Doc/\(name) && rm stamp")
    }

    @Test(arguments: [
        "echo theirs > text.txt", "echo theirs > t && mv t text.txt", "rm text.txt", "echo theirs > assets/new",
        "touch -r text.txt ../t && printf HELLO > text.txt && touch -r ../t text.txt && rm ../t", "rm -r assets",
    ])
    func aSaveOverAnOutsideChangeIsAConflict(change: String) throws {
        let store = try scratch.open()
        var tree = store.tree
        _ = try tree.text(at: "text.txt")
        try Self.editEverywhere(&tree)
        try scratch.shell("cd Doc && \(change)")
        let theirs = try scratch.contents(of: "Doc")
        expectError(.conflict) { try store.save(tree) }
        #expect(try scratch.contents(of: "Doc") == theirs)
        #expect(try scratch.siblings() == ["Doc"])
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
        try Self.editEverywhere(&tree)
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
                _ = expectError(.conflict) { try store.edit(Self.editEverywhere) }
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
                try PackageStore.update(scratch.url("Doc"), options: scratch.options(policy), Self.editEverywhere)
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
            try store.edit { try isAlone ? $0.write("mine", to: "text.txt") : Self.editEverywhere(&$0) }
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
        .run { try store.edit(Self.editEverywhere) }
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
        }.run { try store.edit(Self.editEverywhere) }
        #expect(sightings.withLock { $0 } == [false, true])
    }

    @Test(.needsLinux) func aSwapRepeatsTheRemovalOfEachNameOfAFile() throws {
        try scratch.shell("ln Doc/info.json Doc/twin")
        let store = try scratch.open("Doc", .swap)
        _ = try Interceptor.once(before: \.isRename) { [scratch] in
            try scratch.shell("cd Doc && rm info.json twin && rmdir void")
        }.run { try store.edit(Self.editEverywhere) }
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
                try Self.editEverywhere(&tree)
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
                try rewriteUnseen("text.txt", with: "HELLO")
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
        try filesBefore == 0 ? rewriteUnseen("assets/a.bin", with: "bbbb") : scratch.write(["twin": "theirs"])
        try store.edit(Self.editEverywhere)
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

    // MARK: Lazy reads

    @Test(arguments: ["unseen", "listed", "measured", "read", "saved"])
    func aLazyReadRefusesAVersionThatKeptTheOldMtime(state: String) throws {
        let store = try scratch.open()
        if state == "listed" { _ = try store.tree.walk() }
        if state == "measured" { _ = try store.tree.content(at: "assets/a.bin").size() }
        if state == "read" { _ = try store.tree.data(at: "assets/a.bin") }
        if state == "saved" { try store.edit(Self.editEverywhere) }
        try rewriteUnseen("assets/a.bin", with: "bbbb")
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
        try rewriteUnseen("text.txt", with: "HELLO")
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
        try PackageStore.update(scratch.url("Doc"), options: scratch.options(.swap), Self.editEverywhere)
        try scratch.shell("setfattr -n user.tag -v red Doc/big")
        #expect(try [saved.read(), saved.read()].compactMap { $0?.count }.reduce(0, +) == 299_990)

        let written = try scratch.open().tree.content(at: "big").reader()
        _ = try written.read(upToCount: 10)
        try rewriteUnseen("big", with: "yyyyyyyyyyyyyyyyyyyy")
        expectError(.changedOnDisk) { try written.read(upToCount: 10) as Any }
    }

    @Test func aRefreshAdoptsChangesAndRefusesATreeThatWouldUndoThem() throws {
        let store = try scratch.open()
        try store.refresh()
        var stale = store.tree
        try PackageStore.update(scratch.url("Doc"), Self.editEverywhere)
        try scratch.shell("rm -r Doc/.git")
        #expect(try store.refresh().map(\.description) == ["removed .git", "added assets/new", "modified text.txt"])
        #expect(try store.tree.contents() == scratch.contents(of: "Doc"))
        try stale.write("x", to: "x")
        expectError(.conflict) { try store.save(stale) }
        try store.edit { try $0.remove("assets/new") }
        #expect(try store.refresh() == [])
    }

    // MARK: Locks

    @Test func aLockThatIsNotHadInTimeChangesNothing() throws {
        _ = try PackageStore.read(scratch.url("Doc")) { _ in
            expectError(.lockTimedOut) {
                try PackageStore.update(scratch.url("Doc"), options: .init(lockTimeout: .zero), Self.editEverywhere)
            }
        }
        #expect(try scratch.read("Doc/text.txt") == "hello")
    }

    @Test func aLongReadLetsSaversPassAndKeepsItsVersion() throws {
        let before = try scratch.contents(of: "Doc")
        var options = scratch.options
        options.pinDelay = .zero
        let read = try PackageStore.read(scratch.url("Doc"), options: options) { tree in
            try scratch.shell("docpkg edit Doc --remove assets --text text.txt new --remove alias --wait 60")
            return try tree.contents()
        }
        #expect(read == before)
        #expect(try scratch.names(in: "state/keep") == [])
    }

    @Test func readersBesideAWriterSeeOneVersion() async throws {
        let url = try await PackageStore.create(at: scratch.url("Pair"), tree: PackageTree(["a": "0", "sub/b": "0"]))
            .url
        let options = PackageStore.Options(lockTimeout: .seconds(120))
        try await withThrowingTaskGroup(of: Void.self) { group in
            for worker in 0..<4 {
                group.addTask {
                    for _ in 0..<15 {
                        if worker < 2 {
                            try await PackageStore.update(url, options: options) { tree in
                                for path in ["a", "sub/b"] as [PackagePath] { try tree.append("+", to: path) }
                            }
                        } else {
                            let pair = try await PackageStore.read(url, options: options) {
                                try ($0.text(at: "a"), $0.text(at: "sub/b"))
                            }
                            #expect(pair.0 == pair.1)
                        }
                    }
                }
            }
            try await group.waitForAll()
        }
        #expect(try scratch.read("Pair/a").count == 31)
    }
}
