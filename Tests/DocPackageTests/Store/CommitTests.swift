import Foundation
import Synchronization
import Testing

@testable import DocPackage

@Suite struct CommitTests {
    let scratch: Scratch

    init() throws {
        scratch = try Scratch()
        try scratch.write(SaveKind.files, in: "Doc")
    }

    private struct Call {
        let kind: SystemCall.Kind
        let path: String
        /// The inodes of the call's descriptor and of its destination folder.
        let item: ino_t
        let destination: ino_t?
    }

    private func record(_ body: () throws -> Void) throws -> [Call] {
        let calls = Mutex<[Call]>([])
        try Interceptor { call, _ in
            let inode = { (descriptor: Int32) in
                var status = stat()
                fstat(descriptor, &status)
                return status.st_ino
            }
            let seen = Call(
                kind: call.kind, path: call.path, item: inode(call.descriptor),
                destination: call.destination.map { inode($0.folder) })
            if call.changesTheDisk { calls.withLock { $0.append(seen) } }
            return .proceed
        }.run(body)
        return calls.withLock { $0 }
    }

    private func update(_ edit: (inout PackageTree) throws -> Void) throws {
        try PackageStore.update(scratch.url("Doc"), options: scratch.options, edit)
    }

    /// Saves, and is killed at the first call that `matches`, or at the one after it.
    private func kill(
        at matches: @escaping @Sendable (SystemCall) -> Bool, after: Bool, on system: FileSystemKind = .full
    ) {
        let isDead = Atomic(false)
        try? Interceptor { call, _ in
            if isDead.load(ordering: .relaxed) { return .fail(EIO) }
            isDead.store(matches(call), ordering: .relaxed)
            return matches(call) && !after ? .fail(EIO) : system.verdict(on: call)
        }.run { try update(SaveKind.everywhere.apply) }
    }

