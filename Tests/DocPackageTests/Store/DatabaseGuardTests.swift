import Foundation
import Testing

@testable import DocPackage

/// What saves and copies refuse, because SQLite would then lose or damage something.
struct DatabaseGuardTests {
    let scratch: Scratch

    init() throws {
        scratch = try Scratch()
        try scratch.write(["Doc/a": "first", "precious": "mine"])
        try scratch.shell("sqlite3 Doc/db 'create table t(x); insert into t values(1)'")
    }

    private func update(_ edit: (inout PackageTree) throws -> Void) throws {
        try PackageStore.update(scratch.url("Doc"), options: scratch.options, edit)
    }

    private func export() throws {
        try PackageStore.export(scratch.url("Doc"), to: scratch.url("out.zip"), storeOptions: scratch.options)
    }

    /// Leaves the row 2 in a log that no program has open.
    private func crash() throws {
        let database = try Connection(scratch.url("db"), "pragma journal_mode=wal; create table t(x)")
        try database.run("insert into t values(1); pragma wal_checkpoint(truncate); insert into t values(2)")
        try scratch.shell("cp db db-wal db-shm Doc")
        database.close()
    }

    @Test func aJournalCannotHaveAFileOutsideDeleted() throws {
        let mark: [UInt8] = [0xD9, 0xD5, 0x05, 0xF9, 0x20, 0xA1, 0x63, 0xD7]
        let word = { (value: Int) in withUnsafeBytes(of: UInt32(value).bigEndian) { Array($0) } }
        let (name, header) = (Array(scratch.url("precious").path.utf8), mark + [0, 0, 2, 512, 4096].flatMap(word))
        let sum = name.reduce(0) { $0 + Int($1) }
        let trailer = [word(0x40001), name, word(name.count), word(sum), mark].flatMap { $0 }
        try Data(header + [UInt8](repeating: 0, count: 512 - header.count) + trailer)
            .write(to: scratch.url("Doc/db-journal"))
        expectError(.unsupported) { try export() }
        #expect(try scratch.read("precious") == "mine")
    }

    @Test func aSidecarThatIsNoFileIsRefused() throws {
        try scratch.shell(": > Doc/db-shm; mkfifo Doc/db-journal")
        expectError(.unsupported) { try export() }
    }

    @Test func aDatabaseInUseIsNotCopiedWithoutItsLog() throws {
        let database = try scratch.openDatabase("Doc/live")
        expectError(.conflict) { try update { try $0.copy("live", to: "backup") } }
        database.close()
        try update { try $0.copy("live", to: "backup") }
        #expect(try scratch.rows(in: "Doc/backup") == ["1"])
    }

    @Test func aDatabaseThatHasNoHeaderYetStays() throws {
        let database = try Connection(scratch.url("Doc/new"), "pragma cache_size=5; begin; create table t(x)")
        for _ in 0..<300 { try database.run("insert into t values(randomblob(2000))") }
        expectError(.conflict) { try update { try $0.remove("new") } }
        try database.run("delete from t; insert into t values(1); commit")
        #expect(try scratch.rows(in: "Doc/new") == ["1"])
    }

    @Test func noDatabaseIsPutBesideTheLogOfAnother() throws {
        try scratch.step { try $0.remove("db") }
        try crash()
        try scratch.shell("rm Doc/db")
        let error = expectError(.conflict) { try scratch.history().undo() }
        #expect(error?.path.hasSuffix("db-wal") == true)
        try scratch.shell("rm Doc/db-*")
        try scratch.history().undo()
        #expect(try scratch.rows(in: "Doc/db") == ["1"])
    }

    @Test func aWorkingCopyDoesNotPartADatabaseFromTheLogThatACrashLeft() throws {
        try crash()
        let copy = try WorkingCopy(of: scratch.url("Doc"), options: scratch.options)
        try scratch.shell("sqlite3 '\(copy.url.path)/db' 'insert into t values(3)'")
        #expect(expectError(.conflict) { try copy.save() }?.reason.contains("was left in use") == true)
        #expect(try scratch.rows(in: "Doc/db") == ["1", "2"])
    }

    @Test func anUntouchedWorkingCopyOfAZipWithALogIsNoChange() throws {
        try crash()
        try scratch.shell("zip -qr Doc.zip Doc")
        #expect(try WorkingCopy(of: scratch.url("Doc.zip"), options: scratch.options).changes() == [])
    }
}
