import Foundation
import Testing

@testable import DocPackage

@MainActor @Suite struct ConflictTests {
    let scratch: Scratch
    let clock = ManualClock()

    init() throws {
        scratch = try Scratch()
        try scratch.write(
            ["preface.txt": "1\n2\n3\n4\n5\n", "notes/a.txt": "a", "settings.json": #"{"title": "T", "size": 1}"#],
            in: "Doc")
    }

    private func open(_ policy: DocumentOptions.ConflictPolicy = .ask) async throws -> PackageDocument<Book> {
        try await scratch.document(Book.self, scratch.documentOptions(clock, policy: policy))
    }

    private func inConflict(_ policy: DocumentOptions.ConflictPolicy = .ask) async throws -> PackageDocument<Book> {
        let book = try await open(policy)
        book.model.preface = "mine"
        try scratch.write(["Doc/preface.txt": "theirs"])
        try await book.refresh()
        return book
    }

    @Test func neitherSideIsOverwrittenUntilItIsResolved() async throws {
        let book = try await open()
        book.edit("Both") { ($0.preface, $0.notes["a.txt"]) = ("mine", "mine") }
        try scratch.write(["preface.txt": "theirs", "notes/a.txt": "theirs", "notes/b.txt": "b"], in: "Doc")
        let theirs = try scratch.contents(of: "Doc")
        try await clock.advance(2, for: book)
        await expectFailure(.conflict) { try await book.close() }
        #expect(book.state == .inConflict && book.conflicts == ["notes/a.txt", "preface.txt"])
        #expect(book.model.preface == "mine" && book.savedModel.preface == "theirs" && book.model.notes["b.txt"] == "b")
        #expect(try scratch.contents(of: "Doc") == theirs && scratch.names(in: "state/drafts").count == 1)

        try await book.resolve(.theirs, at: ["preface.txt"])
        #expect(book.conflicts == ["notes/a.txt"])
        try await book.resolve(.both)
        try await clock.advance(2, for: book)
        #expect(book.state == .normal && book.model.notes["a (theirs).txt"] == "theirs")
        #expect(try scratch.contents(of: "Doc/notes") == ["a.txt": "mine", "a (theirs).txt": "theirs", "b.txt": "b"])
        #expect(try scratch.read("Doc/preface.txt") == "theirs")
    }

    @Test(arguments: [false, true], [false, true]) func theSideThatLosesIsOneUndoAway(mine: Bool, byPolicy: Bool)
        async throws
    {
        let book = try await inConflict(byPolicy ? (mine ? .mine : .theirs) : .ask)
        if !byPolicy { try await book.resolve(mine ? .mine : .theirs) }
        #expect(book.state == .normal && book.hasUnsavedChanges == mine)
        try await book.save()
        #expect(try scratch.read("Doc/preface.txt") == (mine ? "mine" : "theirs"))
        book.undo()
        #expect(book.model.preface == (mine ? "theirs" : "mine") && book.hasUnsavedChanges)
    }

    @Test func theSameChangeOnBothSidesIsNoConflict() async throws {
        let book = try await inConflict()
        book.model.preface = "theirs"
        #expect(book.state == .normal && !book.hasUnsavedChanges)
    }

    @Test func theMergePolicyMergesAndAsksAboutTheRest() async throws {
        let book = try await open(.merge)
        book.edit("Mine") { ($0.preface, $0.settings.size, $0.notes["a.txt"]) = ("one\n2\n3\n4\n5\n", 2, "mine") }
        try scratch.write(
            [
                "preface.txt": "1\n2\n3\n4\nfive\n", "settings.json": #"{"title": "New", "size": 1}"#,
                "notes/a.txt": "theirs",
            ], in: "Doc")
        try await book.refresh()
        #expect(
            book.model.preface == "one\n2\n3\n4\nfive\n" && book.model.settings == Book.Settings(title: "New", size: 2))
        #expect(book.conflicts == ["notes/a.txt"] && book.undoName == "Merge")
        book.undo()
        #expect(book.model.preface == "one\n2\n3\n4\n5\n" && book.model.settings.title == "T")
    }

