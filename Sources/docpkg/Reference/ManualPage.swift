/// docpkg(1), in the man macros, made from the tables of commands, edits, console words, statuses and variables.
enum ManualPage {
    /// Options that most commands take, which are explained once.
    private static let common: [Option] = [.json, .wait, .message, .noHistory, .commit]

    static func source(for commands: [Command]) -> String {
        let edits = TreeEdit.all.map(\.option)
        let sections: [(String, [String])] = [
            ("NAME", [#"docpkg \- edit, merge and archive documents that are folders of files"#]),
            ("SYNOPSIS", display(["docpkg COMMAND [ARGUMENTS]", "docpkg [COMMAND] --help", "docpkg --version"])),
            ("DESCRIPTION", paragraphs(description)),
            ("COMMANDS", commands.flatMap(entry)),
            ("COMMON OPTIONS", items((common + [.help]).map { ($0.usage, $0.help) })),
            ("EDITS", paragraphs(editing) + items(edits.map { ($0.usage, $0.help) })),
            ("CONSOLE", paragraphs(console) + items(Console.words.map { ($0.usage, $0.help) })),
            ("EXIT STATUS", items(Status.allCases.map { ("\($0.rawValue)", $0.meaning) }) + [".PP"] + lines(statuses)),
            ("ENVIRONMENT", items(Variable.all.map { ($0.name, $0.help) })),
            ("FILES", items(files)),
            ("EXAMPLES", lines("Make a package, change it, take that back, and send it:") + example(tour)),
            ("SEE ALSO", [".BR zip (1),", ".BR unzip (1),", ".BR bsdtar (1),", ".BR rsync (1)"]),
        ]
        let title = #".TH DOCPKG 1 \#(Tool.releaseDate) "docpkg \#(Tool.version)" "User Commands""#
        // Neither hyphenation nor justification, which would break up flags and paths.
        return ([title, ".nh", ".ad l"] + sections.flatMap { [".SH \($0)"] + $1 }).joined(separator: "\n")
    }

    private static func entry(_ command: Command) -> [String] {
        let edits = TreeEdit.all.map(\.option)
        let own = command.options.filter { !common.contains($0) && !edits.contains($0) }
        let shared =
            (command.options.contains(where: edits.contains) ? ["the EDITS"] : [])
            + command.options.filter(common.contains).map(\.name)
        let also = own.isEmpty ? "It takes" : "It also takes"
        return [".SS \(escaped(command.usage))"] + lines(Format.sentence(command.summary) + "\n" + command.details)
            + items(own.map { ($0.usage, $0.help) })
            + (shared.isEmpty ? [] : [".PP"] + lines("\(also) \(Format.list(shared, "and"))."))
            + example(command.examples)
    }

    // MARK: Text

    private static let description: String = """
        A package is a document that is a folder of files, such as a .textbundle or an .rtfd. Every save is whole or \
        nothing: after a kill or a power cut the package is the complete old version or the complete new one. Each \
        save is one step of a history, which lives outside the package and which undo takes back.

        PKG is a folder package or a zip, such as a .zip, .textpack, .epub or .docx, told by its contents. PATH starts \
        at the package's root. Options may stand anywhere after the command, and -- ends them.

        Results go to standard output and errors to standard error. Names are exact in a pipe, and escaped on a \
        terminal. create, export and import replace nothing without --force.
        """

    private static let editing: String = """
        The edits of one create or edit command are one save. Their operands are literal, even with a leading dash. \
        The command holds the package's lock from reading to committing, so parallel edits all land.
        \(TreeEdit.details)
        """

    private static let console: String = """
        With no edit and no PATH, edit reads commands from standard input, one a line. Words are quoted as in a shell, \
        nothing is expanded, and # starts a comment.

        In a script, the first error stops it and discards what is unsaved, and the end of the input saves. At a \
        terminal, the prompt counts the steps from the saved version, and leaving with unsaved changes asks.
        """

    private static let statuses: String = """
        Any other trouble after a commit is a warning, with status 0. In the console, "nothing was changed" counts \
        from its last save. diff gives 0 on differences, and check gives 1 on findings.
        """

    private static let files: [(String, String)] = [
        ("~/.local/state/docpkg", "the state folder, unless the environment names another"),
        ("~/.local/state/docpkg/history", "the histories, which keep deleted files until 'docpkg forget'"),
        (
            "~/.local/state/docpkg/stages",
            "leads to saves in progress, and holds those whose package's folder is read-only"
        ),
        ("~/.local/state/docpkg/work", "working copies for editors and --exec; one that could not be saved stays"),
        ("~/.config/docpkg/types.json", "your own document types"),
        (".docpkg-*", "a save in progress, beside its package; backups and sync clients should leave it out"),
    ]

    private static let tour: [String] = [
        #"docpkg create Novel.mydoc --text text.txt "It began at sea.""#,
        #"docpkg edit Novel.mydoc --append text.txt " It sank." -m Ending"#,
        "docpkg diff Novel.mydoc",
        "docpkg undo Novel.mydoc",
        "docpkg export Novel.mydoc",
        "docpkg import Novel.mydoc.zip -o Copy.mydoc",
    ]

    // MARK: Markup

    private static func paragraphs(_ text: String) -> [String] {
        Array(text.split(separator: "\n\n").map { lines(String($0)) }.joined(separator: [".PP"]))
    }

    private static func items(_ rows: [(term: String, help: String)]) -> [String] {
        rows.flatMap { [".TP", #"\fB\#(escaped($0.term))\fR"#] + lines($0.help) }
    }

    private static func example(_ commands: [String]) -> [String] { [".PP", ".RS"] + display(commands) + [".RE"] }

    /// Lines as they are. A long one goes on after a backslash, as a shell reads it.
    private static func display(_ commands: [String]) -> [String] {
        let parts = commands.flatMap { command in
            let words = command.split(separator: " -", omittingEmptySubsequences: false).enumerated().map {
                ($0 == 0 ? "" : "-") + $1
            }
            return filled(words, width: 60).joined(separator: " \\\n    ").split(separator: "\n")
        }
        return [".nf"] + parts.map { escaped(String($0)) } + [".fi"]
    }

    /// Running text, in lines of the length that mandoc's lint asks for.
    private static func lines(_ text: String) -> [String] {
        filled(text.split(whereSeparator: \.isWhitespace).map { escaped(String($0)) }, width: 78)
    }

    private static func filled(_ words: [String], width: Int) -> [String] {
        words.reduce(into: []) { lines, word in
            if let last = lines.last, last.count + word.count < width {
                lines[lines.count - 1] += " " + word
            } else {
                lines.append(word)
            }
        }
    }

    /// Text that no formatter takes for a request, or prints in characters that a shell would not read.
    private static func escaped(_ text: String) -> String {
        let names: [Character: String] = ["\\": #"\e"#, "-": #"\-"#, "'": #"\(aq"#, "\"": #"\(dq"#, "~": #"\(ti"#]
        return (text.hasPrefix(".") ? #"\&"# : "") + text.map { names[$0] ?? "\($0)" }.joined()
    }
}
