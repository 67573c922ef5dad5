import Foundation
import Testing

@testable import DocPackage

@Suite struct CommitTableTests {
    private static let rows: [(CommitPolicy, renames: Int, unchanged: Int, SwapObstacle.Kind?, CommitMethod?)] = [
        (.automatic, 1, 5000, nil, .rename), (.swap, 1, 0, nil, .rename), (.inPlace, 1, 0, nil, .rename),
        (.automatic, 2, 1000, nil, .swap), (.automatic, 2, 1001, nil, .inPlace), (.automatic, 64, 1001, nil, .inPlace),
        (.automatic, 65, 1001, nil, .swap), (.automatic, 65, 1001, .repository, .inPlace),
        (.inPlace, 2, 0, nil, .inPlace),
        (.swap, 2, 1_000_000, nil, .swap), (.swap, 2, 0, .repository, .swap), (.swap, 2, 0, .outsideChange, .swap),
        (.swap, 2, 0, .database, nil), (.swap, 2, 0, .external, nil), (.swap, 2, 0, .noLink, nil),
        (.swap, 2, 0, .mount, nil),
        (.swap, 1, 0, .noExchange, nil),
    ]

    @Test(arguments: rows.indices) func theChoiceOfCommit(row: Int) {
        let (policy, renames, unchanged, kind, wanted) = Self.rows[row]
        let found = CommitChoice.Findings(
            renames: renames, unchangedItems: unchanged, obstacle: kind.map { SwapObstacle($0, at: "x") })
        if case .use(let method, _) = CommitChoice(policy, found) {
            #expect(method == wanted)
        } else {
            #expect(wanted == nil)
        }
    }

    @Test(arguments: SwapObstacle.Kind.allCases) func anyObstacleMakesAnAutomaticCommitOneInPlace(
        kind: SwapObstacle.Kind
    ) {
        let found = CommitChoice.Findings(renames: 2, obstacle: SwapObstacle(kind, at: "x"))
        #expect(CommitChoice(.automatic, found) == .use(.inPlace, because: "x \(kind.rawValue)"))
    }

    /// Each row gives the fates for a place that is closed, free, or holds the recorded version, this file or another.
    @Test func theFateOfARetiredFile() {
        typealias Found = RetiredFate.Findings
        let rows: [(Found, [RetiredFate])] = [
            (Found(role: .dropped, isUnchanged: true), [.delete, .delete, .delete, .delete, .delete]),
            (Found(role: .dropped), [.recover, .recover, .recover, .delete, .recover]),
            (Found(role: .dropped, isClutter: true), [.delete, .delete, .delete, .delete, .delete]),
            (Found(role: nil), [.recover, .carry, .supersede, .delete, .recover]),
            (Found(role: nil, isClutter: true), [.delete, .carry, .supersede, .delete, .delete]),
            (Found(role: .linked), [.recover, .carry, .supersede, .delete, .recover]),
            (
                Found(role: .linked, isSharedFile: true, hasOtherNames: true),
                [.delete, .delete, .delete, .delete, .delete]
            ),
            (Found(role: .linked, isSharedFile: true), [.recover, .recover, .recover, .delete, .recover]),
        ]
        for (var found, fates) in rows {
            for (place, fate) in zip(Found.Place.allCases, fates) {
                found.place = place
                #expect(RetiredFate(found) == fate, "\(found)")
            }
        }
    }
}

@Suite struct CommitChoiceTests {
    let scratch: Scratch

    init() throws {
        scratch = try Scratch(inMemory: true)
        try scratch.write(SaveKind.files, in: "Doc")
    }

    @discardableResult
    private func save(
        _ policy: CommitPolicy = .automatic, dryRun: Bool = false,
        _ edit: (inout PackageTree) throws -> Void = SaveKind.everywhere.apply
    ) throws -> SaveResult {
        try PackageStore.update(scratch.url("Doc"), dryRun: dryRun, options: scratch.options(policy), edit)
    }

