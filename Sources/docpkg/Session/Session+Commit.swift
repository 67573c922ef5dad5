import DocPackage

extension Option {
    static let commit: Option = Option(
        name: "--commit", operands: [.choice("HOW", Invocation.policies.map(\.word))],
        help: "how to commit several changes: auto (default), swap or in-place")
}

extension Invocation {
    fileprivate static let policies: [(word: String, policy: CommitPolicy)] = [
        ("auto", .automatic), ("swap", .swap), ("in-place", .inPlace),
    ]

    /// What `--commit` or `DOCPKG_COMMIT` asks for. A command that does not save has no use for either.
    func commitPolicy() throws -> CommitPolicy {
        guard command.options.contains(.commit) else { return .automatic }
        let variable = {
            try environment("DOCPKG_COMMIT").map {
                try choice(Bytes($0.utf8), among: Self.policies.map(\.word), for: "DOCPKG_COMMIT")
            }
        }
        let word = try choice(of: .commit) ?? variable()
        return Self.policies.first { $0.word == word }?.policy ?? .automatic
    }
}

/// Which commit a save used, and why. Both are nil where nothing changed.
struct CommitReport {
    let method: CommitMethod?
    let reason: String?

    private var word: String? { method.map { $0 == .inPlace ? "in-place" : $0.description } }

    var json: [(String, JSON)] {
        [("commit", word.map(JSON.string) ?? .null), ("commitReason", reason.map(JSON.string) ?? .null)]
    }

    /// Tells of a dry run's commit. That goes to standard error, so that the output stays a list of changes.
    func tell(_ invocation: Invocation, _ session: Session) throws {
        guard invocation.has(.dryRun), !invocation.has(.json), let word, let reason else { return }
        try session.output.flush()
        session.say("the commit would be '\(word)', since \(reason).")
    }
}

extension SaveResult {
    var report: CommitReport { CommitReport(method: commit, reason: commitReason) }
}
