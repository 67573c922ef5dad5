import Foundation
import Testing

@testable import DocPackage

/// Plays the document and another program against the core. The package is a tree in memory.
private struct Simulation {
    struct Model: PackageModel, Equatable {
        var numbers = PackageFolder<[Int]>()
        static var layout: [PackageField<Self>] { [.folder("numbers", \.numbers, of: .json, extension: "json")] }
        static var version: ModelVersion? { ModelVersion(2) }
    }

    var chance: SeededGenerator
    var disk: PackageTree
    var core: DocumentCore<Model>
    /// The files that the other program has written, and that the user has neither edited nor decided on since.
    var unseen: Set<PackagePath> = []
    /// What every version of the package must hold somewhere: unknown files, and damaged ones.
    var precious: [PackagePath: String] = ["unknown/0": "unknown 0"]
    var seen: Set<String> = []
    var log: [String] = []

    init(seed: Int) throws {
        chance = SeededGenerator(seed: seed)
        disk = try PackageTree(["version": "2\n", "numbers/a.json": "[0]", "unknown/0": "unknown 0"])
        core = DocumentCore(try Reading(opening: disk, at: nil), place: .present, options: DocumentOptions())
    }

    var isReadable: Bool { (try? disk.text(at: "version")) == "2\n" }

    mutating func pick<Value>(_ values: Value...) -> Value { values[Int.random(in: values.indices, using: &chance)] }

    mutating func play(_ step: Int) throws {
        let name: FileName = pick("a.json", "b.json", "c.json")
        let path = PackagePath(components: ["numbers", name])
        let move = Int.random(in: 0..<20, using: &chance)
        defer {
            let values = [core.model, core.saved.model].map { $0.numbers.map { "\($0.name)\($0.value)" }.joined() }
            log.append("\(step): move \(move) on \(name) gives \(values[0]) over \(values[1]), \(core.conflicts.paths)")
        }
        switch move {
        case 0...4: edit(name, step)
        case 5, 6: core.undo()
        case 7: core.redo()
        case 8, 9: try writeOutside(pick("[-\(step)]", "[-\(step)]", nil), to: path)
        case 10: try writeOutside("[damaged \(step)", to: path)
        case 11: try writeOutside("unknown \(step)", to: "unknown/\(step)")
        case 12: try writeOutside(isReadable ? pick("3\n", "", "2\n") : "2\n", to: "version")
        case 13, 14: try resolve()
        default: try save(editingMeanwhile: pick(nil, nil, name), step)
        }
        if !core.hasUnsavedChanges { try #require(core.model == core.saved.model && core.conflicts.isEmpty) }
    }

    mutating func edit(_ name: FileName, _ step: Int) {
        var edited = core.model
        let path = PackagePath(components: ["numbers", name])
        if edited.numbers[name] == (try? JSONDecoder().decode([Int].self, from: disk.data(at: path))) {
            unseen.remove(path)
        }
        edited.numbers[name] = pick(nil, [step], [step], [step])
        if pick(true, false, false, false, false) {
            core.recordOutsideUndo(edited)
        } else {
            core.record(edited, name: "Edit", coalescing: pick(true, false))
        }
    }

    mutating func writeOutside(_ text: String?, to path: PackagePath) throws {
        let (before, old) = (core.model, core.saved.model)
        try disk.set(text.map { .file(FileContent(text: $0)) }, atExactly: path)
        precious[path] = text?.contains(" ") == true ? text : nil
        if text != nil { unseen.insert(path) } else { unseen.remove(path) }
        core.adopt(try core.saved.reading(disk))
        if isReadable { try #require(!core.conflicts.paths.contains(.root)) }
        for name in before.numbers.names + old.numbers.names where before.numbers[name] != old.numbers[name] {
            try #require(core.model.numbers[name] == before.numbers[name], "an unsaved edit of \(name) is lost")
        }
    }

    mutating func resolve() throws {
        let paths = core.conflicts.paths
        guard !paths.isEmpty else { return }
        let result = Result {
            try pick(true, false) ? core.takeTheirs(at: paths) : core.keepMine(at: paths, named: "Keep")
        }
        guard case .success = result else { return try #require(core.conflicts.paths == paths) }
        try #require(isReadable)
        unseen.subtract(paths)
    }

    mutating func save(editingMeanwhile name: FileName?, _ step: Int) throws {
        try #require(isReadable == ((try? core.decideCopy()) != nil))
        switch core.decideSave() {
        case .blocked:
            seen.insert(isReadable ? "conflict" : "version")
            try #require(!isReadable || !core.conflicts.isEmpty)
        case .nothingToSave:
            seen.insert("nothing")
            try #require(isReadable && core.model == core.saved.model)
            core.skipSave()
        case .write(let request):
            let written = try request.reading()
            try check(written.tree, holds: request.model)
            core.beginSave()
            if let name { edit(name, step) }
            let outcome = pick("failed", "unconfirmed", "saved", "saved", "saved")
            seen.insert(outcome)
            core.endSave(outcome == "failed" ? .failed : outcome == "saved" ? .saved(written) : .unconfirmed(written))
            if outcome == "unconfirmed" { try #require(core.hasUnsavedChanges) }
            guard outcome != "failed" else { return }
            disk = written.tree
            // A damaged file may have been moved aside.
            let places = try disk.contents().map { (PackagePath($0.key), $0.value) }
            precious = Dictionary(uniqueKeysWithValues: places.filter { precious.values.contains($0.1) })
        }
    }

    private func check(_ tree: PackageTree, holds model: Model) throws {
        let (before, after) = (try disk.contents(), try tree.contents())
        try #require(isReadable && after["version"] == "2\n")
        for text in precious.values { try #require(after.values.contains(text), "\(text) is lost") }
        for path in unseen.map(\.description) where before[path]?.contains(" ") == false {
            try #require(after[path] == before[path], "their \(path) is overwritten unseen")
        }
        for name in ["a.json", "b.json", "c.json"] where after["numbers/\(name)"]?.contains("damaged") != true {
            let stored = try after["numbers/\(name)"].map { try JSONDecoder().decode([Int].self, from: Data($0.utf8)) }
            try #require(stored == model.numbers[FileName(name)], "\(name) is not what the model has")
        }
    }
}

@Suite struct DocumentCoreTests {
    @Test(arguments: 0..<6) func randomWorkLosesNothingOfEitherSide(batch: Int) throws {
        var seen: Set<String> = []
        for seed in batch * 25..<(batch + 1) * 25 {
            var simulation = try Simulation(seed: seed)
            for step in 1...80 {
                do { try simulation.play(step) } catch {
                    _ = Issue.record("seed \(seed):\n\(simulation.log.suffix(30).joined(separator: "\n"))\n\(error)")
                    return
                }
            }
            seen.formUnion(simulation.seen)
        }
        #expect(seen == ["conflict", "version", "nothing", "failed", "unconfirmed", "saved"])
    }

    @Test func onlyAnUntitledDocumentIsBuiltFromNothing() throws {
        let reading = try Reading<Note>(opening: PackageTree(["unknown": "kept"]), at: nil)
        var core = DocumentCore(reading, place: .deleted, options: DocumentOptions())
        guard case .blocked(.deleted) = core.decideSave() else {
            _ = Issue.record("it is saved in place")
            return
        }
        #expect(try core.decideCopy().tree().contents() == ["unknown": "kept"])
        core = DocumentCore(Reading(unsaved: Note()), place: .untitled, options: DocumentOptions())
        #expect(try core.decideCopy().tree().contents() == ["text.txt": ""])
    }
}
