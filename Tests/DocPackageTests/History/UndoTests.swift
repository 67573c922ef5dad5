import Foundation
import Testing

@testable import DocPackage

@Suite struct UndoTests {
    let scratch: Scratch

    init() throws {
        scratch = try Scratch(inMemory: true)
        try scratch.sample()
    }

    private static func edit(_ tree: inout PackageTree, number: Int, using random: inout SeededGenerator) throws {
        for part in 0..<Int.random(in: 1...3, using: &random) {
            let paths = try tree.walk().map(\.path)
            let (path, other) = (paths.randomElement(using: &random) ?? "x", paths.randomElement(using: &random) ?? "y")
            let fresh: PackagePath = "n\(number % 3)/\(number)-\(part)"
            var edited = tree
            do {
                switch Int.random(in: 0..<7, using: &random) {
                case 0: try edited.remove(path)
                case 1: try edited.move(path, to: fresh)
                case 2: try edited.copy(path, to: fresh)
                case 3: try edited.append("more", to: path)
                case 4: try edited.write(largeText("L") + "\(number)", to: fresh)
                case 5: try edited.setPermissions([0o700, 0o755][number % 2], at: path)
                default:
                    try edited.remove(other)
                    try edited.move(path, to: other)
                }
                tree = edited
            } catch is PackageError {}
        }
    }

    @Test(arguments: 0..<4, ["Doc", "Doc.zip"])
    func randomStepsUndoAndRedoExactly(seed: Int, name: String) throws {
        if name != "Doc" { try PackageStore.create(at: scratch.url(name), tree: scratch.open().tree) }
        let state = { (stepsBack: Int) in
            try PackageStore.read(scratch.url(name)) { current in
                let tree = try scratch.history(name).tree(stepsBack: stepsBack, from: current)
                var found = try tree.contents().mapValues { "\($0.utf8.count) \($0.suffix(40))" }
                for entry in try tree.walk() where entry.node.kind != .symlink {
                    // A folder that a zip only implies has none.
                    found["\(entry.path) mode"] = String(try entry.node.permissions() ?? 0o755, radix: 8)
                }
                return found
            }
        }
        var random = SeededGenerator(seed: seed)
        var states = [try state(0)]
        // Half of the seeds go through one open store, whose nodes know less of the disk.
        let store = seed % 2 == 0 ? try PackageStore.open(scratch.url(name), options: scratch.recording()) : nil
        for number in 0..<14 {
            let change = { (tree: inout PackageTree) in try Self.edit(&tree, number: number, using: &random) }
            let result = try store?.edit(change) ?? scratch.step(name, .init(), change)
            #expect(result.notices == [])
            if !result.changes.isEmpty { states.append(try state(0)) }
        }
        let count = states.count - 1
        try #require(count > 5)
        #expect(try state(count / 2) == states[count - count / 2])
        for expected in states.dropLast().reversed() {
            try scratch.history(name).undo()
            let differing = try Set(state(0).map { "\($0)" }).symmetricDifference(expected.map { "\($0)" })
            #expect(differing.isEmpty, "\(differing)")
        }
        expectError(.notFound) { try scratch.history(name).undo() }
        try scratch.history(name).redo(count)
        #expect(try state(0) == states[count])
        try scratch.history(name).undo(count)
        #expect(try state(0) == states[0])
    }

    @Test func nothingIsRecordedUnlessAskedFor() throws {
        try PackageStore.update(scratch.url("Doc"), options: scratch.options) { try $0.remove("assets") }
        try scratch.step { _ in }
        #expect(try scratch.names() == ["Doc"])
        #expect(try scratch.history().summary().saveCount == 0)
    }

