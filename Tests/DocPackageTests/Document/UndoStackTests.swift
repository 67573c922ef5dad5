import Testing

@testable import DocPackage

@Suite struct UndoStackTests {
    @Test func cleanMeansTheVeryStateThatWasSaved() {
        var stack = UndoStack(Note())
        stack.edit("A") { $0.text = "a" }
        stack.markSaved()
        stack.undo()
        #expect(stack.changeCount == 1 && stack.redoName == "A")
        stack.edit("B") { $0.text = "b" }
        #expect(stack.changeCount == 2 && stack.redoName == nil)
        stack.undo()
        #expect(stack.changeCount == 1)
    }

    @Test func anEditThatThrowsOrChangesNothingIsNoStep() {
        var stack = UndoStack(Note(text: "a"))
        try? stack.edit("Throws") {
            $0.text = "b"
            throw PackageError.cancelled
        }
        stack.edit("Same") { $0.text = "a" }
        #expect(stack.model.text == "a" && stack.undoName == nil && stack.changeCount == 0)
    }

    @Test func typingCoalescesButNotAcrossASave() {
        var stack = UndoStack(Note())
        for letter in "abcd" {
            stack.edit("Typing", coalescing: true) { $0.text.append(letter) }
            if letter == "b" { stack.markSaved() }
        }
        stack.undo()
        #expect(stack.model.text == "ab" && stack.changeCount == 0)
        stack.undo()
        #expect(stack.model.text == "" && stack.undoName == nil)
    }

    @Test func aGroupIsOneStepEvenWithASaveInside() {
        var stack = UndoStack(Book())
        stack.beginGroup("Outer")
        stack.edit("A") { $0.preface = "a" }
        stack.markSaved()
        stack.beginGroup("Inner")
        stack.edit("B") { $0.notes["n.txt"] = "b" }
        stack.endGroup()
        stack.endGroup()
        #expect(stack.undoName == "Outer" && stack.changeCount > 0)
        stack.undo()
        #expect(stack.model == Book() && stack.undoName == nil && stack.changeCount > 0)
    }

    @Test func theOldestStepsGoAtALimit() {
        var bySteps = UndoStack(Note(), limit: UndoLimit(steps: 3))
        var byBytes = UndoStack(Note(), limit: UndoLimit(bytes: 25_000))
        for digit in 0..<10 {
            bySteps.edit("Set") { $0.text = "\(digit)" }
            byBytes.edit("Set") { $0.text = String(repeating: "\(digit)", count: 10_000) }
        }
        while bySteps.undo() || byBytes.undo() {}
        #expect(bySteps.model.text == "6" && bySteps.changeCount == 7)
        #expect(byBytes.model.text.first == "7")
    }

    @Test func aKeystrokeInALongTextCostsAFewBytes() {
        var stack = UndoStack(Note(text: String(repeating: "é", count: 100_000)), limit: UndoLimit(bytes: 20_000))
        let original = stack.model.text
        for index in 0..<100 {
            stack.edit("Key") {
                $0.text.insert("è", at: $0.text.utf8.index($0.text.startIndex, offsetBy: index * 1000))
            }
        }
        while stack.undo() {}
        #expect(Array(stack.model.text.utf8) == Array(original.utf8))
    }

    @Test func anEditOutsideUndoStaysUnlessItsFileIsUndone() {
        var stack = UndoStack(Book())
        stack.edit("Preface") { $0.preface = "long preface" }
        stack.edit("Note") { $0.notes["n.txt"] = "n" }
        var edited = stack.model
        (edited.settings.size, edited.preface) = (20, "x")
        _ = stack.recordOutsideUndo(edited)
        stack.undo()
        #expect(stack.model.preface == "x" && stack.model.notes.isEmpty)
        stack.undo()
        #expect(stack.model.preface == Book().preface && stack.model.settings.size == 20 && stack.changeCount > 0)
    }

    @Test(.timeLimit(.minutes(1))) func aStepTakesBackAnyNumberOfLaterEditsWithoutUndo() {
        var stack = UndoStack(Note(text: "old"))
        stack.edit("Replace") { $0.text = "new" }
        for count in 1...20_000 { _ = stack.recordOutsideUndo(Note(text: "new \(count)")) }
        stack.undo()
        #expect(stack.model.text == "old")
        stack.redo()
        #expect(stack.model.text == "new 20000")
    }
}