    @Test func aTreeMergesFilesThatItHasNotKept() async throws {
        let document = try await scratch.document(PackageTree.self, scratch.documentOptions(policy: .merge))
        try document.edit("Mine") { try $0.write("one\n2\n3\n4\n5\n", to: "preface.txt") }
        await Task.yield()
        try await document.refresh()
        try scratch.write(["Doc/preface.txt": "1\n2\n3\n4\nfive\n"])
        try await document.close()
        #expect(try scratch.read("Doc/preface.txt") == "one\n2\n3\n4\nfive\n")
    }

    @Test func undoSparesAnOutsideChangeAndClashesWithOneOfTheSameFile() async throws {
        let book = try await open()
        book.edit("Preface") { $0.preface += "6\n" }
        book.edit("Size") { $0.settings.size = 2 }
        try await book.save()
        try scratch.write(["preface.txt": "theirs", "notes/a.txt": "theirs"], in: "Doc")
        try await book.refresh()
        book.undo()
        #expect(book.model.preface == "theirs" && book.state == .normal)
        book.undo()
        #expect(
            book.conflicts == ["preface.txt"] && book.model.preface == "1\n2\n3\n4\n5\n"
                && book.model.notes["a.txt"] == "theirs")
        book.redo()
        book.redo()
        #expect(book.state == .normal && book.model.preface == "theirs" && !book.hasUnsavedChanges)
        book.undo()
        book.undo()
        #expect(book.conflicts == ["preface.txt"])
    }

    @Test func aFileThatIsDamagedWhileOpenIsNeverSavedOver() async throws {
        let book = try await open()
        try scratch.write(["Doc/settings.json": "{half"])
        try await book.refresh()
        #expect(book.damagedFiles.map(\.path) == ["settings.json"] && book.model.settings.title == "T")
        book.model.preface = "saved"
        try await book.save()
        book.model.settings.size = 5
        await expectFailure(.damaged) { try await book.save() }
        await expectFailure(.damaged) { try await book.resolve(.theirs) }
        try await book.resolve(.mine)
        try await book.save()
        #expect(try scratch.read("Doc/settings (damaged).json") == "{half" && book.damagedFiles.isEmpty)
        #expect(try await open().model == book.model)
    }

    @Test func aDeletedPackageKeepsItsContentAndIsMadeAgainOnlyWhenAsked() async throws {
        try scratch.write(["Doc/assets/unread": "gone"])
        let book = try await open()
        try scratch.shell("rm -r Doc/preface.txt Doc/notes")
        try await book.refresh()
        try scratch.shell("rm -r Doc")
        try await book.refresh()
        #expect(book.state == .deleted && book.model.preface.hasPrefix("1") && book.model.notes["a.txt"] == "a")
        book.model.notes["b.txt"] = "b"
        try await clock.advance(2, for: book)
        #expect(try scratch.names() == ["state"] && scratch.names(in: "state/drafts").count == 1)
        #expect(try await book.save().notices.map(\.path) == ["assets/unread"])
        #expect(book.state == .normal && !book.hasUnsavedChanges)
        #expect(try await open().model == book.model)
    }

    @Test(arguments: [false, true]) func removingAnItemWithAnUnknownFileThatChangedIsAConflict(byUndo: Bool)
        async throws
    {
        let book = try await open()
        book.model.chapters["1"] = Book.Chapter(text: "One")
        try await book.save()
        if !byUndo { book.model.chapters["1"] = nil }
        try scratch.write(["Doc/chapters/1/theirs": "x"])
        try await book.refresh()
        if byUndo { book.undo() }
        await expectFailure(.conflict) { try await book.save() }
        #expect(book.conflicts == ["chapters/1"])
    }

    /// Two documents that have each removed a folder, unsaved, in which another program has written `name`.
    private func removeFolders(gaining name: String, _ text: String, byUndo: Bool) async throws -> (
        PackageDocument<Book>, PackageDocument<PackageTree>
    ) {
        let book = try await open()
        book.model.chapters["1"] = Book.Chapter(text: "One")
        try await book.save()
        let tree = try await scratch.document(PackageTree.self)
        try tree.edit("Write") { try $0.write("x", to: "other/file") }
        try await tree.save()
        if !byUndo {
            book.model.chapters["1"] = nil
            try tree.edit("Remove") { try $0.remove("other") }
        }
        for folder in ["chapters/1", "other"] { try scratch.write(["Doc/\(folder)/\(name)": text]) }
        try await book.refresh()
        try await tree.refresh()
        if byUndo {
            book.undo()
            tree.undo()
        }
        return (book, tree)
    }

    @Test(arguments: [".DS_Store", "Thumbs.db", "._text.md"], [false, true])
    func clutterInARemovedItemIsNoConflict(name: String, byUndo: Bool) async throws {
        let text = name.hasPrefix("._") ? "\0\u{5}\u{16}\u{7}" : "x"
        let (book, tree) = try await removeFolders(gaining: name, text, byUndo: byUndo)
        try await book.close()
        try await tree.close()
        #expect(try scratch.names(in: "Doc/chapters") == [] && !scratch.names(in: "Doc").contains("other"))
    }

    @Test(arguments: [false, true]) func aUsersFileWithAnAppleDoublesNameIsOne(byUndo: Bool) async throws {
        let (book, tree) = try await removeFolders(gaining: "._notes", "theirs", byUndo: byUndo)
        await expectFailure(.conflict) { try await book.save() }
        await expectFailure(.conflict) { try await tree.save() }
    }

    @Test(arguments: [false, true]) func aConflictInAPackageThatNeedsMigrationLosesNothing(merges: Bool) async throws {
        try scratch.write(["Doc/first.txt": "1\n2\n3\n"])
        let document = try await scratch.document(
            ModelTests.Versioned.self, scratch.documentOptions(policy: merges ? .merge : .ask))
        document.model.text = "one\n2\n3\n"
        try scratch.write(["Doc/first.txt": "1\n2\nthree\n"])
        try await document.refresh()
        if !merges { try await document.resolve(.both) }
        try await document.close()
        #expect(
            try scratch.read(merges ? "Doc/third.txt" : "Doc/third (theirs).txt") == (merges ? "one" : "1")
                + "\n2\nthree\n")
    }

    @Test func aPolicyMakesItsOwnStepInsideAGroup() async throws {
        let book = try await open(.theirs)
        book.beginGroup("Drag")
        book.model.preface = "mine"
        try scratch.write(["Doc/preface.txt": "theirs"])
        try await book.refresh()
        book.endGroup()
        book.undo()
        #expect(book.model.preface == "mine")
    }

    @Test(arguments: [DocumentOptions.ConflictPolicy.ask, .theirs]) func aSlowDeletionCostsNoEdit(
        policy: DocumentOptions.ConflictPolicy
    ) async throws {
        let book = try await open(policy)
        book.model.preface = "mine"
        for command in ["rm Doc/preface.txt", "rm -r Doc"] {
            try scratch.shell(command)
            try await book.refresh()
        }
        #expect(book.state == .deleted && book.model.preface == "mine" && book.hasUnsavedChanges)
    }

    @Test func anEditThatRefersToAReplacedFileIsAConflict() async throws {
        try scratch.write(["Doc/assets/a": "old"])
        let book = try await open()
        book.edit("Copy") { ($0.assets["copy"], $0.preface) = ($0.assets["a"], "kept") }
        try scratch.write(["Doc/assets/a": "theirs"])
        await expectFailure(.conflict) { try await book.save() }
        #expect(book.conflicts == ["assets/copy"])
        await expectFailure(.changedOnDisk) { try await book.resolve(.mine) }
        try await book.resolve(.theirs)
        try await book.close()
        #expect(try scratch.read("Doc/preface.txt") == "kept")
    }

    @Test func aFileThatIsWholeAgainIsNoConflict() async throws {
        let (book, json) = (try await open(), try scratch.read("Doc/settings.json"))
        book.model.settings.size = 2
        for (text, state) in [("", DocumentState.inConflict), (json, .normal)] {
            try scratch.write(["Doc/settings.json": text])
            try await book.refresh()
            #expect(book.state == state)
        }
    }

    @Test func aPackageThatIsRenamedAsideAndReplacedIsNotFollowed() async throws {
        let book = try await open()
        try scratch.shell("mv Doc Backup")
        try await book.refresh()
        try scratch.shell("cp -R Backup Doc && printf new > Doc/preface.txt && rm -r Backup")
        try await book.refresh()
        #expect(book.url?.lastPathComponent == "Doc" && book.model.preface == "new" && book.state == .normal)
    }

    /// The simple model keeps whole copies: a line of states, and the identity of the one on disk.
    @Test(arguments: 0..<12) func randomWorkAgreesWithASimpleModel(seed: Int) async throws {
        typealias Files = [FileName: String]
        var chance = SeededGenerator(seed: seed)
        var book = try await open()
        var line: [(id: Int, files: Files)] = [(0, ["a.txt": "a"])]
        var (index, savedID, disk) = (0, 0, line[0].files)
        for step in 1...70 {
            let name: FileName = "\(["a", "b", "c"].randomElement(using: &chance) ?? "").txt"
            switch Int.random(in: 0..<12, using: &chance) {
            case 0...3:
                var files = line[index].files
                files[name] =
                    files[name] != nil && step % 3 == 0
                    ? nil : (step % 2 == 0 ? "\(step)é" : "") + (files[name] ?? "") + "."
                book.edit("Edit") { $0.notes[name] = files[name] }
                line = line[...index] + [(step, files)]
                index += 1
            case 4, 5:
                book.undo()
                index = max(0, index - 1)
            case 6:
                book.redo()
                index = min(line.count - 1, index + 1)
            case 7:
                try await book.save()
                (savedID, disk) = line[index]
            case 8 where line[index].files != disk:
                await expectFailure(.noSpace) { try await Interceptor.fullDisk.run { try await book.save() } }
            case 9:
                // A file that no step touches is the same in every state.
                let theirs: FileName = "theirs\(step % 2).txt"
                try scratch.write(["Doc/notes/\(theirs)": "\(step)"])
                try await book.refresh()
                disk[theirs] = "\(step)"
                for position in line.indices { line[position].files[theirs] = "\(step)" }
            case 10 where line[index].files[name] != disk[name]:
                // After a conflict the steps are the document's own, so both start afresh.
                try scratch.write(["Doc/notes/\(name)": "clash \(step)"])
                await expectFailure(.conflict) { try await book.save() }
                try #require(book.conflicts == ["notes/\(name)"] && book.hasUnsavedChanges, "step \(step)")
                if step % 2 == 0 { line[index].files[name] = "clash \(step)" }
                try await book.resolve(step % 2 == 0 ? .theirs : .mine)
                fallthrough
            case 11:
                try await book.close()
                book = try await open()
                (line, index) = ([line[index]], 0)
                (savedID, disk) = line[0]
            default:
                continue
            }
            try #require(
                Files(uniqueKeysWithValues: book.model.notes.map { ($0.name, $0.value) }) == line[index].files,
                "step \(step)")
            try #require(book.hasUnsavedChanges == (line[index].id != savedID), "step \(step)")
            try #require(book.canUndo == (index > 0) && book.canRedo == (index < line.count - 1), "step \(step)")
            try #require(
                Files(uniqueKeysWithValues: scratch.contents(of: "Doc/notes").map { (FileName($0), $1) }) == disk,
                "step \(step)")
        }
    }
}
