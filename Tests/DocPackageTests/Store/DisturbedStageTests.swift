import Foundation
import Synchronization
import Testing

@testable import DocPackage

/// A save whose own work another program gets in the way of: it cleans the stage away, or moves what is being linked.
@Suite struct DisturbedStageTests {
    enum Cleaner: CaseIterable {
        case wholeStage, slots, filesInSlots

        func run(in scratch: Scratch) throws {
            for stage in try scratch.siblings() where stage.hasPrefix(".docpkg-") {
                let slots = try scratch.names(in: stage).filter { $0.hasPrefix("new") }.map { "\(stage)/\($0)" }
                let inner = slots.flatMap { slot in ((try? scratch.names(in: slot)) ?? []).map { "\(slot)/\($0)" } }
                // Only the clock tells this from a removal that was made in the package just before a swap.
                if self == .filesInSlots { Timestamp.now.waitUntilPassed() }
                for name in self == .wholeStage ? [stage] : self == .slots ? slots : inner {
                    try FileManager.default.removeItem(at: scratch.url(name))
                }
            }
        }
    }

    private static let old = ["a": "old", "kept": "kept", "sub": "/", "sub/kept": "kept"]

    private static func edit(_ tree: inout PackageTree) throws {
        for path in ["a", "added/b"] as [PackagePath] { try tree.write("new", to: path) }
    }

