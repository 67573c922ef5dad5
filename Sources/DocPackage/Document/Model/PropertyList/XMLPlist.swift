/// An XML property list that keeps every byte: its encoding, layout, comments and the order of its keys.
struct XMLPlist {
    private let encoding: TextEncoding
    /// All before the top value, and all after it.
    private let (head, tail): (Bytes, Bytes)
    var root: PlistValue

    /// Throws `damaged`, with the line, or `limitExceeded`.
    init(_ data: Data) throws {
        encoding = TextEncoding(of: data)
        let bytes = Bytes(text: try encoding.decode(data))
        var scanner = Scanner(all: bytes, rest: bytes)
        let prolog = try scanner.skipTrivia()
        if let declared = String(decoding: prolog, as: UTF8.self).lowercased().split(separator: "encoding=").dropFirst()
            .first,
            !declared.dropFirst().hasPrefix("utf-")
        {
            throw PackageError(
                .damaged, at: .unknown, reason: "the property list is not in UTF-8 or UTF-16",
                suggestion: "Save it as UTF-8")
        }
        guard scanner.rest.starts(with: "<plist".utf8) else {
            throw scanner.fault("it is neither XML with a <plist> nor binary")
        }
        _ = try (scanner.tag(), scanner.skipTrivia())
        head = bytes[..<scanner.rest.startIndex]
        root = try scanner.value(depth: 0)
        tail = scanner.rest
        _ = try scanner.skipTrivia()
        guard try scanner.tag().name == "/plist" else { throw scanner.fault("</plist> is missing") }
    }

    var data: Data { encoding.encode(String(decoding: head + Self.bytes(of: root) + tail, as: UTF8.self)) }

