import Foundation
import Synchronization
import Testing

@testable import DocPackage

/// A history keeps what it was given, and tells files apart by their bytes.
@Suite struct KeptFileTests {
    let scratch: Scratch
    let files = ["log": largeText("l"), "text": "chapter"]

    init() throws {
        scratch = try Scratch()
        try scratch.write(files, in: "Doc")
    }

    @Test(.needsLinux, arguments: [O_APPEND, 0], [true, false])
    func aLateWriteDoesNotReachTheStep(flags: Int32, opensDuringTheSave: Bool) throws {
        let log = Mutex<Int32>(-1)
        let path = scratch.url("Doc/log").path
        let openLog: @Sendable () -> Void = { log.withLock { $0 = open(path, O_WRONLY | O_CLOEXEC | flags) } }
        if !opensDuringTheSave { openLog() }
        _ = try Interceptor.once(before: { $0.name == "next" && $0.kind == .create }) {
            if opensDuringTheSave { openLog() }
        }
        .run {
            try scratch.step {
                try $0.write("new", to: "log")
                try $0.remove("text")
            }
        }
        #expect(log.withLock { write($0, "late", 4) == 4 && close($0) == 0 })
        try scratch.history().undo()
        #expect(try scratch.contents(of: "Doc") == files)
    }

    @Test func aWriteStraightAfterTheCommitDoesNotReachItEither() throws {
        let log = open(scratch.url("Doc/log").path, O_WRONLY | O_CLOEXEC)
        defer { close(log) }
        try Interceptor.once(before: { $0.name == "next" && $0.isRename }) { #expect(write(log, "late", 4) == 4) }.run {
            _ = try scratch.step { try $0.remove("log") }
        }
        #expect(try scratch.past(1) == files)
    }

    @Test func anOpenFileBeyondTheLimitIsLinkedAllTheSame() throws {
        let log = open(scratch.url("Doc/log").path, O_WRONLY | O_CLOEXEC)
        defer { close(log) }
        #expect(try scratch.step("Doc", .init(byteLimit: 10)) { try $0.remove("log") }.notices == [])
        #expect(try scratch.past(1) == files)
    }

    @Test(arguments: [
        ("sub/log", "echo x >> 1.files/1"), ("sub/log", "rm 1.files/1"), ("sub/text", "sed -i s/chap/CHAP/ 1"),
    ])
    func oneDamagedFileBlocksNoOther(lost: String, damage: String) throws {
        try scratch.shell("cd Doc; mkdir sub; mv log text sub")
        let rest = try scratch.contents(of: "Doc").filter { $0.key != lost }
        try scratch.step { try $0.remove("sub") }
        try scratch.shell("cd \(scratch.historyFolders()[0]); LC_ALL=C \(damage)")
        let error = try #require(expectError(.damaged) { try scratch.history().undo() })
        #expect(error.description.contains(lost) && !error.description.lowercased().contains("forget"))
        expectError(.damaged) { try scratch.history().restore(PackagePath(lost)) }

        #expect(try scratch.history().restore("sub").notices.map(\.path) == [lost])
        #expect(try scratch.contents(of: "Doc") == rest)
        try scratch.history().undo()
        #expect(try scratch.history().undo(force: true).notices.map(\.path) == [lost])
        #expect(try scratch.contents(of: "Doc") == rest)
    }

    @Test func aForcedUndoKeepsWhatIsLeftOfADamagedFile() throws {
        let log = try scratch.read("Doc/log")
        try scratch.step { try $0.remove("log") }
        try scratch.shell("printf late >> \(scratch.historyFolders()[0])/1.files/1")
        let notice = try #require(try scratch.history().undo(force: true).notices.first)
        let place = try "state/damaged/\(scratch.names(in: "state/damaged")[0])/log"
        #expect(try notice.message.hasSuffix(place) && scratch.read(place) == log + "late")
    }

    @Test func aDesktopsFileDoesNotBlockAnUndo() throws {
        try scratch.step { try $0.write("x", to: "new/x") }
        try scratch.write(["Doc/new/.DS_Store": "view"])
        try scratch.history().undo()
        #expect(try !scratch.names(in: "Doc").contains("new"))
    }

    @Test func aUsersFileWithAnAppleDoublesNameDoes() throws {
        try scratch.step { try $0.write("x", to: "new/x") }
        try scratch.write(["Doc/new/._notes": "theirs"])
        expectError(.conflict) { try scratch.history().undo() }
    }

    @Test(arguments: ["Doc", "Doc.zip"]) func anEqualChecksumHidesNoChangeFromUndoOrRedo(name: String) throws {
        if name != "Doc" { try PackageStore.create(at: scratch.url(name), tree: scratch.open().tree) }
        let outside = { (text: String) in
            try PackageStore.update(scratch.url(name)) { try $0.write(endingInItsChecksum(text), to: "text") }
        }
        _ = try outside("first!")
        try scratch.step(name) { try $0.write(endingInItsChecksum("second"), to: "text") }
        _ = try outside("theirs")
        expectError(.conflict) { try scratch.history(name).undo() }
        _ = try outside("second")
        try scratch.history(name).undo()
        _ = try outside("theirs")
        expectError(.conflict) { try scratch.history(name).redo() }
    }

    @Test func aFileWithTheOldSizeAndTimeIsNotTakenForTheOldOne() throws {
        try scratch.write(["theirs": largeText("t")])
        try scratch.shell("touch -r Doc/log theirs")
        try scratch.step { try $0.remove("log") }
        try scratch.shell("mv theirs Doc/log")
        expectError(.conflict) { try scratch.history().undo() }
    }

    @Test func aSaveThatWasKilledBeforeItsCommitIsToldByItsBytes() throws {
        try scratch.step { try $0.write(endingInItsChecksum("first!"), to: "text") }
        let dead = Interceptor { _, _ in .fail(EIO) }
        let isProposed = Atomic(false)
        _ = try? Interceptor { call, _ in
            if call.name == "next", call.kind == .create { isProposed.store(true, ordering: .relaxed) }
            let dies = dead.count > 0 || (call.isRename && isProposed.load(ordering: .relaxed))
            return dies ? dead.intercept(call) : .proceed
        }.run { try scratch.step { try $0.write(endingInItsChecksum("second"), to: "text") } }
        #expect(try dead.count > 0 && scratch.history().summary().undoCount == 1)
    }
}
