import Testing

@testable import DocPackage

@Suite struct TreeMergeTests {
    /// Merges trees that share nothing, as three packages on disk do.
    private func merge(
        _ base: [String: String]?, _ ours: [String: String], _ theirs: [String: String],
        _ preference: MergePreference? = nil, mergers: [FileMerger] = []
    ) throws -> PackageMerge {
        try PackageTree(ours).merging(
            PackageTree(theirs), base: base.map(PackageTree.init), preferring: preference, mergers: mergers)
    }

    private func expectClean(
        _ base: [String: String], _ ours: [String: String], _ theirs: [String: String],
        gives expected: [String: String],
        sourceLocation: SourceLocation = #_sourceLocation
    ) throws {
        for merged in [try merge(base, ours, theirs), try merge(base, theirs, ours)] {
            #expect(merged.clashes == [], sourceLocation: sourceLocation)
            #expect(try merged.tree.contents() == PackageTree(expected).contents(), sourceLocation: sourceLocation)
        }
    }

    @Test func changesToDifferentPathsAndLinesCombine() throws {
        try expectClean(
            ["t": "a\nb\nc", "old/x": "1", "kind": "file", "same": "1"],
            ["t": "A\nb\nc", "old/x": "1", "kind/now": "folder", "same": "2", "new/a": "a"],
            ["t": "a\nb\nC", "kind": "file", "same": "2", "new/b": "b"],
            gives: ["t": "A\nb\nC", "kind/now": "folder", "same": "2", "new/a": "a", "new/b": "b"])
    }

