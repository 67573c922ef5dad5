import Dispatch
import Foundation
import Observation
import Synchronization
import Testing

@testable import DocPackage

@MainActor @Suite struct DocumentTests {
    let scratch: Scratch
    let clock = ManualClock()

    init() throws {
        scratch = try Scratch()
        try scratch.write(["text.txt": "old", "image.png": "pixels"], in: "Doc")
    }

    private func open() async throws -> PackageDocument<Note> {
        try await scratch.document(Note.self, scratch.documentOptions(clock))
    }

    @Test func anEditWithoutUndoIsSavedAndOutlastsAnUndo() async throws {
        let note = try await open()
        note.model.text = "new"
        note.editWithoutUndo { $0.image = nil }
        note.undo()
        #expect(note.model.text == "old" && !note.canUndo && note.hasUnsavedChanges)
        try await note.close()
        #expect(try scratch.contents(of: "Doc") == ["text.txt": "old"])
    }

    @Test func undoBringsBackAFileThatWasNeverRead() async throws {
        let offences = Mutex<[String]>([])
        try await Interceptor { call, _ in
            let isWrong = isOnMainQueue || (call.kind == .read && call.path.hasSuffix("image.png"))
            if isWrong { offences.withLock { $0.append("\(call.kind) \(call.path)") } }
            return .proceed
        }.run {
            let note = try await open()
            note.model.text += "Hello"
            note.edit("Remove Image") { $0.image = nil }
            try await note.save()
            #expect(try scratch.contents(of: "Doc") == ["text.txt": "oldHello"])
            note.undo()
            #expect(note.model.image != nil && note.hasUnsavedChanges && note.redoName == "Remove Image")
            note.redo()
            #expect(!note.hasUnsavedChanges)
            note.undo()
            try await note.close()
            #expect(note.state == .closed)
        }
        #expect(offences.withLock { $0 } == [])
        #expect(try scratch.contents(of: "Doc") == ["text.txt": "oldHello", "image.png": "pixels"])
        #expect(try scratch.names(in: "state/keep") == [])
    }

    @Test func aViewHearsOfEditsAndOfTheState() async throws {
        let note = try await open()
        let heard = Mutex<[String]>([])
        withObservationTracking {
            _ = note.model.text
        } onChange: {
            heard.withLock { $0.append("model") }
        }
        withObservationTracking {
            _ = note.state
        } onChange: {
            heard.withLock { $0.append("state") }
        }
        let binding: ReferenceWritableKeyPath<PackageDocument<Note>, String> = \.model.text
        note[keyPath: binding] = "bound"
        #expect(heard.withLock { $0 } == ["model"] && note.undoName == "Typing")
        try await note.save()
        #expect(heard.withLock { $0 } == ["model", "state"])
    }

    @Test func aPauseEndsAStepOfTyping() async throws {
        let note = try await open()
        for (letter, pause) in [("a", 0.5), ("b", 1.5), ("c", 0.5), ("d", 0)] {
            note.edit("Typing", coalescing: true) { $0.text = note.model.text + letter }
            try await clock.advance(pause, for: note)
        }
        note.undo()
        #expect(note.model.text == "oldab" && note.changeCount == 1)
    }

    @Test func anEditDuringASaveStaysUnsaved() async throws {
        let note = try await open()
        note.model.text = "first"
        let reached = Mutex(false)
        let goOn = DispatchSemaphore(value: 0)
        let interceptor = Interceptor.once(before: \.isRename) {
            reached.withLock { $0 = true }
            goOn.wait()
        }
        let save = Task { try await interceptor.run { try await note.save() } }
        try await eventually { reached.withLock { $0 } }
        #expect(note.state == .saving)
        note.model.text = "second"
        let waiting = Task { try await note.save() }
        await Task.yield()
        waiting.cancel()
        await expectFailure(.cancelled) { try await waiting.value }
        goOn.signal()
        _ = try await save.value
        #expect(try scratch.read("Doc/text.txt") == "first" && note.changeCount == 1)
        try await note.save()
        #expect(try scratch.read("Doc/text.txt") == "second" && !note.hasUnsavedChanges)
    }