    @Test func stepsHaveNamesAndANewOneEndsRedo() throws {
        let store = try PackageStore.open(scratch.url("Doc"), options: scratch.recording())
        var tree = store.tree
        try tree.write("one", to: "new")
        try store.save(tree, named: "First")
        try store.edit { try $0.remove("assets") }
        try scratch.history().undo()
        let steps = try scratch.history().steps(includingUndone: true)
        #expect(steps.map(\.name) == ["Save", "First"] && steps.map(\.isUndone) == [true, false])
        #expect(steps.map(\.changes) == [[PackageChange(.removed, "assets")], [PackageChange(.added, "new")]])
        #expect(abs(steps[0].date.timeIntervalSinceNow) < 600)
        try scratch.step { try $0.write("two", to: "new") }
        expectError(.notFound) { try scratch.history().redo() }
        let summary = try scratch.history().summary()
        #expect(summary.saveCount == 3 && summary.undoCount == 2 && summary.redoCount == 0)
    }

    @Test func attributesComeBackAndLaterOnesStay() throws {
        try scratch.shell(
            "chmod 751 Doc/assets Doc/assets/a.bin; touch -d @1000000000 Doc/assets/a.bin; mkfifo Doc/assets/p")
        try scratch.step { try $0.remove("assets") }
        try scratch.step { try $0.write("new", to: "text.txt") }
        try scratch.shell("chmod 600 Doc/text.txt")
        try scratch.history().undo(2)
        #expect(try scratch.shell("cd Doc; stat -c %a assets assets/a.bin text.txt") == "751\n751\n600\n")
        #expect(try scratch.shell("stat -c %Y Doc/assets/a.bin; stat -c %F Doc/assets/p") == "1000000000\nfifo\n")
    }

    @Test(
        arguments: [("assets", "assets"), ("text.txt", "text.txt"), ("text.txt", "moved.txt")]
            as [(PackagePath, PackagePath)])
    func laterPermissionsClashWithAStepThatSetOthers(path: PackagePath, target: PackagePath) throws {
        let mode = { try scratch.shell("stat -c %a Doc/\($0 as PackagePath)") }
        let first = try mode(path)
        try scratch.step {
            try $0.setPermissions(0o750, at: path)
            if target != path { try $0.move(path, to: target) }
        }
        try scratch.shell("chmod 700 Doc/\(target)")
        expectError(.conflict) { try scratch.history().undo() }
        #expect(try mode(target) == "700\n")
        try scratch.history().undo(force: true)
        #expect(try mode(path) == first)
        try scratch.history().redo()
        #expect(try mode(target) == "700\n")
    }

    @Test(arguments: [("022", "775"), ("077", "644")]) func permissionsThatAnImportLostToTheUmaskComeBack(
        umask: String, mode: String
    ) throws {
        let modes = try scratch.shell(
            """
            umask \(umask) && mkdir -p in/D D && echo old > D/a && echo new > in/D/a && chmod \(mode) D/a in/D/a
            docpkg export in/D -o new.zip >/dev/null && docpkg import new.zip -o D --force >/dev/null && stat -c %a D/a
            docpkg undo D >/dev/null && stat -c %a D/a
            """)
        #expect(modes == "\(umask == "022" ? "755" : "600")\n\(mode)\n")
    }

    @Test(arguments: [
        "printf MINE > Doc/text.txt", "rm Doc/text.txt", "echo x > Doc/added/stranger",
        "rm -r Doc/assets; echo x > Doc/assets", "echo x > Doc/assets/a.bin",
    ])
    func aClashChangesNothingAndForceLosesNothing(outside: String) throws {
        try scratch.step {
            try $0.write("mine", to: "text.txt")
            try $0.write("x", to: "added/x")
            try $0.remove("assets/a.bin")
        }
        try scratch.shell(outside)
        let theirs = try scratch.contents(of: "Doc")
        expectError(.conflict) { try scratch.history().undo() }
        #expect(try scratch.contents(of: "Doc") == theirs)
        try scratch.history().undo(force: true)
        #expect(try scratch.read("Doc/text.txt") == "hello" && scratch.read("Doc/assets/a.bin") == "aaaa")
        try scratch.history().redo()
        #expect(try scratch.contents(of: "Doc") == theirs)
    }

    @Test func theSameBytesAreNoClash() throws {
        try scratch.step {
            try $0.write("mine", to: "text.txt")
            try $0.write("x", to: "added")
        }
        try scratch.shell("cd Doc; cp text.txt t; mv t text.txt; rm added; echo other > info.json")
        try scratch.history().undo()
        #expect(try scratch.read("Doc/text.txt") == "hello" && scratch.read("Doc/info.json") == "other\n")
    }