    @Test func clashesAreListedUntilAPreferenceSettlesThem() throws {
        let base = ["p.png": "\0", "d/edit": "1", "d/idle": "i", "kind": "k", "mine": "m"]
        let ours = ["p.png": "\0o", "kind/x": "x", "mine": "M", "P (Theirs).png": "taken"]
        let theirs = ["p.png": "\0t", "d/edit": "2", "d/idle": "i", "d/new": "n", "kind": "K"]
        let open = try merge(base, ours, theirs)
        #expect(open.clashes.map(\.path) == ["d/edit", "d/new", "kind", "mine", "p.png"])
        #expect(
            open.clashes.map(\.cause) == [.removedByUs, .removedByUs, .differentKinds, .removedByThem, .bothChanged])
        #expect(try open.tree.contents() == PackageTree(ours).contents())
        #expect(try merge(base, ours, theirs, .ours).tree.contents() == PackageTree(ours).contents())
        let changed = ["d/edit": "2", "d/new": "n"]
        #expect(
            try merge(base, ours, theirs, .theirs).tree.contents()
                == PackageTree(changed.merging(["p.png": "\0t", "kind": "K", "P (Theirs).png": "taken"]) { $1 })
                .contents())
        let both = try merge(base, ours, theirs, .both)
        let copies = ["p (theirs 2).png": "\0t", "kind (theirs)": "K"]
        #expect(try both.tree.contents() == PackageTree(ours.merging(changed) { $1 }.merging(copies) { $1 }).contents())
        #expect(both.clashes == [] && both.settled.compactMap(\.copy) == ["kind (theirs)", "p (theirs 2).png"])
    }

    @Test func aClashingTextIsLeftAloneOrSettledByLine() throws {
        let sides = [["t": "a\nb\nc\n"], ["t": "O\nb\nc\n"], ["t": "T\nb\nC\n"]]
        let open = try merge(sides[0], sides[1], sides[2])
        #expect(try open.tree.contents() == sides[1])
        #expect(open.clashes.map(\.description) == ["t: changed on both sides (line 1)"])
        #expect(try merge(sides[0], sides[1], sides[2], .ours).tree.contents() == ["t": "O\nb\nC\n"])
        #expect(
            try merge(sides[0], sides[1], sides[2], .both).tree.contents() == [
                "t": "O\nb\nc\n", "t (theirs)": "T\nb\nC\n",
            ])
    }

    @Test func withoutABaseEverySharedPathThatDiffersClashes() throws {
        let merged = try merge(
            nil, ["a": "1", "d/j": #"{"a":1}"#, "s": "s"], ["b": "2", "d/j": #"{"b":1}"#, "s": "s"])
        #expect(merged.clashes == [MergeClash(path: "d/j", cause: .noBase)])
        #expect(try merged.tree.list().map(\.path) == ["a", "b", "d", "s"])
    }

    @Test func anEditFollowsAnExactMove() throws {
        try expectClean(["a": "1"], ["x/b": "1"], ["a": "2"], gives: ["x/b": "2"])
        try expectClean(
            ["d/a": "1", "d/b": "2"], ["e/a": "1", "e/b": "2"], ["d/a": "3", "d/c": "4"],
            gives: ["e/a": "3", "e/c": "4"])
        try expectClean(
            ["d/a": "1", "d/b": "2"], ["e/a": "1", "e/b": "5"], ["d/a": "3", "d/b": "2"],
            gives: ["e/a": "3", "e/b": "5"])
        try expectClean(
            ["a": "1", "b": "2"], ["c": "1", "b": "B"], ["a": "A", "d": "2"], gives: ["c": "A", "d": "B"])
        try expectClean(["a": "1"], ["x/a": "1", "y": "1"], ["a": "2"], gives: ["x/a": "2", "y": "1"])
    }

    @Test func aDoubtfulMoveIsAClash() throws {
        #expect(try merge(["a": "1"], ["b": "1", "c": "1"], ["a": "2"]).clashes.map(\.path) == ["a"])
        #expect(try merge(["a": "1", "b": "1"], ["c": "1"], ["a": "2", "b": "3"]).clashes.map(\.path) == ["a", "b"])
        #expect(try merge(["a": ""], ["b": ""], ["a": "2"]).clashes.map(\.path) == ["a"])
        #expect(try merge(["a": "1"], ["b": "1"], ["a": "2", "b": "3"]).clashes.map(\.path) == ["a", "b"])
        #expect(try merge(["a": "1"], ["b/a": "1"], ["a": "2", "b": "3"]).clashes.map(\.path) == ["a", "b"])
    }

    @Test func permissionsAndSymlinksMerge() throws {
        var base = try PackageTree(["run": "1"])
        try base.setPermissions(0o644, at: "run")
        try base.createSymlink(at: "link", to: "a")
        var (ours, theirs) = (base, base)
        try ours.write("2", to: "run")
        try ours.setPermissions(0o640, at: "run")
        try theirs.setPermissions(0o744, at: "run")
        try theirs.createSymlink(at: "link", to: "b")
        for merged in [try ours.merging(theirs, base: base), try theirs.merging(ours, base: base)] {
            #expect(try merged.tree.contents() == ["run": "2", "link": "-> b"])
            #expect(try merged.tree.node(at: "run")?.permissions() == 0o740)
        }
        try ours.createSymlink(at: "link", to: "c")
        #expect(try ours.merging(theirs, base: base).clashes == [MergeClash(path: "link", cause: .bothChanged)])
    }

    @Test func anAppMergesItsOwnType() throws {
        let counter = FileMerger(extension: "count") { base, ours, theirs in
            let numbers = try [base, ours, theirs].compactMap { Int(try $0.text()) }
            return numbers.count == 3 ? FileContent(text: "\(numbers[1] + numbers[2] - numbers[0])") : nil
        }
        let sides = [("1", "1"), ("3", "x"), ("5", "2")].map { ["a.COUNT": $0, "b.count": $1, "account": $0] }
        let merged = try merge(sides[0], sides[1], sides[2], mergers: [counter])
        #expect(try merged.tree.text(at: "a.COUNT") == "7" && merged.clashes.map(\.path) == ["account", "b.count"])
    }

    @Test func sharedSubtreesAreNeverLoaded() throws {
        var base = try PackageTree(["d/a": "1", "d/gone": "g"])
        let unloadable = PackageNode(
            .folder(Lazy(loading: { throw PackageError.changedOnDisk(PackagePath("shared")) })))
        for path in ["d/shared", "dropped"] as [PackagePath] { try base.put(unloadable, at: path) }
        var (ours, theirs) = (base, base)
        try ours.move("d/a", to: "b")
        try theirs.write("2", to: "d/a")
        try theirs.remove("dropped")
        let merged = try ours.merging(theirs, base: base).tree
        #expect(try merged.text(at: "b") == "2" && merged.list().map(\.path) == ["b", "d"])
    }

    @Test func aHugeFileClashesWithoutBeingReadThrough() throws {
        final class Endless: ContentSource {
            final class Cursor: ContentCursor {
                var reads: Int = 0

                func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
                    reads += 1
                    try #require(reads == 1)
                    buffer.initializeMemory(as: UInt8.self, repeating: 0x61)
                    return buffer.count
                }
            }
            let length: Int64

            init(length: Int64) { self.length = length }
            func size() -> Int64 { length }
            func open() -> any ContentCursor { Cursor() }
        }
        let trees = try [1, 2, 3].map { (extra: Int64) in
            var tree = PackageTree()
            try tree.write(FileContent(source: Endless(length: 32 << 20 + extra)), to: "log")
            return tree
        }
        #expect(try trees[1].merging(trees[2], base: trees[0]).clashes.map(\.path) == ["log"])
    }

    @Test func aCopysNameFitsAndKeepsItsExtension() throws {
        #expect(FileName(".profile").labelled("theirs") == ".profile (theirs)")
        var taken = PackageTree()
        #expect(try taken.freePath(beside: .root, label: "theirs") == "theirs")
        try taken.createFolder(at: "Theirs")
        #expect(try taken.freePath(beside: .root, label: "theirs") == "theirs 2")
        let long = FileName(String(repeating: "é", count: 126) + ".md").labelled("theirs", number: 2)
        #expect(long == FileName(String(repeating: "é", count: 120) + " (theirs 2).md"))
    }

    @Test func randomTreesMergeTheSameInEitherOrderAndLoseNothing() throws {
        var (chance, serial, cleanCount) = (SeededGenerator(seed: 6), 0, 0)
        func edited(_ tree: PackageTree, steps: Int) -> PackageTree {
            func path() -> PackagePath {
                PackagePath(components: (0...chance.next() % 3).map { _ in FileName("n\(chance.next() % 3)") })
            }
            var tree = tree
            for _ in 0..<steps {
                serial += 1
                switch chance.next() % 6 {
                case 0: try? tree.remove(path())
                case 1, 2: try? tree.move(path(), to: path())
                default: try? tree.write("\0\(serial)", to: path())
                }
            }
            return tree
        }
        func files(_ tree: PackageTree) throws -> Set<String> { Set(try tree.contents().values).subtracting(["/"]) }
        for round in 0..<500 {
            let base = edited(PackageTree(), steps: 14)
            let (ours, theirs) = (edited(base, steps: 6), edited(base, steps: 6))
            #expect(try base.merging(theirs, base: base).tree.contents() == theirs.contents())
            #expect(try ours.merging(base, base: base).tree.contents() == ours.contents())
            let (one, other) = (try ours.merging(theirs, base: base), try theirs.merging(ours, base: base))
            #expect(one.clashes.map(\.path) == other.clashes.map(\.path), "round \(round)")
            if one.clashes.isEmpty {
                #expect(try one.tree.contents() == other.tree.contents(), "round \(round)")
                cleanCount += 1
            }
            let written = try files(ours).union(files(theirs)).subtracting(files(base))
            let both = try ours.merging(theirs, base: base, preferring: .both).tree
            #expect(try files(both).isSuperset(of: written), "round \(round)")
        }
        #expect((100..<500).contains(cleanCount))
    }
}