    @Test func anUntitledDocumentGetsItsPlaceAtTheFirstSave() async throws {
        let note = PackageDocument<Note>(options: scratch.documentOptions(clock))
        note.model.image = FileContent(text: "12345")
        await expectFailure(.untitled) { try await note.close() }
        await expectFailure(.alreadyExists) { try await note.save(as: scratch.url("Doc")) }
        #expect(note.url == nil && note.hasUnsavedChanges)
        let progress = PackageProgress()
        try await note.save(as: scratch.url("New"), progress: progress)
        #expect(try scratch.contents(of: "New") == ["text.txt": "", "image.png": "12345"])
        #expect(note.url?.lastPathComponent == "New" && !note.hasUnsavedChanges && progress.completedBytes == 5)
    }

    @Test func saveAsAndExportTakeUnsavedEditsAndLeaveTheOriginal() async throws {
        let note = try await open()
        note.model.text = "new"
        try await note.export(to: scratch.url("out.zip"))
        #expect(
            try scratch.shell("unzip -p out.zip Doc/text.txt Doc/image.png") == "pixelsnew" && note.hasUnsavedChanges)
        try await note.save(as: scratch.url("Doc.zip"))
        note.edit("Remove Image") { $0.image = nil }
        try await note.save()
        note.undo()
        try await note.save(as: scratch.url("Copy"))
        #expect(try scratch.shell("unzip -p Doc.zip") == "new")
        #expect(try scratch.contents(of: "Copy") == ["text.txt": "new", "image.png": "pixels"])
        #expect(try scratch.read("Doc/text.txt") == "old")
    }

    @Test func revertGoesPastAutosavesAndCanBeUndone() async throws {
        let note = try await open()
        note.model.text = "explicit"
        try await note.save()
        note.model = Note(text: "auto")
        try await clock.advance(2, for: note)
        #expect(try scratch.contents(of: "Doc") == ["text.txt": "auto"])
        try await note.revert()
        #expect(try scratch.contents(of: "Doc") == ["text.txt": "explicit", "image.png": "pixels"])
        #expect(!note.hasUnsavedChanges)
        note.undo()
        #expect(note.model.text == "auto")
    }

    @Test func aFailedCloseLeavesTheDocumentOpen() async throws {
        let note = try await open()
        note.model.text = "new"
        await expectFailure(.noSpace) { try await Interceptor.fullDisk.run { try await note.close() } }
        #expect(note.state == .saveFailed && note.model.text == "new" && note.canUndo)
        try await note.closeWithoutSaving()
        await expectFailure(.closed) { try await note.save() }
        #expect(try scratch.read("Doc/text.txt") == "old")
        #expect(try scratch.names(in: "state/drafts") == [])
    }

    @Test func aReadOnlyPackageOpensAndIsSavedElsewhere() async throws {
        let readOnly = Interceptor { call, _ in
            call.kind == .access && call.path.contains("/Doc") ? .fail(EROFS) : .proceed
        }
        try await readOnly.run {
            let note = try await open()
            #expect(note.state == .readOnly)
            note.model.text = "new"
            await expectFailure(.readOnly) { try await note.save() }
            try await note.save(as: scratch.url("Mine"))
            #expect(note.state == .normal)
        }
        #expect(try scratch.read("Mine/text.txt") == "new")
    }

    @Test func droppingADocumentLeavesItsCleaningUpToAnotherThread() async throws {
        let callsOnMain = Mutex<[String]>([])
        let spy = Interceptor { call, _ in
            callsOnMain.withLock { $0.append("\(call.kind) \(call.path)") }
            return .proceed
        }
        var note: PackageDocument<Note>? = try await open()
        note?.edit("Both") { ($0.text, $0.image) = ("new", nil) }
        try await note?.save()
        try await clock.advance(2, for: #require(note))
        try #require(try scratch.names(in: "state/keep").count == 1)
        let isAlive = { [weak note] in note != nil }
        SystemCall.$interceptor.withValue(spy) { note = nil }
        #expect(!isAlive() && callsOnMain.withLock { $0 } == [])
        try await eventually { try scratch.names(in: "state/keep") == [] }
    }

    // MARK: Autosave

    @Test func autosaveWaitsForQuietButNotForEver() async throws {
        let note = try await open()
        note.model.text = ""
        try await clock.advance(1.9, for: note)
        #expect(note.hasUnsavedChanges)
        try await clock.advance(0.1, for: note)
        #expect(try scratch.read("Doc/text.txt") == "" && !note.hasUnsavedChanges)
        for second in 1...10 {
            note.model.text += "x"
            try await clock.advance(1, for: note)
            #expect(try scratch.read("Doc/text.txt").count == (second < 10 ? 0 : 10))
        }
    }

    @Test func aFailedAutosaveShowsAndIsTriedAgainWithNoFurtherEdit() async throws {
        let isFull = Mutex(true)
        try await Interceptor { call, _ in isFull.withLock { $0 } ? Interceptor.fullDisk.intercept(call) : .proceed }
            .run {
                let note = try await open()
                note.model.text = "new"
                try await clock.advance(2, for: note)
                #expect(note.state == .saveFailed && note.saveError?.code == .noSpace)
                #expect(try scratch.names(in: "state/drafts").count == 1)
                try await clock.advance(2, for: note)
                isFull.withLock { $0 = false }
                try await clock.advance(4, for: note)
                #expect(note.state == .normal && !note.hasUnsavedChanges)
            }
        #expect(try scratch.read("Doc/text.txt") == "new")
        #expect(try scratch.names(in: "state/drafts") == [])
    }

    // MARK: Drafts

    /// Leaves the state folder as a crash of the document's process would.
    private func crash<Model>(_ note: PackageDocument<Model>) async throws {
        try scratch.shell("cp -a state crashed")
        try await note.closeWithoutSaving()
        try scratch.shell("rm -r state && mv crashed state")
    }

    @Test(arguments: [false, true]) func editsThatCouldNotBeSavedAreOfferedAfterACrash(changedSince: Bool) async throws
    {
        let lost = try await open()
        lost.model = Note(text: "unsaved")
        await expectFailure(.noSpace) { try await Interceptor.fullDisk.run { try await lost.save() } }
        #expect(try await open().recoveryDrafts == [], "a draft of an open document is not offered")
        try await crash(lost)
        if changedSince { try scratch.write(["Doc/text.txt": "new"]) }

        let note = try await open()
        try await note.restore(#require(note.recoveryDrafts.first))
        #expect(note.model.text == "unsaved" && note.model.image == nil)
        #expect(note.conflicts == (changedSince ? ["text.txt"] : []))
        try await note.resolve(.mine)
        try await note.close()
        #expect(try scratch.contents(of: "Doc") == ["text.txt": "unsaved"])
        #expect(try scratch.names(in: "state/drafts") == [])
    }

    @Test func aDraftKeepsUnknownFilesAndAllThatCanBeEncoded() async throws {
        try scratch.write(["chapters/1/text.md": "One", "chapters/1/unknown": "kept"], in: "Doc")
        let lost = try await scratch.document(Book.self)
        lost.edit("Rename") { _ = $0.chapters.rename("1", to: "2") }
        lost.model.notes["no extension"] = "would not be read again"
        await expectFailure(.invalidPath) { try await lost.save() }
        try await crash(lost)
        let book = try await scratch.document(Book.self)
        try await book.restore(#require(book.recoveryDrafts.first))
        try await book.close()
        #expect(try scratch.contents(of: "Doc/chapters") == ["2": "/", "2/text.md": "One", "2/unknown": "kept"])
    }

    @Test func theDraftOfADeletedPackageIsWhole() async throws {
        let lost = try await open()
        try scratch.shell("rm -r Doc")
        try await lost.refresh()
        lost.model.image = nil
        try await clock.advance(2, for: lost)
        try await crash(lost)
        let note = PackageDocument<Note>(options: lost.options)
        try await note.restore(#require(await PackageDocument<Note>.allRecoveryDrafts(options: note.options).first))
        #expect(note.model.text == "old")
        #expect(PackageDocument(note.model, options: note.options).hasUnsavedChanges)
    }

    @Test func anUntitledDocumentHasADraft() async throws {
        let options = scratch.documentOptions(clock)
        let lost = PackageDocument<Note>(options: options)
        lost.model.image = try FileContent(contentsOf: scratch.url("Doc/image.png"))
        try await clock.advance(2, for: lost)
        lost.model.text = "later"
        try await clock.advance(2, for: lost)
        try await crash(lost)
        #expect(await PackageDocument<Book>.allRecoveryDrafts(options: options) == [])
        let draft = try #require(await PackageDocument<Note>.allRecoveryDrafts(options: options).first)
        let note = PackageDocument<Note>(options: options)
        try await note.restore(draft)
        try await note.save(as: scratch.url("New"))
        #expect(try draft.url == nil && scratch.contents(of: "New") == ["text.txt": "later", "image.png": "pixels"])
    }

    @Test func aPrivateModelHasTheSameNameInEveryRun() {
        #expect(DraftManifest.modelName(of: Hidden.self) == "DocPackageTests.Hidden")
        #expect(DraftManifest.modelName(of: Book.Chapter.self) == "DocPackageTests.Book.Chapter")
    }
}

private struct Hidden {}
