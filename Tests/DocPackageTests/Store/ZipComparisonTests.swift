import Foundation
import Testing

@testable import DocPackage

/// Every file that ends in its own CRC-32 has the same CRC-32.
func endingInItsChecksum(_ text: String) -> Data {
    let body = Data(text.utf8)
    return body + withUnsafeBytes(of: body.withUnsafeBytes { checksum($0) }.littleEndian) { Data($0) }
}

struct ZipComparisonTests {
    let scratch: Scratch

    init() throws { scratch = try Scratch() }

    private static let rewrites = [
        "mv b.zip a.zip", "cat b.zip > a.zip", "touch -r a.zip b.zip; cp -p b.zip a.zip",
    ]

    /// Zips whose directories are the same to the byte. With `padding`, `f` is too large to be read ahead.
    private func makeTwins(padding: Int) throws {
        for (name, text) in [("a.zip", "opened"), ("b.zip", "theirs")] {
            let bytes = endingInItsChecksum(text + String(repeating: " ", count: padding))
            try scratch.zip([RawMember(bytes: Array("f".utf8), Array(bytes)), RawMember("other", "same")], as: name)
        }
    }

    @Test(arguments: rewrites) func aRewriteDuringASaveIsAConflict(rewrite: String) throws {
        try makeTwins(padding: 0)
        let (store, theirs) = (try scratch.open("a.zip"), try Data(contentsOf: scratch.url("b.zip")))
        Interceptor.once(before: { $0.kind == .sync }, { try scratch.shell(rewrite) }).run {
            _ = expectError(.conflict) { try store.edit { try $0.write("mine", to: "other") } }
        }
        #expect(try Data(contentsOf: scratch.url("a.zip")) == theirs)
    }

    @Test(.needsLinux, arguments: [false, true]) func attributesThatChangeDuringASaveStayChanged(isLate: Bool) throws {
        try makeTwins(padding: 0)
        let store = try scratch.open("a.zip")
        let change = "chmod 640 a.zip && setfattr -n user.tag -v red a.zip"
        _ = try Interceptor.once(before: { isLate ? $0.isRename : $0.kind == .sync }, { try scratch.shell(change) }).run
        {
            try store.edit { try $0.write("mine", to: "other") }
        }
        #expect(try scratch.shell("stat -c %a a.zip && getfattr --only-values -n user.tag a.zip") == "640\nred")
        try store.edit { try $0.write("again", to: "other") }
    }

    @Test(arguments: rewrites, [0, 5 << 20])
    func anEqualChecksumHidesNoOutsideChange(rewrite: String, padding: Int) throws {
        try makeTwins(padding: padding)
        let store = try scratch.open("a.zip")
        try scratch.shell(rewrite)
        expectError(.conflict) { try store.edit { try $0.write("mine", to: "f") } }
        expectError(.conflict) { try store.edit { try $0.remove("f") } }
        #expect((try? store.tree.data(at: "f").starts(with: "theirs".utf8)) != true)
        try store.edit { try $0.write("mine", to: "other") }
        expectError(.conflict) { try store.edit { try $0.write("mine", to: "f") } }
        #expect(try store.refresh() == [PackageChange(.modified, "f")])
        #expect(try store.tree.data(at: "f").starts(with: "theirs".utf8))
    }

    @Test(arguments: rewrites) func norFromAStoreThatWroteTheFile(rewrite: String) throws {
        try scratch.zip([RawMember("other", "same")], as: "a.zip")
        let store = try scratch.open("a.zip")
        try store.edit { try $0.write(endingInItsChecksum("saved!"), to: "f") }
        try scratch.shell("cp a.zip b.zip")
        try PackageStore.update(scratch.url("b.zip")) { try $0.write(endingInItsChecksum("theirs"), to: "f") }
        try scratch.shell(rewrite)
        expectError(.conflict) { try store.edit { try $0.write("mine", to: "f") } }
    }

    @Test(arguments: ["touch -d @5 a.zip", "cp a.zip b.zip; mv b.zip a.zip", "cp a.zip b.zip; cat b.zip > a.zip"])
    func theSameBytesAreNoChange(outside: String) throws {
        try makeTwins(padding: 0)
        let store = try scratch.open("a.zip")
        try scratch.shell(outside)
        #expect(try store.tree.text(at: "other") == "same")
        try store.edit { try $0.write("mine", to: "f") }
        #expect(try store.refresh() == [])
    }

    @Test(
        .needsLinux, arguments: ["true", "chmod 600 a.zip", "setfattr -n user.xdg.tags -v red a.zip", "mv a.zip c.zip"])
    func aLargeMemberOfTheKnownFileIsNeverCompared(outside: String) throws {
        try makeTwins(padding: 20 << 20)
        let store = try scratch.open("a.zip")
        try scratch.shell(outside)
        let reads = Interceptor { _, _ in .proceed }
        try Interceptor { call, _ in call.kind == .read ? reads.intercept(call) : .proceed }.run {
            for text in ["one", "two"] {
                try store.edit { try $0.write(text, to: "other") }
                #expect(try store.refresh() == [])
            }
            try store.edit { try $0.write("small", to: "other") }
        }
        // Each of the three saves copies the member once.
        #expect(reads.count < 4 * (20 << 20) / Limits.chunk)
    }
}
