// A writing app's document: 2,000 chapters with 50 MB of text, a JSON binder and a 300 MB attachment.
import DocPackage
import Foundation
import Observation
import Synchronization

struct Book: PackageModel {
    struct Item: Codable, Equatable {
        var id: UUID
        var title: String
        var children: [Item] = []

        var file: FileName { "\(id).md" }
    }

    struct Settings: Codable, Equatable { var font: String = "Serif" }

    var binder: [Item] = []
    var settings: Settings = Settings()
    var chapters: PackageFolder<LazyText> = [:]
    var attachments: PackageFolder<FileContent> = [:]

    static var layout: [PackageField<Self>] {
        [
            .json("binder.json", \.binder), .plist("Settings.plist", \.settings),
            .folder("chapters", \.chapters, of: .lazyText), .folder("attachments", \.attachments, of: .file),
            .external("Index"),
        ]
    }
}

/// A process of its own makes the book, so that the memory of the one that opens it can be measured.
func makeBook(at url: URL) throws {
    var book = Book(binder: (1...2000).map { Book.Item(id: UUID(), title: "Chapter \($0)") })
    let text = String(repeating: "It wasn’t at all like that. ", count: 834)
    for item in book.binder { book.chapters[item.file] = LazyText(text) }
    book.attachments["film.mov"] = FileContent(Data(count: 300_000_000))
    try PackageStore.create(at: url, tree: PackageTree(model: book))
}

@MainActor func openAndType(at url: URL) async throws -> [String: Double] {
    let before = try figure("rchar", in: "io")
    let start = ContinuousClock.now
    let book = try await PackageDocument<Book>.open(url)
    let opening = (ContinuousClock.now - start) / .milliseconds(1)
    try await book.refresh()
    let read = try figure("rchar", in: "io") - before
    var figures = [
        "open ms": opening, "open peak MB": try figure("VmHWM", in: "status") * 1024 / 1e6,
        "bytes read by opening beyond the binder": read
            - Double(try Data(contentsOf: url.appending(path: "binder.json")).count),
    ]

    let name = book.model.binder[7].file
    try await book.load(\.chapters[name])
    book[\.chapters, name]?.text? += "."
    let own = Atomic(0)
    let others = Atomic(0)
    let observe = { (read: () -> Any?) in
        withObservationTracking({ _ = read() }, onChange: { others.add(1, ordering: .relaxed) })
    }
    for item in book.model.binder where item.file != name { observe { book[\.chapters, item.file] } }
    observe { (book[\.binder], book[\.settings], book[\.attachments], book.canUndo, book.hasUnsavedChanges) }
    var times: [Double] = []
    for _ in 0..<2000 {
        withObservationTracking({ _ = book[\.chapters, name] }, onChange: { own.add(1, ordering: .relaxed) })
        times.append(await milliseconds { book[\.chapters, name]?.text? += "x" })
    }
    figures["own observers woken"] = Double(own.load(ordering: .relaxed))
    figures["other observers woken"] = Double(others.load(ordering: .relaxed))
    try await book.close()
    return figures.merging(summary("keystroke", times)) { $1 }
}

/// Moves the first of the binder's items to the end and saves, in turn with Foundation's coders and a plain durable
/// write. A `foreign` binder is one that another app wrote: on one line, with a key in each item that the model lacks.
@MainActor func reorder(at url: URL, foreign: Bool) async throws -> [String: Double] {
    let file = url.appending(path: "binder.json")
    if foreign {
        let items = try JSONSerialization.jsonObject(with: Data(contentsOf: file)) as? [[String: Any]] ?? []
        try JSONSerialization.data(withJSONObject: items.map { $0.merging(["label": 3]) { $1 } }).write(to: file)
    }
    let book = try await PackageDocument<Book>.open(url)
    var (saves, codings, syncs): ([Double], [Double], [Double]) = ([], [], [])
    for _ in 0..<41 {
        saves.append(
            try await milliseconds {
                book.edit("Move") { $0.binder.append($0.binder.removeFirst()) }
                try await book.save()
            })
        let data = try Data(contentsOf: file)
        codings.append(
            try await milliseconds { _ = try JSONEncoder().encode(JSONDecoder().decode([Book.Item].self, from: data)) })
        syncs.append(try await milliseconds { try writeDurably(data, in: url.deletingLastPathComponent()) })
    }
    try await book.close()
    let median = { (times: [Double]) in times.sorted()[times.count / 2] }
    let kind = foreign ? "foreign binder" : "binder"
    return [
        "\(kind) save ms": median(saves), "\(kind) decode and encode ms": median(codings),
        "\(kind) sync ms": median(syncs),
        "\(kind) save less sync, in decodes and encodes": (median(saves) - median(syncs)) / median(codings),
    ]
}

private func writeDurably(_ data: Data, in folder: URL) throws {
    let (new, final) = (folder.appending(path: "plain.new"), folder.appending(path: "plain"))
    try data.write(to: new)
    let (file, parent) = (open(new.path, O_RDONLY), open(folder.path, O_RDONLY))
    defer { _ = (close(file), close(parent)) }
    guard fsync(file) == 0, rename(new.path, final.path) == 0, fsync(parent) == 0 else { throw POSIXError(.EIO) }
}
