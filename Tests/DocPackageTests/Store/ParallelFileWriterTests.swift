import Foundation
import Synchronization
import Testing

@testable import DocPackage

struct ParallelFileWriterTests {
    private let scratch: Scratch
    private let tree: PackageTree

    init() throws {
        scratch = try Scratch(inMemory: true)
        var tree = try PackageTree(Dictionary(uniqueKeysWithValues: (0..<48).map { ("\($0 % 6)/\($0)", "text \($0)") }))
        try tree.stamp("3/9", seconds: 1_000_000_000, permissions: 0o500)
        try tree.stamp("3", seconds: 1_100_000_000, permissions: 0o500)
        try scratch.pack(tree, as: "a.zip")
        self.tree = tree
    }

    private func unpack(_ rule: @escaping Interceptor.Rule = { _, _ in .proceed }) throws {
        _ = try Interceptor(rule).run {
            try Cores.$count.withValue(4) {
                try PackageStore.import(scratch.url("a.zip"), to: scratch.url("Doc"), storeOptions: scratch.options)
            }
        }
    }

    @Test func filesAndFoldersGetTheirBytesTimesAndModes() throws {
        try unpack()
        #expect(try scratch.contents(of: "Doc") == tree.contents())
        #expect(try scratch.shell("stat -c '%a %Y' Doc/3/9 Doc/3") == "500 1000000000\n500 1100000000\n")
    }

    @Test func everyFileIsWrittenBeforeTheSyncAndTheSyncComesBeforeTheRename() throws {
        let calls = Mutex<[SystemCall.Kind]>([])
        try unpack { call, _ in
            if [.write, .syncFileSystem].contains(call.kind) || call.isRename {
                calls.withLock { $0.append(call.kind) }
            }
            return .proceed
        }
        #expect(calls.withLock { $0 } == Array(repeating: .write, count: 48) + [.syncFileSystem, .renameExclusive])
    }

    @Test(arguments: [0, 13, 26, 47])
    func aFailureOnAnyThreadNamesItsFileAndLeavesNothing(number: Int) throws {
        let error = expectError(.noSpace) {
            try unpack { call, _ in call.kind == .write && call.path.hasSuffix("/\(number)") ? .fail(ENOSPC) : .proceed
            }
        }
        #expect(error?.path == "\(scratch.path)/Doc/\(number % 6)/\(number)")
        #expect(try scratch.names() == ["a.zip"] && scratch.openDescriptors() == [])
    }
}
