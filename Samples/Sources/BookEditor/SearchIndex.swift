import CSQLite3
import DocPackage
import Foundation

/// A full-text index of a book's chapters, in the package's external path. It stays open while the document saves.
actor SearchIndex {
    /// Only the actor uses the handle.
    private final class Connection: @unchecked Sendable {
        var handle: OpaquePointer?

        deinit { sqlite3_close(handle) }
    }

    private let connection: Connection = Connection()
    /// The texts that this run has indexed. Comparing a `LazyText` reads nothing.
    private var indexed: PackageFolder<LazyText>?

    init(in package: URL) throws {
        let folder = package.appending(path: "Index")
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
        let schema =
            "PRAGMA journal_mode = WAL; CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(file UNINDEXED, text)"
        guard sqlite3_open(folder.appending(path: "search.sqlite").path, &connection.handle) == SQLITE_OK,
            sqlite3_exec(connection.handle, schema, nil, nil, nil) == SQLITE_OK
        else { throw Self.failure(of: connection) }
    }

    /// The files of the chapters that have `phrase`. It first indexes those that have changed, unsaved ones too, and the
    /// first search of a run indexes all. None of them is loaded into the document.
    func search(for phrase: String, in chapters: PackageFolder<LazyText>) throws -> Set<FileName> {
        try run("BEGIN")
        do {
            if indexed == nil { try run("DELETE FROM words") }
            for (name, text) in indexed ?? [:] where chapters[name] != text {
                try run("DELETE FROM words WHERE file = ?", name.description)
            }
            for (name, text) in chapters where indexed?[name] != text {
                try run("INSERT INTO words VALUES (?, ?)", name.description, text.read())
            }
            try run("COMMIT")
        } catch {
            try run("ROLLBACK")
            throw error
        }
        indexed = chapters
        let quoted = "\"" + phrase.replacingOccurrences(of: "\"", with: "\"\"") + "\""
        return Set(try run("SELECT file FROM words WHERE words MATCH ?", quoted).map { FileName($0) })
    }

    /// Returns the first column of each row.
    @discardableResult
    private func run(_ sql: String, _ arguments: String...) throws -> [String] {
        var statement: OpaquePointer?
        guard sqlite3_prepare_v2(connection.handle, sql, -1, &statement, nil) == SQLITE_OK else {
            throw Self.failure(of: connection)
        }
        defer { sqlite3_finalize(statement) }
        let copiesText = unsafeBitCast(-1, to: sqlite3_destructor_type.self)
        for (index, text) in arguments.enumerated() {
            sqlite3_bind_text(statement, Int32(index + 1), text, -1, copiesText)
        }
        var rows: [String] = []
        while case let status = sqlite3_step(statement), status != SQLITE_DONE {
            guard status == SQLITE_ROW else { throw Self.failure(of: connection) }
            rows.append(sqlite3_column_text(statement, 0).map { String(cString: $0) } ?? "")
        }
        return rows
    }

    private static func failure(of connection: Connection) -> Mistake {
        Mistake(description: "The search index cannot be used: \(String(cString: sqlite3_errmsg(connection.handle))).")
    }
}
