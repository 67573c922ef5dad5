import Foundation
import Testing

@testable import DocPackage

/// After a fault at any call, the history must agree with the package.
@Suite struct HistoryFaultTests {
    private static let files = ["text": "old", "video": largeText("v")]

    private static func edit(_ tree: inout PackageTree) throws {
        try tree.write("new", to: "text")
        try tree.remove("video")
    }

    private func prepare(_ scratch: Scratch) throws {
        try scratch.write(Self.files, in: "here/Doc")
        try scratch.step("here/Doc") { try $0.write("1", to: "first") }
    }

    private func tidy(_ scratch: Scratch) throws { try scratch.step("here/Doc") { _ in } }

    /// The package with its oldest known version, and the depth of its history.
    private func state(_ scratch: Scratch) throws -> [String: String] {
        let summary = try scratch.history("here/Doc").summary()
        var found = try scratch.contents(of: "here/Doc")
        found["depths"] = "\(summary.undoCount) \(summary.redoCount)"
        for (path, text) in try scratch.past(summary.undoCount, of: "here/Doc") { found["oldest/\(path)"] = text }
        return found
    }

    @Test func aKilledSaveIsAStepExactlyWhereItCommitted() throws {
        try FaultSweep(
            name: "recorded save", prepare: prepare, operation: { try $0.step("here/Doc", .init(), Self.edit) },
            tidy: tidy, state: state
        ).run([.kill])
    }

    @Test func soIsOneThatWasMadeInPlace() throws {
        try FaultSweep(
            name: "recorded save in place", prepare: prepare,
            operation: { scratch in
                var options = scratch.recording()
                options.commit = .inPlace
                try PackageStore.update(scratch.url("here/Doc"), options: options, Self.edit)
            }, tidy: tidy, state: state
        ).run([.kill])
    }

    @Test func anUndoIsWholeOrNothingWithItsHistory() throws {
        try FaultSweep(
            name: "undo",
            prepare: {
                try prepare($0)
                try $0.step("here/Doc", .init(), Self.edit)
            }, operation: { try $0.history("here/Doc").undo(2) }, tidy: tidy, state: state
        ).run([.kill, .twoErrors])
    }

    @Test func anErrorInTheHistoryNeverStopsASaveOrGoesUnsaid() throws {
        var point = 0
        while true {
            point += 1
            let scratch = try Scratch(inMemory: true)
            try prepare(scratch)
            let faults = Interceptor { [point] _, number in number == point ? .fail(EIO) : .proceed }
            let result = try Interceptor { call, _ in
                call.path.contains("/state/") ? faults.intercept(call) : .proceed
            }.run { try scratch.step("here/Doc", .init(), Self.edit) }
            guard faults.count >= point else { break }
            #expect(try scratch.contents(of: "here/Doc") == ["text": "new", "first": "1"])
            if try scratch.history("here/Doc").summary().undoCount == 2 {
                #expect(try scratch.past(2, of: "here/Doc") == Self.files, "call \(point)")
            } else {
                #expect(result.notices.map(\.kind) == [.history], "call \(point)")
            }
        }
        #expect(point > 20)
    }

    @Test(arguments: [false, true]) func aSaveAfterAKillIsNotUpsetByTheLinksThatItLeft(isCommand: Bool) throws {
        let scratch = try Scratch()
        try prepare(scratch)
        let dead = Interceptor { _, _ in .fail(EIO) }
        _ = try? Interceptor { call, _ in
            dead.count > 0 || call.kind == .create && call.path.contains("/.docpkg-") ? dead.intercept(call) : .proceed
        }.run { try scratch.step("here/Doc", .init(), Self.edit) }
        try #require(scratch.status("here/Doc/video").st_nlink == 2)
        if isCommand {
            try scratch.step("here/Doc") { try $0.append("!", to: "video") }
            return #expect(try scratch.read("here/Doc/video") == largeText("v") + "!")
        }
        let store = try PackageStore.open(scratch.url("here/Doc"), options: scratch.recording())
        try store.edit { try $0.write("2", to: "first") }
        #expect(try scratch.status("here/Doc/video").st_nlink == 1 && store.tree.text(at: "video") == largeText("v"))
    }
}
