import DocPackage

/// A book on disk:
///
///     binder.json       the order and nesting of the chapters, and their titles
///     Settings.plist
///     chapters/ID.md    one file for each item of the binder, which keeps its name through moves and renames
///     attachments/
///     Index/            a SQLite database, which the document leaves to `SearchIndex`
struct Book: PackageModel {
    struct Settings: Codable, Equatable {
        var title: String = "Untitled"
        var font: String = "Serif"
    }

    var binder: Binder = Binder()
    var settings: Settings = Settings()
    var chapters: PackageFolder<LazyText> = [:]
    var attachments: PackageFolder<FileContent> = [:]

    static var layout: [PackageField<Self>] {
        [
            .json("binder.json", \.binder), .plist("Settings.plist", \.settings),
            .folder("chapters", \.chapters, of: .lazyText, extension: "md"),
            .folder("attachments", \.attachments, of: .file), .external("Index"),
        ]
    }

    // The binder and the chapters change in one edit, so one undo step and one save cover both.

    mutating func addChapter(titled title: String, to parent: UUID?) throws {
        let item = Binder.Item(id: UUID(), title: title)
        try binder.insert(item, into: parent, at: .max)
        chapters[item.file] = LazyText()
    }

    /// Removes the chapters below it too. None of them is read, and an undo brings them back.
    mutating func removeChapter(_ id: UUID) throws {
        for (item, _) in Binder(items: [try binder.remove(id)]).outline { chapters[item.file] = nil }
    }
}

struct Mistake: Error, CustomStringConvertible {
    let description: String
}
