import DocPackage

/// The table of contents. An item's `id` is how a save recognises it after a move, so keys that another app has added
/// to it move along.
struct Binder: Codable, Equatable, Sendable {
    struct Item: Codable, Equatable, Sendable {
        var id: UUID
        var title: String
        var children: [Item] = []

        var file: FileName { "\(id).md" }
    }

    var items: [Item] = []

    /// Every item in reading order, with its number, such as "2.1".
    var outline: [(item: Item, number: String)] {
        items.enumerated().flatMap { index, item in
            [(item, "\(index + 1)")]
                + Binder(items: item.children).outline.map { ($0.item, "\(index + 1).\($0.number)") }
        }
    }

    func item(numbered number: String) throws -> Item {
        guard let found = outline.first(where: { $0.number == number }) else {
            throw Mistake(description: "There is no chapter \(number).")
        }
        return found.item
    }

    /// A nil `parent` is the top level.
    mutating func insert(_ item: Item, into parent: UUID?, at position: Int) throws {
        let insert = { (siblings: inout [Item]) in siblings.insert(item, at: min(max(position, 0), siblings.count)) }
        guard let parent else { return insert(&items) }
        try change(parent) { siblings, index in insert(&siblings[index].children) }
    }

    mutating func remove(_ id: UUID) throws -> Item { try change(id) { $0.remove(at: $1) } }

    mutating func rename(_ id: UUID, to title: String) throws { try change(id) { $0[$1].title = title } }

    /// Throws for a move into the item itself. An edit that throws leaves the document as it was.
    mutating func move(_ id: UUID, into parent: UUID?, at position: Int) throws {
        try insert(remove(id), into: parent, at: position)
    }

    private mutating func change<Value>(_ id: UUID, _ body: (_ siblings: inout [Item], _ index: Int) -> Value) throws
        -> Value
    {
        func search(_ siblings: inout [Item]) -> Value? {
            for index in siblings.indices {
                if siblings[index].id == id { return body(&siblings, index) }
                if let value = search(&siblings[index].children) { return value }
            }
            return nil
        }
        guard let value = search(&items) else { throw Mistake(description: "A chapter cannot go there.") }
        return value
    }
}