    /// The cleaner acts before each call in turn, but for those from the last check to the last rename.
    @Test(
        .needsLinux, arguments: Cleaner.allCases, [("Doc", CommitPolicy.swap), ("Doc", .inPlace), ("Doc.zip", .swap)])
    func aCleanerTakesNothingFromThePackage(cleaner: Cleaner, setting: (name: String, policy: CommitPolicy)) throws {
        func save(_ interceptor: (Scratch) -> Interceptor) throws -> (Scratch, isSaved: Bool) {
            let scratch = try Scratch(inMemory: true)
            let (url, options) = (scratch.url(setting.name), scratch.options(setting.policy))
            try PackageStore.create(at: url, tree: PackageTree(Self.old.filter { $1 != "/" }), options: options)
            let result = try? interceptor(scratch).run { try PackageStore.update(url, options: options, Self.edit) }
            return (scratch, result != nil)
        }
        let calls = Mutex<[SystemCall]>([])
        let (clean, _) = try save { _ in
            Interceptor { call, _ in
                calls.withLock { $0.append(call) }
                return .proceed
            }
        }
        let (new, made) = (try clean.open(setting.name).tree.contents(), calls.withLock { $0 })
        let synced = try #require(made.firstIndex { $0.kind == .rename && $0.name == "record.draft" })
        let renamed = try #require(made.lastIndex { $0.isRename && $0.name.map(Slot.isNew) == true })
        var refusals = 0
        for point in made.indices where point <= synced || point > renamed {
            let (scratch, isSaved) = try save { scratch in
                Interceptor { _, number in
                    if number == point + 1 { #expect(throws: Never.self) { try cleaner.run(in: scratch) } }
                    return .proceed
                }
            }
            refusals += isSaved ? 0 : 1
            #expect(try scratch.open(setting.name).tree.contents() == (isSaved ? new : Self.old), "call \(point + 1)")
        }
        #expect(refusals > 0 || (setting.name == "Doc.zip" && cleaner == .filesInSlots))
    }

    /// Saves with `command` run just before the first call that `matches`.
    private func save(
        _ policy: CommitPolicy, on system: FileSystemKind = .full, in scratch: Scratch,
        before matches: @escaping @Sendable (SystemCall) -> Bool, _ command: String
    ) throws -> SaveResult {
        try Interceptor.once(before: matches, on: system) { try scratch.shell(command) }.run {
            try PackageStore.update(scratch.url("Doc"), options: scratch.options(policy), Self.edit)
        }
    }

    private func sample() throws -> Scratch {
        let scratch = try Scratch()
        try scratch.write(Self.old.filter { $1 != "/" }, in: "Doc")
        return scratch
    }

    @Test(.needsLinux, arguments: ["new/*", "new/kept record", "new/a"])
    func aCleanerJustBeforeASwapLeavesTheOldVersionToBeHad(items: String) throws {
        let scratch = try sample()
        let result = try save(.swap, in: scratch, before: \.isRename, "cd .docpkg-* && rm -r \(items)")
        #expect(result.notices.map(\.kind) == [.recovered])
        #expect(try scratch.contents(of: "Doc.recovered-1/Doc") == Self.old)
    }

    @Test(.needsLinux) func soDoesOneThatASwapCarriesIntoThePackage() throws {
        let scratch = try sample()
        try scratch.write(["Doc/other": "kept"])
        let left = Mutex(["kept", "other", "a"])
        _ = try Interceptor { call, _ in
            let isLook = call.kind == .list && call.path.hasSuffix("/Doc") && (try? scratch.read("Doc/a")) == "new"
            if isLook, let next = left.withLock({ $0.isEmpty ? nil : $0.removeFirst() }) {
                unlink(scratch.url("Doc/\(next)").path)
            }
            return .proceed
        }.run { try PackageStore.update(scratch.url("Doc"), options: scratch.options(.swap), Self.edit) }
        #expect(try scratch.contents(of: "Doc.recovered-1/Doc") == Self.old.merging(["other": "kept"]) { $1 })
    }

    @Test(.needsLinux) func soDoesOneThatTakesOnlyAnUnchangedFileThen() throws {
        let scratch = try sample()
        // Only the clock tells this from a removal that is made in the package just after the swap.
        let result = try save(.swap, in: scratch, before: \.isRename, "rm .docpkg-*/new/kept && sleep 0.02")
        #expect(result.notices.map(\.kind) == [.recovered])
        #expect(try scratch.contents(of: "Doc.recovered-1/Doc") == Self.old)
    }

    /// It lists the stage at the last moment. After the swap it deletes one file at every fifth look at the package.
    @Test(.needsLinux) func andOneThatIsSlowWhichGetsNoFileThatAnotherProgramHasJustMade() throws {
        let scratch = try sample()
        try scratch.shell("touch -d yesterday Doc/kept Doc/sub/kept")
        let looks = Atomic(0)
        _ = try Interceptor { call, _ in
            if call.kind == .exchange {
                #expect(throws: Never.self) { try scratch.shell("ls .docpkg-* && printf theirs > Doc/late") }
            }
            guard call.kind == .list, call.path.hasSuffix("/Doc"), (try? scratch.read("Doc/a")) == "new" else {
                return .proceed
            }
            let number = looks.add(1, ordering: .relaxed).oldValue
            if let name = [0: "kept", 5: "late", 10: "sub/kept"][number] { unlink(scratch.url("Doc/\(name)").path) }
            return .proceed
        }.run { try PackageStore.update(scratch.url("Doc"), options: scratch.options(.swap), Self.edit) }
        #expect(try scratch.contents(of: "Doc.recovered-1/Doc") == Self.old.merging(["late": "theirs"]) { $1 })
    }

    @Test(.needsLinux, arguments: ["rm Doc/kept", "mv Doc/sub away", "ls .docpkg-* && rm Doc/kept"])
    func aRemovalFromThePackageJustAfterASwapIsNoCleaners(command: String) throws {
        let scratch = try sample()
        try scratch.shell("touch -d yesterday Doc/kept Doc/sub/kept")
        let isAfterSwap = { @Sendable (_: SystemCall) in (try? scratch.read("Doc/a")) == "new" }
        let result = try save(.swap, in: scratch, before: isAfterSwap, command)
        #expect(try result.notices == [] && scratch.contents(of: "Doc").values.count(where: { $0 == "kept" }) == 1)
    }

    @Test(
        .needsLinux,
        arguments: [
            "printf again > t && mv t Doc/temporary && sleep 0.02", "ls .docpkg-*",
        ]) func norAreShortLivedFilesThatGoThen(beforeSwap: String) throws
    {
        let scratch = try sample()
        try scratch.write(["temporary": "1", "other": "2"], in: "Doc")
        let looks = Atomic(0)
        let result = try Interceptor { call, _ in
            if call.kind == .exchange, call.name == "new" {
                #expect(throws: Never.self) { try scratch.shell("printf theirs > Doc/late && \(beforeSwap)") }
            }
            if call.kind == .list, call.path.hasSuffix("/Doc"), (try? scratch.read("Doc/a")) == "new",
                let name = [0: "temporary", 1: "other"][looks.add(1, ordering: .relaxed).oldValue]
            {
                unlink(scratch.url("Doc/\(name)").path)
            }
            return .proceed
        }.run { try PackageStore.update(scratch.url("Doc"), options: scratch.options(.swap), Self.edit) }
        #expect(try result.notices == [] && scratch.read("Doc/late") == "theirs")
    }

    /// As `rm -r` does, it deletes through a descriptor, which follows the staged folder wherever that goes.
    @Test(.needsLinux, arguments: [CommitPolicy.automatic, .swap], [SystemCall.Kind.link, .sync])
    func oneThatStallsInTheStagedFolderIsNotCarriedIntoThePackage(policy: CommitPolicy, moment: SystemCall.Kind) throws
    {
        let scratch = try sample()
        let entered = Mutex<Descriptor?>(nil)
        let result = try Interceptor.once(before: { $0.kind == moment }) {
            let stage = try #require(try scratch.siblings().first { $0.hasPrefix(".docpkg-") })
            try #require(scratch.names(in: stage).contains("new"))
            let folder = try SystemPath(scratch.url("\(stage)/new")).openFolder()
            entered.withLock { $0 = folder }
        }.run { try PackageStore.update(scratch.url("Doc"), options: scratch.options(policy), Self.edit) }
        let folder = try #require(entered.withLock { $0 })
        for name: FileName in ["a", "kept", "sub", "added"] { try folder.deleteTree(name) }
        #expect(result.commit == .swap && result.notices == [])
        #expect(
            try scratch.contents(of: "Doc") == Self.old.merging(["a": "new", "added": "/", "added/b": "new"]) { $1 })
        #expect(try scratch.siblings() == ["Doc"])
    }