    /// The value alone, in UTF-8, for the toolchain's decoder.
    var plainData: Data { Data(#"<?xml version="1.0"?><plist>"#.utf8) + Self.bytes(of: root) + "</plist>".utf8 }

    /// A value from the toolchain's encoder, which ends lines with LF and indents with tabs, laid out as this file is.
    func restyling(_ value: PlistValue) -> PlistValue {
        let lineEnd: Bytes = head.contains(.carriageReturn) ? [.carriageReturn, .lineFeed] : [.lineFeed]
        let margin = head.indentation?.filter { $0 == 0x20 || $0 == 0x09 } ?? []
        let step =
            root.items.first?.lead.indentation?.prefix { $0 == 0x20 || $0 == 0x09 }.dropFirst(margin.count) ?? [0x09]
        func space(_ bytes: Bytes) -> Bytes {
            Bytes(bytes.flatMap { $0 == .lineFeed ? lineEnd + margin : $0 == 0x09 ? step : [$0] })
        }
        func restyled(_ value: PlistValue) -> PlistValue {
            var value = value
            value.tail = space(value.tail)
            value.items = value.items.map { item in
                let gap = item.spelling.lastIndex(of: UInt8(ascii: ">")).map { $0 + 1 } ?? item.spelling.endIndex
                return PlistValue.Item(
                    lead: space(item.lead), key: item.key,
                    spelling: item.spelling[..<gap] + space(item.spelling[gap...]),
                    value: restyled(item.value))
            }
            return value
        }
        return restyled(value)
    }

    private static func bytes(of value: PlistValue) -> [UInt8] {
        var bytes: [UInt8] = []
        func append(_ value: PlistValue) {
            let isEmptyTag = value.spelling.suffix(2).elementsEqual("/>".utf8)
            guard value.kind != .scalar, !(isEmptyTag && value.items.isEmpty) else {
                bytes += value.spelling
                return
            }
            bytes += isEmptyTag ? value.spelling.dropLast(2) + ">".utf8 : value.spelling
            for item in value.items {
                bytes += item.lead
                bytes += item.spelling
                append(item.value)
            }
            bytes += value.tail
            bytes += (value.kind == .array ? "</array>" : "</dict>").utf8
        }
        append(value)
        return bytes
    }
}

/// Finds where the values of an XML property list begin and end. What a scalar says is for the toolchain to check.
private struct Scanner {
    private static let scalars: Set<String> = ["string", "integer", "real", "true", "false", "date", "data"]
    private static let entities: [String: Unicode.Scalar] = [
        "lt": "<", "gt": ">", "amp": "&", "quot": "\"", "apos": "'",
    ]

    let all: Bytes
    var rest: Bytes

    func fault(_ reason: String) -> PackageError {
        .damagedPlist("at line \(all[..<rest.startIndex].count { $0 == .lineFeed } + 1), \(reason)")
    }

    /// Moves past `end`, and returns what came before it.
    private mutating func take(through end: String) throws -> Bytes {
        let (first, start) = (end.utf8.first, rest.startIndex)
        guard let index = rest.indices.first(where: { rest[$0] == first && rest[$0...].starts(with: end.utf8) }) else {
            throw fault("the file ends where \(end) should follow")
        }
        rest = rest[index...].dropFirst(end.utf8.count)
        return all[start..<index]
    }

    /// Moves over space, comments and declarations, and returns them.
    mutating func skipTrivia() throws -> Bytes {
        let start = rest.startIndex
        while true {
            rest = rest.drop { $0 <= 0x20 }
            guard
                let end = [("<!--", "-->"), ("<?", "?>"), ("<!DOCTYPE", ">")].first(where: {
                    rest.starts(with: $0.0.utf8)
                })?.1
            else { return all[start..<rest.startIndex] }
            _ = try take(through: end)
        }
    }

    mutating func tag() throws -> (name: String, isEmpty: Bool) {
        guard rest.first == UInt8(ascii: "<") else {
            throw fault(rest.isEmpty ? "the file ends too soon" : "there is text where a tag should be")
        }
        let inside = try take(through: ">").dropFirst()
        let isEmpty = inside.last == .slash
        return (String(decoding: inside.dropLast(isEmpty ? 1 : 0).prefix { $0 > 0x20 }, as: UTF8.self), isEmpty)
    }

    mutating func value(depth: Int) throws -> PlistValue {
        let start = rest.startIndex
        let (name, isEmpty) = try tag()
        guard name == "dict" || name == "array" else {
            guard Self.scalars.contains(name) else { throw fault("there is <\(name)> where a value should be") }
            let text = isEmpty ? [] : try text(closedBy: name)
            let meaning = name == "string" ? text : text.filter { $0 > 0x20 }
            return PlistValue(kind: .scalar, spelling: all[start..<rest.startIndex], meaning: "\(name):".utf8 + meaning)
        }
        guard depth < MergeLimits.nesting / 2 else { throw PackageError.plistTooDeep }
        var container = PlistValue(kind: name == "dict" ? .dictionary : .array, spelling: all[start..<rest.startIndex])
        if isEmpty { return container }
        while true {
            let lead = try skipTrivia()
            if rest.starts(with: "</".utf8) {
                guard try tag().name == "/\(name)" else { throw fault("</\(name)> is missing") }
                container.tail = lead
                return container
            }
            let keyStart = rest.startIndex
            let key = container.kind == .dictionary ? try key() : []
            let spelling = all[keyStart..<rest.startIndex]
            container.items.append(
                PlistValue.Item(lead: lead, key: key, spelling: spelling, value: try value(depth: depth + 1)))
        }
    }

    private mutating func key() throws -> Bytes {
        guard case (let name, let isEmpty) = try tag(), name == "key" else { throw fault("a value has no <key>") }
        let key = isEmpty ? [] : try text(closedBy: name)
        _ = try skipTrivia()
        return key
    }

    private mutating func text(closedBy name: String) throws -> Bytes {
        var text: Bytes = []
        while true {
            let plain = rest.prefix { $0 != UInt8(ascii: "<") && $0 != UInt8(ascii: "&") }
            text += plain
            rest = rest[plain.endIndex...]
            if rest.first == UInt8(ascii: "&") {
                text += try entity().utf8
            } else if rest.starts(with: "<![CDATA[".utf8) {
                text += try take(through: "]]>").dropFirst(9)
            } else {
                guard try tag().name == "/\(name)" else { throw fault("</\(name)> is missing") }
                return text
            }
        }
    }

    private mutating func entity() throws -> Unicode.Scalar {
        let name = String(decoding: rest.dropFirst().prefix(12).prefix { $0 != UInt8(ascii: ";") }, as: UTF8.self)
        let number =
            name.hasPrefix("#x")
            ? UInt32(name.dropFirst(2), radix: 16) : name.hasPrefix("#") ? UInt32(name.dropFirst()) : nil
        guard let scalar = Self.entities[name] ?? number.flatMap(Unicode.Scalar.init) else {
            throw fault("an & must be written as &amp;")
        }
        _ = try take(through: ";")
        return scalar
    }
}