    @Test func aLargeFileIsLinkedOrMovedAndComesBackAsACopy() throws {
        try scratch.write(["Doc/video": largeText("v")])
        let inode = try scratch.status("Doc/video").st_ino
        try scratch.step { try $0.move("video", to: "assets/video") }
        #expect(try scratch.history().summary().size < 1000)
        try scratch.history().undo()
        #expect(try scratch.status("Doc/video").st_ino == inode)
        try scratch.step { try $0.remove("video") }
        let kept = try #require(scratch.historyFiles(holding: "vvvv").first)
        #expect(try scratch.status("state/\(kept)").st_ino == inode)
        try scratch.history().restore("video")
        #expect(try scratch.read("Doc/video") == largeText("v") && scratch.status("Doc/video").st_nlink == 1)
    }

    @Test(arguments: [true, false])
    func noWriteInPlaceReachesTheHistory(throughAnotherName: Bool) throws {
        try scratch.write(["Doc/video": largeText("v")])
        if throughAnotherName { try scratch.shell("ln Doc/video mine") }
        let store = try PackageStore.open(scratch.url("Doc"), options: scratch.recording())
        let snapshot = store.tree
        try store.edit { try $0.remove("video") }
        try store.save(snapshot)
        try scratch.shell("echo x >> Doc/video; echo x >> mine")
        #expect(try scratch.past(2)["video"] == largeText("v"))
    }

    @Test func aMovedFileThatChangedSinceIsNeverShownAsTheOldOne() throws {
        try scratch.write(["Doc/video": largeText("v")])
        try scratch.step { try $0.move("text.txt", to: "moved") }
        try scratch.shell("echo x >> Doc/moved")
        #expect(try scratch.past(1)["text.txt"] == "hello")
        try scratch.step { try $0.move("video", to: "film") }
        try scratch.shell("echo x >> Doc/film")
        expectError(.notFound) { try scratch.past(1) }
        expectError(.conflict) { try scratch.history().undo() }
        try scratch.history().undo(force: true)
        #expect(try scratch.read("Doc/video") == largeText("v") + "x\n")
    }

    @Test func restoreIsANewStepOfOnePath() throws {
        try scratch.step { try $0.remove("assets") }
        try scratch.step { try $0.write("new", to: "text.txt") }
        expectError(.notFound) { try scratch.history().restore("assets/deep", stepsBack: 1) }
        expectError(.notFound) { try scratch.history().restore("info.json") }
        expectError(.notFound) { try scratch.history().restore("text.txt", stepsBack: 3) }
        try scratch.history().restore("assets/deep")
        #expect(try scratch.contents(of: "Doc/assets") == ["deep": "/", "deep/b.txt": "b"])
        #expect(try scratch.read("Doc/text.txt") == "new" && scratch.history().summary().undoCount == 3)
    }

    @Test(arguments: ["Doc", "Doc.zip"])
    func aForcedReplacementIsAStep(name: String) throws {
        let old = try scratch.contents(of: "Doc")
        if name != "Doc" { try PackageStore.create(at: scratch.url(name), tree: scratch.open().tree) }
        try PackageStore.create(
            at: scratch.url(name), tree: PackageTree(["text.txt": "new"]), replacing: true, options: scratch.recording()
        )
        try scratch.history(name).undo()
        #expect(try scratch.past(0, of: name) == old)
    }

    @Test func aStepMakesNoMoreCallsInALongHistoryOrALargePackage() throws {
        let calls = {
            let counter = Interceptor { _, _ in .proceed }
            _ = try counter.run { try scratch.step { try $0.append("x", to: "text.txt") } }
            return counter.count
        }
        let early = try (0..<3).map { _ in try calls() }[2]
        for _ in 0..<40 { _ = try calls() }
        try scratch.write(
            Dictionary(uniqueKeysWithValues: (0..<100).map { ("assets/\($0 % 10)/\($0)", "") }), in: "Doc")
        #expect(try calls() == early)
    }
}
