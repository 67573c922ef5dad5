import Testing

@testable import DocPackage

@Suite struct JSONDocumentTests {
    private func parse(_ text: String) throws -> JSONDocument {
        try JSONDocument(Data(text.utf8), path: .inPackage("info.json"))
    }

    private func patch(_ file: String, _ old: String, _ new: String) throws -> String {
        let patched = try parse(file).applyingChanges(from: Data(old.utf8), to: Data(new.utf8))
        return String(decoding: patched.data, as: UTF8.self)
    }

    @Test(arguments: [
        "\u{feff}{\r\n\t\"b\" : 1.50E+3 ,\r\n\t\"a\":[ 1,2, ],\"b\":\"\\u00e9\\/é\",\r\n}\r\n", " [ ] ", "-0",
        "[[],{ }]",
    ])
    func everyByteComesBack(text: String) throws {
        let document = try parse(text)
        #expect(document.data == Data(text.utf8))
        #expect((document.root.container?.value ?? document.root).bytes == document.root.bytes)
    }

    @Test func strictBytesAreStandardAndKeepTheLastDuplicate() throws {
        let document = try parse("\u{feff}{\"a\": [1, 2,], \"\\u0062\": [3], \"b\": [4.0],\r\n}")
        #expect(document.strictData == Data(#"{"a":[1,2],"b":[4.0]}"#.utf8))
        #expect(try JSONDecoder().decode([String: [Int]].self, from: document.strictData) == ["a": [1, 2], "b": [4]])
    }

    @Test(arguments: [
        ("{\r\n  \"é\": 1\r\n  \"b\": 2}", "line 3, column 3"), ("\u{feff}{\"é\": tru}", "line 1, column 7"),
        ("", "the file ends"), ("[1,,]", "column 4"), ("{} x", "column 4"), ("[01]", "column 3"),
        ("// note\n{}", "a comment"), (#"["C:\dir"]"#, "backslash"), ("[\"a\nb\"]", "closing quote"), ("[1.]", "digit"),
    ])
    func aFaultIsNamedWithItsPlace(text: String, message: String) {
        let error = expectError(.damaged) { try parse(text) }
        #expect(error?.path == "info.json" && error?.reason.contains(message) == true, "\(error?.reason ?? "")")
    }

    @Test func otherEncodingsAndDeepNestingAreRefused() throws {
        #expect(
            expectError(.damaged) { try JSONDocument(Data([0xFF, 0xFE, 0x31, 0])) }?.reason.contains("UTF-16") == true)
        #expect(expectError(.damaged) { try JSONDocument(Data([0x22, 0xE9, 0x22])) }?.reason.contains("UTF-8") == true)
        expectError(.limitExceeded) { try parse(String(repeating: "[", count: 100_000)) }
        let deep = { (leaf: String) in String(repeating: "[", count: 256) + leaf + String(repeating: "]", count: 256) }
        #expect(try patch(deep("1"), deep("1"), deep("2")) == deep("2"))
    }

    @Test func meaningIgnoresSpellingButNoDigitAndNoNormalForm() throws {
        let same = { (left: String, right: String) in try parse(left).root.means(parse(right).root) }
        #expect(try same(#"{"a":1.50,"b":"\ud83d\ude00\n"}"#, #"{ "b":"😀\u000a", "\u0061":15e-1 }"#))
        #expect(try !same("12345678901234567890", "12345678901234567891"))
        #expect(try !same("{\"\u{e9}\":1}", "{\"e\u{301}\":1}"))
        #expect(try !same(#""\ud800""#, #""\ud801""#))
        #expect(try !same("-1", "1") && !same("10", "1"))
    }

    @Test func aPatchTouchesOnlyWhatChanged() throws {
        let file = "\u{feff}{\r\n\t\"z\" : 1.0,\r\n\t\"other\" : null,\r\n\t\"n\" : {\"x\": 1, \"app\": 2},\r\n}\r\n"
        let old = #"{"default":0,"n":{"x":1},"z":1}"#
        #expect(try patch(file, old, old) == file)
        #expect(
            try patch(file, old, #"{"default":0,"l":[{"k":1}],"n":{"x":5},"z":1}"#)
                == "\u{feff}{\r\n\t\"z\" : 1.0,\r\n\t\"other\" : null,\r\n\t\"n\" : {\"x\": 5, \"app\": 2},\r\n"
                + "\t\"l\" : [\r\n\t\t{\r\n\t\t\t\"k\" : 1\r\n\t\t}\r\n\t],\r\n}\r\n")
        #expect(try patch(#"{"a": 1, "b": 2, "a": 3}"#, #"{"a":3,"b":2}"#, #"{"b":2}"#) == #"{"b": 2}"#)
        #expect(try patch(#"{"a": 1, "a": 3}"#, #"{"a":3}"#, #"{"a":4}"#) == #"{"a": 1, "a": 4}"#)
        #expect(try patch(#"{"a": null, "l": []}"#, #"{"l":[]}"#, #"{"a":1,"l":[1,2]}"#) == #"{"a": 1, "l": [1, 2]}"#)
        #expect(try patch("{}\r\n", "{}", "{\n  \"a\" : 1\n}") == "{\r\n  \"a\" : 1\r\n}\r\n")
    }

