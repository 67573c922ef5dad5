import Observation
import Synchronization
import Testing

@testable import DocPackage

@MainActor @Suite struct SharedUndoTests {
    let scratch: Scratch
    let manager = StrictUndoManager()

    init() throws {
        scratch = try Scratch()
        try scratch.write(["Doc/preface.txt": "old"])
    }

    private func open(_ change: (inout DocumentOptions) -> Void = { _ in }) async throws -> PackageDocument<Book> {
        var options = scratch.documentOptions()
        change(&options)
        let book = try await scratch.document(Book.self, options)
        book.undoRegistrar = manager
        return book
    }

    /// What a text view with its own undo does when its text is set.
    private func type(_ text: String, into book: PackageDocument<Book>) {
        manager.register("View Typing", target: manager) { [old = book.model.preface] in type(old, into: book) }
        if manager.isUndoingOrRedoing { book.model.preface = text } else { book.editWithoutUndo { $0.preface = text } }
    }

    @Test(arguments: [false, true]) func undoingToTheSavedStateIsCleanWhoeverDrives(byManager: Bool) async throws {
        let book = try await open()
        let (undo, redo) = byManager ? (manager.undo, manager.redo) : (book.undo, book.redo)
        book.edit("Size") { $0.settings.size = 1 }
        type("saved", into: book)
        try await book.save()
        type("later", into: book)
        book.edit("Replace") { $0.preface = "replaced" }
        #expect(manager.undoNames == ["Size", "View Typing", "View Typing", "Replace"])
        undo()
        #expect(book.undoName == "View Typing" && book.redoName == "Replace" && book.hasUnsavedChanges)
        undo()
        #expect(book.model.preface == "saved" && !book.hasUnsavedChanges)
        undo()
        undo()
        #expect(book.model == Book(preface: "old") && book.hasUnsavedChanges && !book.canUndo)
        redo()
        redo()
        #expect(!book.hasUnsavedChanges)
        redo()
        redo()
        #expect(book.model.preface == "replaced" && !book.canRedo && manager.undoNames.count == 4)
    }

    @Test func typingJoinsAStepOnlyWhileThatIsTheManagersLatest() async throws {
        let book = try await open()
        for letter in "ab" { book.model.preface.append(letter) }
        manager.register("Zoom", target: manager) {}
        book.model.preface += "c"
        #expect(manager.undoNames == ["Typing", "Zoom", "Typing"] && manager.coalesced == 1)
        book.model.preface.removeLast()
        #expect(manager.undoNames == ["Typing", "Zoom"], "a step that comes to nothing is dropped")
    }

    @Test func aGroupTakesInTheManagersOwnActions() async throws {
        let book = try await open()
        book.group("Drag") {
            type("dragged", into: book)
            book.group("Inner") { book.model.settings.size = 1 }
            book.model.notes["a.txt"] = "a"
        }
        #expect(manager.undoNames == ["Drag"])
        book.undo()
        #expect(book.model == Book(preface: "old") && !book.hasUnsavedChanges && book.redoName == "Drag")
    }

    @Test func aPolicysStepAndAnUndoInterruptAGroup() async throws {
        let book = try await open { $0.conflictPolicy = .theirs }
        book.beginGroup("Drag")
        book.model.preface = "mine"
        try scratch.write(["Doc/preface.txt": "theirs"])
        try await book.refresh()
        #expect(manager.undoNames == ["Drag", "Use Their Version"])
        book.undo()
        book.endGroup()
        #expect(book.model.preface == "mine")
    }

    @Test func theManagerHasExactlyTheStepsThatTheDocumentHas() async throws {
        let book = try await open { $0.undoLimit.steps = 2 }
        book.undoRegistrar = nil
        for size in 1...2 { book.edit("\(size)") { $0.settings.size = size } }
        book.undo()
        book.undoRegistrar = manager
        #expect(manager.undoNames == ["1"] && !book.canRedo)
        for size in 3...4 { book.edit("\(size)") { $0.settings.size = size } }
        #expect(manager.undoNames == ["3", "4"])
        try await book.close()
        #expect(manager.undoNames == [] && book.undoRegistrar == nil)
    }

    @Test func aViewsOwnTypingWakesTheEditMenu() async throws {
        let book = try await open()
        let isWoken = Atomic(false)
        withObservationTracking({ _ = book.canUndo }, onChange: { isWoken.store(true, ordering: .relaxed) })
        type("typed", into: book)
        #expect(isWoken.load(ordering: .relaxed) == true)
    }
}
