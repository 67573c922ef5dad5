import DocPackage

extension Option {
    fileprivate static let count: Option = Option(
        name: "--steps", short: "-n", operands: [.text("STEPS")], help: "how many steps (default 1)")
    fileprivate static let overrule: Option = Option(
        name: "--force", help: "replace what changed outside the history; the opposite command brings it back")
}

extension Command {
    static let undo: Command = crossing("undo", "take back the last step of a package's history", "undid") {
        try $0.undo($1, force: $2, progress: $3)
    }

    static let redo: Command = crossing("redo", "make an undone step again", "redid") {
        try $0.redo($1, force: $2, progress: $3)
    }

    private static func crossing(
        _ name: String, _ summary: String, _ verb: String,
        cross: @escaping @Sendable (PackageHistory, Int, Bool, PackageProgress) throws -> PackageHistory.Outcome
    ) -> Command {
        Command(
            name: name, summary: summary, operands: [.package], options: [.count, .overrule, .commit, .json, .wait],
            details:
                "Other programs' changes stay. Where one is to the same path, nothing changes and the status is 3.",
            examples: ["docpkg \(name) Notes.mydoc -n 2"]
        ) { invocation, session in
            let count = try invocation.number(of: .count, in: 1...Int.max) ?? 1
            let outcome: PackageHistory.Outcome
            do {
                outcome = try cross(session.history(invocation), count, invocation.has(.overrule), session.progress)
            } catch let error as PackageError where error.code == .conflict {
                throw PackageError(
                    .conflict, at: error.location, reason: error.reason,
                    suggestion:
                        "Give --force to go on; \(name == "undo" ? "redo" : "undo") then brings that version back")
            }
            session.didCommit(outcome.notices)
            if invocation.has(.json) {
                let steps = JSON.array(outcome.steps.map { .object($0.json) })
                let report = CommitReport(method: outcome.commit, reason: outcome.commitReason)
                return try session.output.json(
                    .object([("steps", steps), ("changes", outcome.changes.json)] + report.json))
            }
            for step in outcome.steps { try session.output.line("\(verb): \(step.label)") }
        }
    }
}