    @Test(arguments: [
        (#"[{"t":"pear"},{"t":"apple"}]"#, #"[{"t":"pear","x":2},{"t":"apple","x":1}]"#),
        (#"[{"t":"fig"},{"t":"pear"}]"#, #"[{"t":"fig","x":1},{"t":"pear","x":2}]"#),
        (#"[{"t":"pears"}]"#, #"[{"t":"pears","x":2}]"#),
        (#"[{"t":"pear"},{"t":"fig"}]"#, #"[{"t":"pear","x":2},{"t":"fig"}]"#),
        (#"[{"t":"fig"},{"t":"apples"},{"t":"pear"}]"#, #"[{"t":"fig"},{"t":"apples","x":1},{"t":"pear","x":2}]"#),
        (#"[{"t":"pear","n":1},{"t":"apple","n":1}]"#, #"[{"t":"pear","x":2,"n":1},{"t":"apple","x":1,"n":1}]"#),
    ])
    func unknownKeysFollowTheirElement(new: String, expected: String) throws {
        let file = #"[{"t":"apple","x":1},{"t":"pear","x":2}]"#
        #expect(try patch(file, #"[{"t":"apple"},{"t":"pear"}]"#, new) == expected)
    }

    @Test func anElementThatMovedAndChangedIsKnownByAMemberOfItsOwn() throws {
        let file = #"[{"t":"a","n":0,"x":1},{"t":"b"},{"t":"c"}]"#
        #expect(
            try patch(file, #"[{"t":"a","n":0},{"t":"b"},{"t":"c"}]"#, #"[{"t":"b"},{"t":"c"},{"t":"a","n":1}]"#)
                == #"[{"t":"b"},{"t":"c"},{"t":"a","n":1,"x":1}]"#)
    }

    @Test func anArrayThatTheModelSortsStaysAsItIsUntilItChanges() throws {
        let (file, old) = (#"{"l": [{"a": 2, "b": 0}, {"a": 1, "b": 0}]}"#, #"{"l":[{"a":1,"b":0},{"a":2,"b":0}]}"#)
        #expect(try patch(file, old, #"{"l":[{"b":0,"a":1},{"b":0,"a":2}]}"#) == file)
    }

    @Test func setsAndElementsThatDecodingDroppedAreFollowed() throws {
        #expect(try patch(#"["a", "b", "c"]"#, #"["c","a","b"]"#, #"["a","c"]"#) == #"["a", "c"]"#)
        let file = #"[{"k":"a","x":1},{"future":1},{"k":"b","x":2}]"#
        #expect(try patch(file, #"[{"k":"a"},{"k":"b"}]"#, #"[{"k":"b"}]"#) == #"[{"future":1},{"k":"b","x":2}]"#)
    }

    @Test func randomEditsReadBackAndKeepEachElementsUnknownKey() throws {
        struct Row: Codable, Equatable {
            var id: Int
            var tags: [Int]
            var note: String?
            var foreign: Int?
        }
        var chance = SeededGenerator(seed: 1)
        let (plain, pretty) = (JSONEncoder(), JSONEncoder())
        pretty.outputFormatting = .prettyPrinted
        for _ in 0..<150 {
            let old = (0..<Int.random(in: 0...6, using: &chance)).map { Row(id: $0, tags: [$0 % 2, 1], note: "n") }
            var new = old.filter { _ in chance.next() % 4 > 0 } + [Row(id: 9, tags: [])]
            for index in new.indices where chance.next() % 2 == 0 {
                new[index].tags = (0..<chance.next() % 4).map { _ in Int(chance.next() % 3) }
                new[index].note = [nil, "n", "\"é\n"].randomElement(using: &chance) ?? nil
            }
            new.shuffle(using: &chance)
            let marked = { (rows: [Row]) in
                rows.map { Row(id: $0.id, tags: $0.tags, note: $0.note, foreign: $0.id < 9 ? $0.id : nil) }
            }
            let saved = try JSONDocument(pretty.encode(marked(old)))
                .applyingChanges(from: plain.encode(old), to: plain.encode(new))
            #expect(try JSONDecoder().decode([Row].self, from: saved.data) == marked(new))
        }
    }
}
