// The document layer of a writing app. It takes one command a line from standard input.
// usage: BookEditor BOOK
import DocPackage
import Foundation

@MainActor func edit(_ url: URL) async throws {
    let options = DocumentOptions(
        autosave: nil, conflictPolicy: .merge, store: PackageStore.Options(history: PackageHistory.Options()))
    let book: PackageDocument<Book>
    do {
        book = try await .openShared(url, options: options)
    } catch PackageError.Code.notFound {
        book = try await .create(at: url, options: options)
    }
    if let draft = book.recoveryDrafts.first { try await book.restore(draft) }
    let window = Window(book)
    // Waiting for a line must not hold the main actor, on which the document adopts other programs' changes.
    while let line = await Task.detached(operation: { readLine() }).value {
        do { try await window.run(line) } catch { print(error) }
        for notice in book.notices { print(notice) }
        book.notices = []
    }
    try await window.close()
}

guard CommandLine.arguments.count == 2 else {
    print("usage: BookEditor BOOK")
    exit(2)
}
do {
    try await edit(URL(filePath: CommandLine.arguments[1]))
} catch {
    print(error)
    exit(1)
}
