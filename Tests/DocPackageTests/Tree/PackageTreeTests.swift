import Testing

@testable import DocPackage

@Suite struct PackageTreeTests {
    @Test func aReadOfNoBytesTakesNone() throws {
        let reader = try FileContent(text: "ab").reader()
        #expect(try reader.read(upToCount: 0) == Data() && reader.read(upToCount: -1) == Data())
        #expect(try reader.read() == Data("ab".utf8))
    }

    @Test func aCopyIsASnapshot() throws {
        var tree = try PackageTree(["a/b": "1", "c": "2"])
        let snapshot = tree
        try tree.move("a", to: "x/y")
        try tree.append("3", to: "c")
        try tree.copy("c", to: "d")
        #expect(try snapshot.contents() == ["a": "/", "a/b": "1", "c": "2"])
        #expect(try tree.contents() == ["x": "/", "x/y": "/", "x/y/b": "1", "c": "23", "d": "23"])
    }

    @Test func aRefusedEditLeavesTheTreeAsItWas() throws {
        var tree = try PackageTree(["a/b": "1", "c": "2"])
        try tree.createSymlink(at: "door", to: "..")
        let before = tree
        let long = PackagePath(String(repeating: "n", count: 256))
        for path in ["../x", "/x", "a/../x", "door/x", "a\0b", long] as [PackagePath] {
            expectError(.invalidPath) { try tree.write("y", to: path) }
            expectError(.invalidPath) { try tree.move("c", to: path) }
        }
        expectError(.invalidPath) { try tree.move("a", to: "a/in") }
        expectError(.invalidPath) { try tree.remove(.root) }
        expectError(.alreadyExists) { try tree.move("c", to: "a/b") }
        expectError(.alreadyExists) { try tree.move("c", to: "c") }
        expectError(.alreadyExists) { try tree.copy("c", to: "a") }
        expectError(.notAFolder) { try tree.move("c", to: "a/b/c") }
        expectError(.notAFile) { try tree.write("y", to: "a") }
        expectError(.notAFile) { try tree.write("y", to: "door") }
        expectError(.notFound) { try tree.remove("missing") }
        expectError(.limitExceeded) { try tree.write("y", to: PackagePath(String(repeating: "d/", count: 20_000))) }
        #expect(PackageNode.areIdentical(tree.root, before.root))
    }

    @Test func aTypedNameMatchesExactlyOrItsOnlyEquivalent() throws {
        var tree = try PackageTree(["u\u{308}ber": "decomposed"])
        #expect(try tree.text(at: "\u{fc}ber") == "decomposed")
        try tree.set(.file(FileContent(text: "composed")), atExactly: "\u{fc}ber")
        #expect(try tree.list().count == 2)
        #expect(try tree.text(at: "\u{fc}ber") == "composed")
        #expect(try tree.text(at: "u\u{308}ber") == "decomposed")
    }

    @Test func aMoveCanChangeTheNormalFormOfAName() throws {
        var tree = try PackageTree(["u\u{308}ber": "x"])
        try tree.move("u\u{308}ber", to: "\u{fc}ber")
        #expect(try tree.list().map(\.path.bytes) == [Array("\u{fc}ber".utf8)])
    }

    @Test func aDiffSkipsWhatIsSharedWithoutLoadingIt() throws {
        var old = try PackageTree(["same": "1", "edited": "1", "gone/x": "1", "kind": "1"])
        try old.put(
            PackageNode(.folder(Lazy(loading: { throw PackageError.changedOnDisk(PackagePath("loaded")) }))), at: "lazy"
        )
        var new = old
        try new.write("1", to: "same")
        try new.write("2", to: "edited")
        try new.remove("gone")
        try new.put(.folder, at: "kind")
        try new.write("", to: "new/file")
        #expect(
            try new.changes(from: old).map(\.description) == [
                "modified edited", "removed gone", "modified kind", "added new",
            ])
    }

    @Test func aLargeFolderAgreesWithADictionary() throws {
        var chance = SeededGenerator(seed: 1)
        var (tree, model) = (PackageTree(), [String: String]())
        for step in 0..<3000 {
            let (before, name) = (tree, String(Int.random(in: 0..<600, using: &chance)))
            let removes = model[name] != nil && step % 3 == 0
            let kind: PackageChange.Kind = removes ? .removed : model[name] == nil ? .added : .modified
            model[name] = removes ? nil : "\(step)"
            if removes { try tree.remove(PackagePath(name)) } else { try tree.write("\(step)", to: PackagePath(name)) }
            if step % 20 == 0 { #expect(try tree.changes(from: before) == [PackageChange(kind, PackagePath(name))]) }
        }
        #expect(try tree.contents() == model)
        #expect(try tree.list().map(\.path.description) == model.keys.sorted())
    }

    @Test func textKeepsItsByteOrderMarkAndRefusesOtherEncodings() throws {
        var tree = PackageTree()
        try tree.write(Data([0xEF, 0xBB, 0xBF, 0x61, 13, 10]), to: "bom")
        try tree.write(Data([0xE9]), to: "latin")
        #expect(Array(try tree.text(at: "bom").utf8) == [0xEF, 0xBB, 0xBF, 0x61, 13, 10])
        #expect(expectError(.damaged) { try tree.text(at: "latin") }?.path == "latin")
    }

    @Test func aURLCarriesANameThatIsNotUTF8() {
        let bytes = Array("/a b/100%/?#".utf8) + [0xE9]
        #expect(URL(pathBytes: bytes)?.pathBytes == bytes)
    }
}

@Suite struct ErrorLocationTests {
    @Test func anErrorSaysWhetherItIsAboutATreeTheDiskOrAStream() throws {
        let scratch = try Scratch()
        #expect(
            expectError(.notFound) { try PackageTree().data(at: "standard input") }?.location
                == .inPackage("standard input"))
        #expect(expectError(.notFound) { try scratch.open("Nope") }?.location == .onDisk(scratch.url("Nope")))
        #expect(expectError(.io) { try FileContent(readingDescriptor: -1, name: "/pipe") }?.location == .named("/pipe"))
        #expect(expectError(.damaged) { try FileContent(Data([0xFF])).text() }?.location == .unknown)
    }
}
