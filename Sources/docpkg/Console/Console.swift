import DocPackage

/// Edits one package by commands from standard input: a script, or a person at a terminal.
final class Console {
    /// A command that makes no sense here and now.
    struct Mistake: Error {
        let message: String

        init(_ message: String) { self.message = message }
    }

    let store: PackageStore
    let isInteractive: Bool = isatty(STDIN_FILENO) == 1
    /// Ctrl-C cancels a session for good, so at a terminal a fresh one takes over.
    private(set) var session: Session
    /// Undo and redo move through it across saves too.
    var edits: UndoStack<PackageTree>
    var hasQuit: Bool = false
    /// The package as it was typed, at the start or to `saveas`.
    private var path: Bytes
    private var reader: LineReader = LineReader()
    private var hasSaved: Bool = false

    init(_ invocation: Invocation, _ session: Session) throws {
        path = invocation.operands[0]
        self.session = session
        store = try PackageStore.open(
            session.packageURL(invocation), options: session.options(invocation, stepName: "console"),
            progress: session.progress)
        edits = UndoStack(store.tree, limit: UndoLimit(steps: 1000, bytes: .max))
    }

    func run() throws { try isInteractive ? converse() : runScript() }

    func save(named name: String?) throws {
        let result = try store.save(edits.model, named: name, progress: session.progress)
        edits.markSaved()
        hasSaved = hasSaved || !result.changes.isEmpty
        session.didCommit(result.notices)
    }

    func save(as other: Bytes) throws {
        do {
            session.didCommit(try store.save(edits.model, as: session.url(other), progress: session.progress).notices)
        } catch PackageError.Code.alreadyExists {
            throw Mistake("\(other.text): this exists already. Choose another name.")
        }
        edits.markSaved()
        (path, hasSaved) = (other, true)
        _ = try session.packageURL(at: other)
    }

    // MARK: Scripts

    private func runScript() throws {
        var place = ""
        do {
            while !hasQuit {
                place = "line \(reader.number + 1)"
                guard let words = try readCommand() else { break }
                try perform(words)
                try session.output.flush()
            }
            place = "at the end of the script"
            try save(named: nil)
        } catch {
            throw stop(for: error, at: place)
        }
    }

    /// The error that ends a script. It is never one that the tool takes for success, since edits may have been lost.
    private func stop(for error: any Error, at place: String) -> any Error {
        var (code, message) = (PackageError.Code.io, "\(error)")
        if let error = error as? PackageError {
            if error.code == .cancelled, !hasSaved { return error }
            (code, message) = (error.code, error.code == .cancelled ? "interrupted." : session.describe(error))
        }
        if let mistake = error as? Mistake { message = mistake.message }
        let outcome = code == .unconfirmed ? "" : " Nothing was changed\(hasSaved ? " since the last save" : "")."
        return Failure(Status(code), "\(place): \(message)\(outcome)")
    }

    /// The words of the next line, and of those that it goes on to. Nil at the end of the input.
    private func readCommand() throws -> [Bytes]? {
        var command = ShellWords()
        guard var line = try reader.next(progress: session.progress) else { return nil }
        while true {
            guard !line.contains(0) else {
                throw Mistake("there is a zero byte in it, so this is not a script in UTF-8. Save it as that.")
            }
            if command.add(line) { return command.words }
            if isInteractive { try prompt("> ") }
            guard let next = try reader.next(progress: session.progress) else {
                throw Mistake(
                    "a quote is not closed, or the last line ends in a backslash. Write \\' for an apostrophe.")
            }
            line = next
        }
    }

    // MARK: Terminals

    private func converse() throws {
        try prompt("Type help for the commands.\n")
        while !hasQuit {
            do {
                let name = Bytes(store.url.pathBytes.split(separator: UInt8(ascii: "/")).last ?? []).escaped
                try prompt(name + (edits.changeCount > 0 ? " [\(edits.changeCount)]" : "") + "> ")
                let words = try readCommand()
                if words == nil { try prompt("\n") }
                try perform(words ?? [Bytes("quit".utf8)])
                try session.output.flush()
                if hasQuit {
                    hasQuit = false
                    hasQuit = try mayLeave()
                }
            } catch let mistake as Mistake {
                session.say(mistake.message)
            } catch PackageError.Code.cancelled {
                guard Interruption.wasFromKeyboard else { return try hangUp() }
                try renewSession()
                try prompt("\n")
            } catch let error as PackageError {
                guard isatty(STDIN_FILENO) == 1 else { return try hangUp() }
                session.say(session.describe(error))
                if error.code == .conflict {
                    session.say("'saveas PKG' keeps your version, and 'revert' takes theirs.")
                }
            }
        }
    }

    private func hangUp() throws {
        if edits.changeCount > 0 { throw Failure(.failed, "interrupted, and the unsaved changes were discarded.") }
    }

    private func renewSession() throws {
        let old = session
        old.finish()
        session = Session()
        _ = try session.packageURL(at: path)
        withExtendedLifetime(old) { Interruption.install(cancelling: session.progress) }
    }

    private func mayLeave() throws -> Bool {
        guard edits.changeCount > 0 else { return true }
        try prompt("Save the unsaved changes? [yes/no/cancel] ")
        // Another Ctrl-D is no answer, so that a key held down loses nothing.
        guard let answer = try reader.next(progress: session.progress) else {
            guard isatty(STDIN_FILENO) == 1 else { throw PackageError.interrupted }
            try prompt("\n")
            return false
        }
        switch answer.text.lowercased().filter({ !$0.isWhitespace }) {
        case "y", "yes": try save(named: nil)
        case "n", "no": break
        default: return false
        }
        return true
    }

    private func prompt(_ text: String) throws {
        session.finish()
        let errors = Output(STDERR_FILENO, progress: session.progress)
        try errors.write(text.utf8)
        try errors.flush()
    }
}
