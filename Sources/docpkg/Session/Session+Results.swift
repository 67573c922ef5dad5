import DocPackage

extension Session {
    /// Prints the path of what a command has made.
    func printMade(_ path: Bytes, _ invocation: Invocation, report: CommitReport? = nil) throws {
        try invocation.has(.json)
            ? output.json(.object(JSON.members("path", bytes: path) + (report?.json ?? [])))
            : output.line(output.name(path))
    }

    /// Prints what a save changed.
    func printChanges(of result: SaveResult, _ invocation: Invocation) throws {
        try invocation.has(.json)
            ? output.json(.object([("changes", result.changes.json)] + result.report.json))
            : output.list(result.changes)
        try result.report.tell(invocation, self)
    }

    /// Prints the report that explains a failure. The failure sets the exit status, even where the pipe has closed.
    func print(thenThrow failure: PackageError?, _ report: () throws -> Void) throws {
        finish()
        guard let failure else { return try report() }
        try? report()
        throw failure
    }
}
