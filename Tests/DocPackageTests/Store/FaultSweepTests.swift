import Foundation
import Testing

@testable import DocPackage

/// One save of each kind that `SavePlan` knows.
enum SaveKind: CaseIterable, Sendable {
    case addFile, replaceFile, removeFolder, moveFolder, oneFolder, everywhere
    case changeKinds, cycle, moveIntoNewFolder, permissions

    static let several: [SaveKind] = [.oneFolder, .everywhere, .changeKinds, .cycle, .moveIntoNewFolder, .permissions]

    static let files = ["text": "old", "info": "{}", "assets/a": "aaaa", "assets/deep/b": "b"]

    func apply(to tree: inout PackageTree) throws {
        switch self {
        case .addFile: try tree.write("new", to: "assets/more/c")
        case .replaceFile: try tree.append("new", to: "assets/a")
        case .removeFolder: try tree.remove("assets")
        case .moveFolder: try tree.move("assets/deep", to: "deep")
        case .oneFolder:
            try tree.write("new", to: "assets/c")
            try tree.remove("assets/a")
        case .everywhere:
            try tree.write("new", to: "text")
            try tree.move("assets/deep", to: "deep")
        case .changeKinds:
            try tree.remove("text")
            try tree.write("new", to: "text/inside")
            try tree.remove("assets/deep")
            try tree.write("new", to: "assets/deep")
        case .cycle:
            for (from, to) in [("text", "t"), ("info", "text"), ("assets/a", "info"), ("t", "assets/a")] {
                try tree.move(PackagePath(from), to: PackagePath(to))
            }
        case .moveIntoNewFolder:
            try tree.move("assets/deep", to: "made/deep")
            try tree.move("info", to: "made/info")
            try tree.write("new", to: "made/c")
        case .permissions:
            try tree.setPermissions(0o750, at: "assets")
            try tree.write("new", to: "locked/c")
            try tree.setPermissions(0o555, at: "locked")
        }
    }
}

@Suite struct FaultSweepTests {
    private func sweep(
        _ name: String, on system: FileSystemKind = .full, needsRecovery: Bool = false,
        _ operation: @escaping (Scratch) throws -> Void
    ) throws {
        try FaultSweep(
            name: name, system: system, needsRecovery: needsRecovery,
            prepare: { try $0.write(SaveKind.files, in: "here/Doc") }, operation: operation,
            tidy: { scratch in
                for name in ["Doc", "New"] {
                    do {
                        try PackageStore.update(scratch.url("here/\(name)"), options: scratch.options) { _ in }
                    } catch PackageError.Code.notFound {}
                }
            }, state: { try $0.packages(in: "here") }
        ).run()
    }

    @Test(
        arguments: [SaveKind.addFile, .replaceFile, .removeFolder, .moveFolder, .oneFolder, .everywhere],
        FileSystemKind.allCases)
    func anUpdateIsWholeOrNothing(kind: SaveKind, system: FileSystemKind) throws {
        try sweep("update, \(kind)", on: system) {
            try PackageStore.update($0.url("here/Doc"), options: $0.options, kind.apply)
        }
    }

    @Test(
        arguments: SaveKind.several.map { ($0, FileSystemKind.full) } + [
            (.cycle, .withoutLinks), (.changeKinds, .withFixedFolders),
        ])
    func aCommitInPlaceIsWholeOrNothing(kind: SaveKind, system: FileSystemKind) throws {
        try sweep("in place, \(kind)", on: system, needsRecovery: true) {
            try PackageStore.update($0.url("here/Doc"), options: $0.options(.inPlace), kind.apply)
        }
    }

    @Test(arguments: [
        (SaveKind.replaceFile, CommitPolicy.automatic), (.removeFolder, .automatic), (.moveFolder, .automatic),
        (.oneFolder, .swap), (.everywhere, .swap), (.everywhere, .inPlace),
    ])
    func aStoreAndItsSnapshotsOutliveAnyFaultInASave(kind: SaveKind, policy: CommitPolicy) throws {
        try sweep("save, \(kind), \(policy)", needsRecovery: policy == .inPlace) { scratch in
            let store = try scratch.open("here/Doc", policy)
            let snapshot = store.tree
            var tree = snapshot
            try kind.apply(to: &tree)
            defer {
                FileSystemKind.full.run {
                    // Only a kill leaves a commit half made, and the store dies with its process.
                    if (try? scratch.names(in: "here"))?.contains(StageName.armed(for: "Doc").text.description) == true,
                        policy == .inPlace
                    {
                        return
                    }
                    #expect((try? snapshot.contents())?.filter { $0.value != "/" } == SaveKind.files)
                    #expect((try? store.tree.contents()) == (try? scratch.contents(of: "here/Doc")) ?? [:])
                }
            }
            try store.save(tree)
        }
    }

    @Test(arguments: [FileSystemKind.full, .withoutLinks])
    func createIsWholeOrNothing(system: FileSystemKind) throws {
        try sweep("create", on: system) {
            try PackageStore.create(at: $0.url("here/New"), tree: PackageTree(SaveKind.files), options: $0.options)
        }
    }

    @Test func aForcedCreateIsWholeOrNothing() throws {
        try sweep("create, replacing") {
            try PackageStore.create(
                at: $0.url("here/Doc"), tree: PackageTree(["text": "new", "x/y": "z"]), replacing: true,
                options: $0.options)
        }
    }

    @Test func saveAsIsWholeOrNothing() throws {
        try sweep("save as") { scratch in
            let store = try scratch.open("here/Doc")
            try store.save(store.tree, as: scratch.url("here/New"))
        }
    }
}

extension Scratch {
    /// The paths and bytes in `folder` but those of stages, with the modes of folders.
    func packages(in folder: String) throws -> [String: String] {
        var found = try contents(of: folder).filter { !$0.key.hasPrefix(".docpkg-") }
        for (path, value) in found where value == "/" {
            found["mode of \(path)"] = String(try status("\(folder)/\(path)").st_mode & 0o777, radix: 8)
        }
        return found
    }
}
