// Measures an open document through the public API, and prints JSON objects.
// usage: DocumentBench keystrokes|files|make-book|book FOLDER
//        DocumentBench saves|swaps PACKAGE
import DocPackage
import Foundation

struct Album: PackageModel {
    var text: String = ""
    var assets: PackageFolder<FileContent> = [:]
    static var layout: [PackageField<Self>] { [.text("text.txt", \.text), .folder("assets", \.assets, of: .file)] }
}

/// A number from one of this process's files in /proc.
func figure(_ name: String, in file: String) throws -> Double {
    let line = try String(contentsOfFile: "/proc/self/\(file)", encoding: .utf8).split(separator: "\n").first {
        $0.hasPrefix(name)
    }
    return line.flatMap { Double($0.filter(\.isNumber)) } ?? -1
}

@MainActor func milliseconds(_ work: @MainActor () async throws -> Void) async rethrows -> Double {
    let start = ContinuousClock.now
    try await work()
    return (ContinuousClock.now - start) / .milliseconds(1)
}

func summary(_ name: String, _ times: [Double]) -> [String: Double] {
    let sorted = times.sorted()
    return ["\(name) median ms": sorted[sorted.count / 2], "\(name) 99% ms": sorted[sorted.count * 99 / 100]]
}

/// 10,000 keystrokes all over a 1 MB text, each an undo step that is kept.
@MainActor func keystrokes(at url: URL) async throws -> [String: Double] {
    let start = String(repeating: "All work and no play. ", count: 47_000)
    let document = try await PackageDocument.create(
        at: url, model: Album(text: start), options: DocumentOptions(undoLimit: UndoLimit(steps: 10_000)))
    var times: [Double] = []
    for key in 0..<10_000 {
        let index = document.model.text.utf8.index(document.model.text.startIndex, offsetBy: key * 7919 % 1_000_000)
        times.append(await milliseconds { document.edit("Key") { $0.text.insert("x", at: index) } })
        if key % 100 == 0 { try await document.save() }
    }
    while document.canUndo { document.undo() }
    precondition(document.model.text == start)
    try await document.close()
    return summary("keystroke", times).merging(["peak MB": try figure("VmHWM", in: "status") / 1024]) { $1 }
}

/// A document with 10,000 lazy files of 4 KiB in one folder.
@MainActor func files(at url: URL) async throws -> [String: Double] {
    var album = Album()
    for index in 0..<10_000 { album.assets["\(index).bin"] = FileContent(Data(count: 4096)) }
    try await PackageDocument.create(at: url, model: album).close()
    let before = try figure("rchar", in: "io")
    let start = ContinuousClock.now
    let document = try await PackageDocument<Album>.open(url)
    let opening = (ContinuousClock.now - start) / .milliseconds(1)
    try await document.refresh()
    let read = try figure("rchar", in: "io") - before
    var times: [Double] = []
    for index in 0..<1000 {
        times.append(
            await milliseconds { document.edit("Replace") { $0.assets["\(index * 7).bin"] = FileContent(text: "new") } }
        )
    }
    try await document.close()
    return summary("edit", times).merging(["open ms": opening, "bytes read by opening": read]) { $1 }
}

/// For each line of input, writes 4 KiB to each of the paths on it and saves.
@MainActor func saves(at url: URL, commit: CommitPolicy) async throws {
    var options = DocumentOptions()
    options.store.commit = commit
    let document = try await PackageDocument<PackageTree>.open(url, options: options)
    try report([:])
    while let line = await Task.detached(operation: { readLine() }).value {
        let bytes = Data(UUID().uuidString.padding(toLength: 4096, withPad: ".", startingAt: 0).utf8)
        let took = try await milliseconds {
            try document.edit("Write") { tree in
                for path in line.split(separator: " ") { try tree.write(bytes, to: PackagePath(String(path))) }
            }
            try await document.save()
        }
        try report(["ms": took])
    }
    let closing = try await milliseconds { try await document.close() }
    try report(["close ms": closing, "peak MB": try figure("VmHWM", in: "status") * 1024 / 1e6])
}

func report(_ figures: [String: Double]) throws {
    try FileHandle.standardOutput.write(
        contentsOf: JSONSerialization.data(withJSONObject: figures, options: .sortedKeys) + [10])
}

let (work, place): (String, URL) = (CommandLine.arguments[1], URL(filePath: CommandLine.arguments[2]))
if work == "saves" || work == "swaps" {
    try await saves(at: place, commit: work == "swaps" ? .swap : .automatic)
} else if work == "make-book" {
    try makeBook(at: place.appending(path: "Bench.novel"))
} else if work == "book" {
    let url = place.appending(path: "Bench.novel")
    try report(await openAndType(at: url))
    for foreign in [false, true] { try report(await reorder(at: url, foreign: foreign)) }
} else {
    let url = place.appending(path: "Bench.mydoc")
    try report(work == "keystrokes" ? await keystrokes(at: url) : await files(at: url))
    try FileManager.default.removeItem(at: url)
}
