import DocPackage
import Foundation

/// What a window of the app would do. Each command stands for a menu item or a gesture.
@MainActor final class Window {
    private static let commands: String = """
        title TEXT, add PARENT TITLE, name CHAPTER TITLE, move CHAPTER PARENT POSITION, remove CHAPTER, read CHAPTER, \
        write CHAPTER TEXT, attach FILE, locate ATTACHMENT, find TEXT, undo, redo, save [NAME], duplicate PATH, \
        rename NAME, export FILE, saves, show. A chapter is a number such as 2.1, and the parent 0 is the book
        """

    private let book: PackageDocument<Book>
    private var index: SearchIndex?

    init(_ book: PackageDocument<Book>) { self.book = book }

    func run(_ line: String) async throws {
        let words = line.split(separator: " ").map(String.init)
        let rest = { (first: Int) in words.dropFirst(first).joined(separator: " ") }
        let item = { [book] (word: Int) in try book[\.binder].item(numbered: words[word]) }
        let parent = { (word: Int) in words[word] == "0" ? nil : try item(word).id }
        switch (words.first, words.count) {
        case ("title", 2...): book.set(\.settings.title, to: rest(1), named: "Title")
        case ("add", 3...): try book.edit("New Chapter") { try $0.addChapter(titled: rest(2), to: parent(1)) }
        case ("name", 3...): try book.edit("Rename Chapter") { try $0.binder.rename(item(1).id, to: rest(2)) }
        case ("move", 4):
            guard let position = UInt16(words[3]) else { throw Mistake(description: "A position is a number from 1.") }
            try book.edit("Move Chapter") { try $0.binder.move(item(1).id, into: parent(2), at: Int(position) - 1) }
        case ("remove", 2): try book.edit("Remove Chapter") { try $0.removeChapter(item(1).id) }
        case ("read", 2): print(try await book.load(\.chapters[item(1).file]) ?? "", terminator: "")
        case ("write", 3...): try await type(rest(2) + "\n", into: item(1).file)
        case ("attach", 2...): try await attach(URL(filePath: rest(1)))
        case ("locate", 2...): print(try await book.fileURL(at: "attachments/\(rest(1))").path)
        case ("find", 2...): try await find(rest(1))
        case ("undo", 1): book.undo()
        case ("redo", 1): book.redo()
        case ("save", 1): try await book.save()
        case ("save", _): try await book.save(named: rest(1))
        case ("duplicate", 2...): book.notices += try await book.duplicate(to: URL(filePath: rest(1)))
        case ("rename", 2...):
            // SQLite finds its log by the database's path, so it must not be open during a move.
            index = nil
            try await book.rename(to: FileName(rest(1)))
        case ("export", 2...): book.notices += try await book.export(to: URL(filePath: rest(1)))
        case ("saves", 1): try await listSaves()
        case ("show", 1): show()
        default: print("The commands are: \(Self.commands).")
        }
    }

    func close() async throws {
        try await book.close()
        index = nil
    }

    private func type(_ text: String, into file: FileName) async throws {
        let old = try await book.load(\.chapters[file]) ?? ""
        book[\.chapters, file] = LazyText(old + text)
    }

    private func attach(_ url: URL) async throws {
        let content = try await FileContent(copying: url)
        book.edit("Attach") { $0.attachments[FileName(url.lastPathComponent)] = content }
    }

    private func find(_ phrase: String) async throws {
        if index == nil, let url = book.url { index = try SearchIndex(in: url) }
        let files = try await index?.search(for: phrase, in: book[\.chapters]) ?? []
        for (item, number) in book[\.binder].outline where files.contains(item.file) { print(number, item.title) }
    }

    private func listSaves() async throws {
        guard let url = book.url else { return }
        for step in try await PackageHistory(of: url, options: book.options.store).steps() {
            print(step.name)
        }
    }

    private func show() {
        print("\(book[\.settings.title]) (\(book.hasUnsavedChanges ? "unsaved" : "saved"))")
        for (item, number) in book[\.binder].outline { print(number, item.title) }
        for name in book.names(in: \.attachments) { print("+", name) }
    }
}
