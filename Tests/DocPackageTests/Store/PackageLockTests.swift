import Foundation
import Testing

@testable import DocPackage

@Suite struct PackageLockTests {
    let scratch: Scratch

    init() throws {
        scratch = try Scratch()
        try scratch.sample()
    }

    @Test func aLockThatIsNotHadInTimeChangesNothing() throws {
        _ = try PackageStore.read(scratch.url("Doc")) { _ in
            expectError(.lockTimedOut) {
                try PackageStore.update(scratch.url("Doc"), options: .init(lockTimeout: .zero), editEverywhere)
            }
        }
        #expect(try scratch.read("Doc/text.txt") == "hello")
    }

    @Test func aLongReadLetsSaversPassAndKeepsItsVersion() throws {
        let before = try scratch.contents(of: "Doc")
        var options = scratch.options
        options.pinDelay = .zero
        let read = try PackageStore.read(scratch.url("Doc"), options: options) { tree in
            try scratch.shell("docpkg edit Doc --remove assets --text text.txt new --remove alias --wait 60")
            return try tree.contents()
        }
        #expect(read == before)
        #expect(try scratch.names(in: "state/keep") == [])
    }

    @Test func readersBesideAWriterSeeOneVersion() async throws {
        let url = try await PackageStore.create(at: scratch.url("Pair"), tree: PackageTree(["a": "0", "sub/b": "0"]))
            .url
        let options = PackageStore.Options(lockTimeout: .seconds(120))
        try await withThrowingTaskGroup(of: Void.self) { group in
            for worker in 0..<4 {
                group.addTask {
                    for _ in 0..<15 {
                        if worker < 2 {
                            try await PackageStore.update(url, options: options) { tree in
                                for path in ["a", "sub/b"] as [PackagePath] { try tree.append("+", to: path) }
                            }
                        } else {
                            let pair = try await PackageStore.read(url, options: options) {
                                try ($0.text(at: "a"), $0.text(at: "sub/b"))
                            }
                            #expect(pair.0 == pair.1)
                        }
                    }
                }
            }
            try await group.waitForAll()
        }
        #expect(try scratch.read("Pair/a").count == 31)
    }
}