    @Test(arguments: [
        ("true", "small"), ("mkdir assets/.git", "assets/.git is a repository"), ("touch x-wal", "x-wal may belong"),
        ("sqlite3 assets/notes.txt 'create table t(x)'", "assets/notes.txt is a SQLite database"),
        ("mkdir many && cd many && seq 1001 | xargs touch", "more than 1000"),
    ])
    func theFolderDecides(setup: String, reason: String) throws {
        try scratch.shell("cd Doc && \(setup)")
        let root = try scratch.status("Doc").st_ino
        for result in [try save(dryRun: true), try save()] {
            #expect(
                result.commit == (reason == "small" ? .swap : .inPlace) && result.commitReason?.contains(reason) == true
            )
        }
        #expect(try (scratch.status("Doc").st_ino == root) == (reason != "small"))
    }

    @Test func whatIsOutsideTheSwappedFolderDoesNotCount() throws {
        try scratch.shell("mkdir Doc/.git")
        #expect(try save(.automatic, SaveKind.oneFolder.apply).commit == .swap)
        #expect(
            try save { for path in [".git/a", ".git/b"] as [PackagePath] { try $0.write("", to: path) } }.commit
                == .inPlace)
    }

    @Test func aLockOnAFileMakesTheCommitOneInPlace() throws {
        let file = try SystemPath(scratch.url("Doc/info")).openFile()
        try #require(try file.tryLock(.exclusive))
        #expect(try save().commitReason == "info is locked by a program")
        file.unlock()
    }

    @Test func soDoesAnExternalPath() throws {
        var options = scratch.options
        options.externalPaths = [ExternalPath(path: "Index")]
        #expect(
            try PackageStore.open(scratch.url("Doc"), options: options).edit(SaveKind.everywhere.apply).commit
                == .inPlace)
    }

    @Test func soDoesAnOutsideChangeWhileStaging() throws {
        let result = try Interceptor.once(
            before: { $0.kind == .sync }, { try scratch.write(["Doc/assets/theirs": "x"]) }
        ).run { try save() }
        #expect(
            try result.commit == .inPlace && scratch.read("Doc/assets/theirs") == "x" && scratch.siblings() == ["Doc"])
    }

    @Test(arguments: [FileSystemKind.withoutExchange, .withoutLinks, .withFixedFolders])
    func aSwapThatTheFileSystemRefusesIsRefusedOrMadeInPlace(system: FileSystemKind) throws {
        let before = try scratch.contents(of: "Doc")
        system.run { _ = expectError(.unsupported) { try save(.swap) } }
        #expect(try scratch.contents(of: "Doc") == before && scratch.siblings() == ["Doc"])
        #expect(try system.run { try save() }.commit == .inPlace && scratch.read("Doc/deep/b") == "b")
    }

    @Test func theCostOfASmallChangeDoesNotFollowThePackage() throws {
        let counts = try [2000, 6000].map { files in
            try scratch.shell(
                "cd Doc && for n in $(seq \(files / 100)); do mkdir -p many/$n && (cd many/$n && seq 100 | xargs touch); done"
            )
            let counter = Interceptor { _, _ in .proceed }
            try counter.run {
                _ = try save { for name in ["text", "info"] as [PackagePath] { try $0.append("x", to: name) } }
            }
            return counter.count
        }
        #expect(counts[1] <= counts[0] && counts[1] < 400, "\(counts)")
    }

    @Test func aFolderThatMovesInPlaceIsRenamedAndNotRebuilt() throws {
        let (inode, changed) = (try scratch.status("Doc/assets/deep").st_ino, try ctime(of: "Doc/assets/deep/b"))
        try save(.inPlace, SaveKind.moveIntoNewFolder.apply)
        #expect(try scratch.status("Doc/made/deep").st_ino == inode)
        #expect(try ctime(of: "Doc/made/deep/b") == changed)
    }

    private func ctime(of name: String) throws -> String { try scratch.shell("stat -c %z \(name)") }

    @Test(arguments: [
        "true", "mv assets/deep moved", "rm -r assets/deep", "rm assets/deep/x.db", "echo > assets/deep/x.db",
        "rm assets/deep/x.db-wal",
    ])
    func anOpenDatabaseIsNeitherReplacedNorMovedNorSwapped(change: String) throws {
        let edit = { (tree: inout PackageTree) in
            let words = change.split(separator: " ").map { PackagePath(String($0)) }
            switch words[0] {
            case "mv": try tree.move(words[1], to: words[2])
            case "rm": try tree.remove(words[words.count - 1])
            case "echo": try tree.write("", to: words[2])
            default: try SaveKind.cycle.apply(to: &tree)
            }
        }
        try scratch.shell(
            "sqlite3 Doc/assets/deep/x.db 'pragma journal_mode=wal; create table t(x)' && touch Doc/assets/deep/x.db-wal"
        )
        let file = try SystemPath(scratch.url("Doc/assets/deep/x.db")).openFile()
        try #require(try file.tryLock(.exclusive))
        let before = try scratch.contents(of: "Doc")
        let error = expectError(change == "true" ? .unsupported : .conflict) {
            try save(change == "true" ? .swap : .automatic, edit)
        }
        #expect(try error?.description.contains("x.db") == true && scratch.contents(of: "Doc") == before)
        file.unlock()
        // Once nobody has it open, it may go together with its sidecars.
        if change.contains("x.db") {
            expectError(.conflict) { try save(.automatic, edit) }
        } else {
            try save(.automatic, edit)
        }
    }

    @Test func theToolTakesThePolicyAndSaysWhichCommitItUses() throws {
        let edit = "docpkg edit Doc --append a 1 --append b 2"
        #expect(
            try scratch.shell("\(edit) --json").contains(#""commit": "swap", "commitReason": "the folder is small"#))
        #expect(try scratch.shell("DOCPKG_COMMIT=In-Place \(edit) --json").contains(#""commit": "in-place""#))
        #expect(
            try scratch.shell("DOCPKG_COMMIT=in-place docpkg undo Doc --commit swap --json").contains(
                #""commit": "swap""#))
        let rehearsal = try scratch.run("\(edit) --commit in-place --dry-run")
        #expect(
            rehearsal.output == "modified a\nmodified b\n"
                && rehearsal.errors.contains("'in-place', since that was asked for"))
        #expect(
            try scratch.run("DOCPKG_COMMIT=fast \(edit)").status == 2
                && scratch.run("DOCPKG_COMMIT=fast docpkg ls Doc").status == 0)
    }
}
