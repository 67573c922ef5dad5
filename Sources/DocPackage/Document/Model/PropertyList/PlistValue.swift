/// A value of a property list, with all that its file says of it.
///
/// The toolchain's coders cannot carry a value of unknown type: they take `<real>1</real>` for an integer, and have no
/// way to a keyed archive's references. So a scalar is kept as its bytes, and is never encoded again.
struct PlistValue {
    enum Kind { case scalar, array, dictionary }

    /// An element of an array, whose key is empty, or a member of a dictionary.
    struct Item {
        /// In XML, the space and the comments before the item.
        var lead: Bytes = []
        /// The key as text.
        var key: Bytes = []
        /// The key as the file has it. In XML that takes in all up to the value.
        var spelling: Bytes = []
        var value: PlistValue
    }

    let kind: Kind
    /// A scalar as the file has it, or the tag that opens a container in XML.
    var spelling: Bytes = []
    /// Bytes that are equal for scalars that are equal, within one form of file.
    var meaning: Bytes = []
    var items: [Item] = []
    /// In XML, the space and the comments after the last item.
    var tail: Bytes = []

    /// The index of each key. Of duplicates the last counts.
    private var places: [Bytes: Int] { Dictionary(items.enumerated().map { ($1.key, $0) }) { $1 } }

    private func means(_ other: PlistValue) -> Bool {
        guard kind == other.kind, meaning == other.meaning, items.count == other.items.count else { return false }
        guard kind == .dictionary else { return zip(items, other.items).allSatisfy { $0.value.means($1.value) } }
        let places = other.places
        return items.allSatisfy { item in places[item.key].map { item.value.means(other.items[$0].value) } == true }
    }

    /// This value of a file, with the differences between two encodings of a model applied, and all else as it was.
    func applyingChanges(from old: PlistValue?, to new: PlistValue) -> PlistValue {
        if (old ?? self).means(new) { return self }
        guard let old, kind != .scalar, old.kind == kind, new.kind == kind else { return new }
        var patched = self
        patched.items = kind == .dictionary ? members(from: old, to: new) : elements(from: old, to: new)
        if items.isEmpty, tail.isEmpty { patched.tail = new.tail }
        return patched
    }

    private func item(_ index: Int, from old: PlistValue?, to new: PlistValue) -> Item {
        var item = items[index]
        item.value = item.value.applyingChanges(from: old, to: new)
        return item
    }

    private func members(from old: PlistValue, to new: PlistValue) -> [Item] {
        let (before, after, found) = (old.places, new.places, places)
        let kept = items.indices.compactMap { index -> Item? in
            let previous = before[items[index].key].map { old.items[$0].value }
            guard let place = after[items[index].key] else { return previous == nil ? items[index] : nil }
            // Readers differ on which of two equal keys counts, so both change.
            return item(index, from: previous, to: new.items[place].value)
        }
        // A default that the file leaves out stays out until it changes.
        return kept
            + new.items.filter { item in
                found[item.key] == nil && before[item.key].map { old.items[$0].value.means(item.value) } != true
            }
    }

    private func elements(from old: PlistValue, to new: PlistValue) -> [Item] {
        let json = { (array: PlistValue) in array.items.map { JSONValue(checked: $0.value.json[...]) } }
        return JSONAlignment.plan(from: json(old), to: json(new), in: json(self)).map { source in
            switch source {
            case .unknown(let index): items[index]
            case .carried(let index, let before, let after):
                item(index, from: old.items[before].value, to: new.items[after].value)
            case .added(let index): new.items[index]
            }
        }
    }

    /// The same shape as JSON, by which the elements of arrays are matched.
    private var json: [UInt8] {
        guard kind != .scalar else { return Self.quoted(meaning) }
        let parts = items.map { (kind == .dictionary ? Self.quoted($0.key) + ":".utf8 : []) + $0.value.json }
        let brackets = Array((kind == .dictionary ? "{}" : "[]").utf8)
        return [brackets[0]] + parts.joined(separator: ",".utf8) + [brackets[1]]
    }

    /// A JSON string that differs wherever the bytes do.
    private static func quoted(_ bytes: Bytes) -> [UInt8] {
        var text = [UInt8(ascii: "\"")]
        for byte in bytes {
            let isPlain = (0x20..<0x7F).contains(byte) && !#""\%"#.utf8.contains(byte)
            text += isPlain ? [byte] : [UInt8(ascii: "%"), 0x41 + byte >> 4, 0x41 + byte & 15]
        }
        return text + [UInt8(ascii: "\"")]
    }
}

extension PackageError {
    static func damagedPlist(_ reason: String, code: Code = .damaged) -> PackageError {
        PackageError(
            code, at: .unknown, reason: "the property list cannot be read: \(reason)",
            suggestion: "Correct the file, or restore it from a copy")
    }

    static let plistTooDeep: PackageError = damagedPlist(
        "it is nested more than \(MergeLimits.nesting / 2) deep", code: .limitExceeded)
}