    private func stage() throws -> String { try #require(scratch.names().first { $0.hasPrefix(".docpkg-") }) }

    @Test(arguments: SaveKind.allCases.map(Optional.some) + [nil], [CommitPolicy.automatic, .inPlace])
    func dataIsSyncedBeforeTheRenamesAndTheirFoldersAfterThem(kind: SaveKind?, policy: CommitPolicy) throws {
        let calls = try record {
            guard let kind else {
                try PackageStore.create(at: scratch.url("New"), tree: PackageTree(SaveKind.files))
                return
            }
            try PackageStore.update(scratch.url("Doc"), options: scratch.options(policy), kind.apply)
        }
        let first = try #require(calls.firstIndex { $0.kind == .exchange || $0.kind == .renameExclusive })
        let renames = calls[first...].prefix { $0.kind != .sync }
        for (index, call) in calls[..<first].enumerated() where call.kind != .sync && call.path.contains("/.docpkg-") {
            // A stage need not last until it is armed, and nor need the last name of its record.
            guard !(call.kind == .makeFolder && index == 0),
                !(call.kind == .rename && call.path.hasSuffix("/record.draft"))
            else { continue }
            let changed = call.destination ?? call.item
            #expect(calls[index..<first].contains { $0.kind == .sync && $0.item == changed }, "\(call)")
        }
        for call in calls[..<first] where call.kind == .link {
            #expect(calls[..<first].contains { $0.kind == .sync && $0.item == call.destination }, "\(call)")
        }
        let synced = calls[renames.endIndex...].prefix { $0.kind == .sync }.map(\.item)
        #expect(Set(renames.flatMap { [$0.item, $0.destination ?? $0.item] }).isSubset(of: synced))
        #expect(!calls[..<renames.endIndex].contains { $0.kind == .unlink || $0.kind == .removeFolder })
    }

    @Test(arguments: SaveKind.several) func nothingButRenamesLiesBetweenTheRenames(kind: SaveKind) throws {
        let calls = Mutex<[SystemCall]>([])
        try Interceptor { call, _ in
            calls.withLock { $0.append(call) }
            return .proceed
        }.run { _ = try PackageStore.update(scratch.url("Doc"), options: scratch.options(.inPlace), kind.apply) }
        let fromFirst = calls.withLock { $0 }.drop { !$0.isRename }.prefix { $0.kind != .sync }
        let between = fromFirst.reversed().drop { !$0.isRename }
        #expect(!between.isEmpty && between.allSatisfy(\.isRename), "\(between.map(\.kind))")
    }

    @Test func manyStagedFilesShareOneSync() throws {
        let kinds = try record { try update { for index in 0..<100 { try $0.write("x", to: "many/\(index)") } } }.map(
            \.kind)
        let commit = try #require(kinds.firstIndex(of: .renameExclusive))
        #expect(kinds[..<commit].filter { $0 == .sync || $0 == .syncFileSystem } == [.syncFileSystem])
        #expect(kinds[commit - 1] == .syncFileSystem)
    }

    @Test(arguments: [false, true]) func aFailedSyncFailsTheSaveOrIsReported(afterCommit: Bool) throws {
        let isCommitted = Atomic(false)
        Interceptor { call, _ in
            if call.isRename { isCommitted.store(true, ordering: .relaxed) }
            return call.kind == .sync && isCommitted.load(ordering: .relaxed) == afterCommit ? .fail(EIO) : .proceed
        }.run { _ = expectError(afterCommit ? .unconfirmed : .io) { try update(SaveKind.everywhere.apply) } }
        #expect(try scratch.read("Doc/text") == (afterCommit ? "new" : "old"))
        if afterCommit { #expect(try scratch.read("\(stage())/new/text") == "old") }
    }

    @Test(arguments: [CommitPolicy.swap, .inPlace]) func cancellingAtAnyCallLeavesNoStage(policy: CommitPolicy) throws {
        let before = try scratch.contents(of: "Doc")
        for point in 1... {
            let progress = PackageProgress()
            let result = Result {
                try Interceptor { _, number in
                    if number == point { progress.cancel() }
                    return .proceed
                }.run {
                    try PackageStore.update(
                        scratch.url("Doc"), options: scratch.options(policy), progress: progress,
                        SaveKind.everywhere.apply)
                }
            }
            #expect(try scratch.siblings() == ["Doc"])
            guard case .failure(let error) = result else { return #expect(point > 50) }
            #expect(PackageError.Code.cancelled ~= error)
            #expect(try scratch.contents(of: "Doc") == before)
        }
    }

    @Test func cancellingATaskCancelsItsSave() async throws {
        let store = try scratch.open()
        let task = Task {
            withUnsafeCurrentTask { $0?.cancel() }
            return try await store.save(PackageTree(["only": "this"]))
        }
        #expect(await #expect(throws: PackageError.self) { try await task.value }?.code == .cancelled)
        #expect(try scratch.read("Doc/text") == "old")
    }

    // MARK: Abandoned stages

    @Test func onlyAbandonedStagesOfThisLibraryAreTidied() throws {
        try scratch.write([".docpkg-000000000000/new/mine": "x", ".docpkg-notes/new": "x"])
        let held = try Stage(in: SystemPath(scratch.url("")))
        _ = try held.folder.createFile("new", permissions: 0o600)
        let before = try scratch.names()
        kill(at: \.isRename, after: false)
        #expect(try scratch.names().count == before.count + 1)
        try update { _ in }
        #expect(try scratch.names() == before)
        #expect(try scratch.names(in: held.path.name.description) == ["new"])
    }

    @Test func straysInTheStageOfAKilledSaveAreCarriedOrRecovered() throws {
        kill(at: \.isRename, after: true)
        try scratch.write(
            ["new/assets/stray": "1", "new/text": "edited", "new/assets/deep/stray": "2", "note": "3"], in: stage())
        let result = try PackageStore.update(scratch.url("Doc")) { _ in }
        #expect(try scratch.read("Doc/assets/stray") == "1")
        let recovered = try result.notices.flatMap {
            try scratch.contents(of: URL(filePath: $0.path).lastPathComponent).values
        }
        #expect(recovered.filter { $0 != "/" }.sorted() == ["2", "3", "edited"])
        #expect(try !scratch.names().contains { $0.hasPrefix(".docpkg-") })
    }

    @Test(arguments: [": > record", "truncate -s 9 record"]) func aKilledSwapsDamagedRecordLeavesItsStageAsItIs(
        damage: String
    ) throws {
        kill(at: \.isRename, after: true)
        let stage = try stage()
        try scratch.shell("cd \(stage) && echo theirs > new/stray && \(damage)")
        let before = try scratch.contents(of: stage)
        let result = try PackageStore.update(scratch.url("Doc")) { _ in }
        #expect(result.notices.map(\.path) == [scratch.url(stage).path])
        #expect(try scratch.contents(of: stage) == before)
    }

    @Test func theStageOfAReleaseThatWasKilledBeforeItWroteItsRecordIsTidied() throws {
        let stage = "\(StageName.fresh().text)"
        try scratch.write(["new/text": "half", "record": ""], in: stage)
        try scratch.shell("chmod 600 \(stage)/record")
        #expect(try PackageStore.update(scratch.url("Doc")) { _ in }.notices == [])
        #expect(try !scratch.names().contains(stage))
    }

    @Test func tidyingDoesNotSpoilAnOpenStore() throws {
        kill(at: \.isRename, after: false)
        let store = try scratch.open()
        try store.edit { try $0.write("x", to: "x") }
        #expect(try store.tree.contents() == scratch.contents(of: "Doc"))
    }

    @Test func aCopyOfAnAbandonedStageAddsNothingToThePackage() throws {
        kill(at: \.isRename, after: false)
        let before = try scratch.contents(of: "Doc")
        try scratch.shell("mkdir Backup && cp -a Doc .docpkg-* Backup")
        try PackageStore.update(scratch.url("Backup/Doc")) { _ in }
        #expect(try scratch.contents(of: "Backup/Doc") == before)
        #expect(try scratch.names(in: "Backup") == ["Doc", "Doc.recovered-1"])
    }

    // MARK: Lesser file systems

    @Test func aSymlinkThatCannotBeKeptIsRefusedBeforeAnyChange() throws {
        let before = try scratch.contents(of: ".")
        FileSystemKind.withoutLinks.run {
            _ = expectError(.unsupported) {
                try update {
                    try $0.write("new", to: "text")
                    try $0.createSymlink(at: "link", to: "text")
                }
            }
        }
        #expect(try scratch.contents(of: ".") == before)
    }

    @Test func withoutLinksUnchangedFilesStayAndSnapshotsLast() throws {
        let inode = try scratch.status("Doc/assets/a").st_ino
        let store = try scratch.open()
        let snapshot = store.tree
        try FileSystemKind.withoutLinks.run { _ = try store.edit(SaveKind.everywhere.apply) }
        #expect(try scratch.status("Doc/assets/a").st_ino == inode)
        #expect(try snapshot.contents().filter { $0.value != "/" } == SaveKind.files)
    }

    @Test(.needsLinux) func attributesThatCannotBeKeptAreReported() throws {
        try scratch.shell("setfattr -n user.tag -v red Doc/text")
        let store = try scratch.open()
        let result = try FileSystemKind.withoutLinks.run { try store.save(store.tree, as: scratch.url("Stick")) }
        #expect(result.notices.map(\.kind) == [.attributesLost])
    }
}