    @Test(.needsLinux) func aProgramThatListsEveryStageDoesNotKeepASwapFromItsEnd() throws {
        let scratch = try sample()
        let store = try scratch.open()
        let stages = Mutex<Set<String>>([])
        let before = store.tree
        let result = try Interceptor { call, _ in
            guard call.kind == .create, call.name == "record.draft" else { return .proceed }
            #expect(throws: Never.self) {
                for stage in try scratch.siblings() where try scratch.names(in: stage).contains("new") {
                    stages.withLock { _ = $0.insert(stage) }
                }
            }
            return .proceed
        }.run { try store.edit(Self.edit) }
        #expect(result.commit == .swap && stages.withLock { $0.count } == 2)
        #expect(try before.contents() == Self.old && store.tree.contents() == scratch.contents(of: "Doc"))
    }

    @Test func aStageThatIsGoneIsNamedAsTheCause() throws {
        let scratch = try sample()
        let error = expectError(.io) {
            try save(.inPlace, in: scratch, before: { $0.kind == .create }, "rm -r .docpkg-*")
        }
        #expect(error?.reason.contains("temporary files") == true)
    }

    @Test func aSaveThatCannotBeTakenBackForACleanerSaysSo() throws {
        let scratch = try sample()
        let error = expectError(.io) {
            try save(.inPlace, in: scratch, before: { $0.isRename && $0.name == "new-1" }, "rm -r .docpkg-*/*")
        }
        #expect(error?.reason.contains("half way") == true)
    }

    @Test func anItemThatWasRenamedAsideComesBackWhereItsSuccessorIsGone() throws {
        let scratch = try sample()
        let isAside = { @Sendable (call: SystemCall) in call.isRename && call.destination?.name == "old" }
        #expect(throws: PackageError.self) {
            try save(.inPlace, on: .withoutExchange, in: scratch, before: isAside, "rm .docpkg-*/new")
        }
        #expect(try scratch.contents(of: "Doc") == Self.old)
    }

    @Test(.needsLinux) func aReplacedFileDoesNotHideALinkThatACleanerHasDeleted() throws {
        let scratch = try sample()
        try scratch.write(["Doc/other": "old"])
        let interceptor = Interceptor { call, _ in
            let isStart = call.kind == .makeFolder && call.name == "new"
            if isStart || (call.kind == .create && call.name == "record.draft") {
                #expect(throws: Never.self) {
                    try scratch.shell(isStart ? "echo new > t && mv t Doc/other" : "rm .docpkg-*/new/kept")
                }
            }
            return .proceed
        }
        expectError(.io) {
            try interceptor.run {
                try PackageStore.update(scratch.url("Doc"), options: scratch.options(.swap), Self.edit)
            }
        }
        #expect(try scratch.read("Doc/kept") == "kept")
    }

    @Test(arguments: [
        ("kept", "mv Doc/kept away", "mv away Doc/kept"), ("sub/kept", "mv Doc/sub away", "mv away Doc/sub"),
        ("kept", "mv Doc/kept away && echo interim > Doc/kept", "mv away Doc/kept"),
    ])
    func aFileThatIsAwayWhileASwapLinksIsNotLost(path: String, leave: String, comeBack: String) throws {
        let scratch = try Scratch()
        try scratch.write(["a": "old", path: "only copy"], in: "Doc")
        _ = try Interceptor { call, _ in
            let isStart = call.kind == .makeFolder && call.name == "new"
            if isStart || call.kind == .exchange {
                #expect(throws: Never.self) { try scratch.shell(isStart ? leave : comeBack) }
            }
            return .proceed
        }.run { try PackageStore.update(scratch.url("Doc"), options: scratch.options(.swap), Self.edit) }
        #expect(try scratch.read("\(leave.contains("interim") ? "Doc.recovered-1" : "Doc")/\(path)") == "only copy")
    }
}
