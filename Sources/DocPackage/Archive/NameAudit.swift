/// Finds the names that a format cannot carry exactly, and those that Windows or macOS could not unpack.
struct NameAudit {
    private static let forbiddenOnWindows: Set<UInt8> = Set("<>:\"|?*\\".utf8).union(0..<32)
    private static let windowsDevices: Set<String> = Set(
        ["con", "prn", "aux", "nul"] + (1...9).flatMap { ["com\($0)", "lpt\($0)"] })

    let format: ArchiveFormat
    let destination: PackageError.Location

    /// Returns the notices, and throws where two names would become one. In a 7z it respells what is not Unicode.
    func review(_ members: inout [ExportPlan.Member]) throws -> [PackageNotice] {
        var (changed, windows, mac, twins) = (NoticeList(), NoticeList(), NoticeList(), NoticeList())
        var (seen, mayCollide): (Set<String>, Bool) = ([], false)
        for member in members {
            let name = Array(member.name.split(separator: .slash).last ?? [])
            let isExact = carries(name)
            if !isExact { changed.add(member.name.shown) }
            mayCollide = mayCollide || !isExact
            if !Self.suitsWindows(name) { windows.add(member.name.shown) }
            if !name.isUTF8 { mac.add(member.name.shown) }
            // Strings are equal across normal forms, as names are on macOS.
            if let text = String(validating: member.name, as: UTF8.self), !seen.insert(text.lowercased()).inserted {
                twins.add(member.name.shown)
            }
            if format == .sevenZip, let target = try member.node.symlinkTarget(), !target.isUTF8 {
                throw refusal(.unsupported, "7z cannot carry the target of the symlink \(member.name.shown)")
            }
        }
        if mayCollide { try checkDistinct(members) }
        if format == .sevenZip {
            for index in members.indices { members[index].name = Array(carried(members[index].name).utf8) }
        }
        let cause = format == .zip ? "not UTF-8, or with a backslash" : "not UTF-8"
        return changed.notices(.nameChanged, path: destination, "\(format) cannot carry these names exactly (\(cause))")
            + windows.notices(.notPortable, path: destination, "Windows cannot unpack these names")
            + mac.notices(.notPortable, path: destination, "macOS cannot unpack these names, which are not UTF-8")
            + twins.notices(
                .notPortable, path: destination,
                "macOS or Windows would merge these names with others that differ only in case or normal form")
    }

    private func carries(_ name: [UInt8]) -> Bool {
        if format == .zip { return NameDecoder.usualZipPath(name) == name }
        return format != .sevenZip || name.isUTF8
    }

    /// The path that an import would give.
    private func carried(_ name: [UInt8]) -> String {
        String(decoding: format == .zip ? NameDecoder.usualZipPath(name) : name, as: UTF8.self)
    }

    private func checkDistinct(_ members: [ExportPlan.Member]) throws {
        var owners: [PackagePath: (member: Int, isImplied: Bool)] = [:]
        for (index, member) in members.enumerated() {
            let spelling = carried(member.name)
            var (path, isImplied) = (PackagePath(spelling), false)
            let losesItsEnd = spelling.utf8.last == .slash && member.node.kind != .folder
            guard (try? path.validate()) != nil, !path.isRoot, !losesItsEnd else {
                throw refusal(.invalidPath, "in a zip, the backslashes of \(member.name.shown) make it an invalid path")
            }
            while !path.isRoot {
                if let owner = owners[path] {
                    let isFolder = owner.isImplied || members[owner.member].node.kind == .folder
                    if isFolder, isImplied || (owner.isImplied && member.node.kind == .folder) { break }
                    let other = members[owner.member].name.shown
                    throw refusal(.nameCollision, "in a \(format), \(other) and \(member.name.shown) would become one")
                }
                owners[path] = (index, isImplied)
                (path, isImplied) = (path.parent, true)
            }
        }
    }

    private func refusal(_ code: PackageError.Code, _ reason: String) -> PackageError {
        PackageError(code, at: destination, reason: reason, suggestion: "Rename it, or export a tar")
    }

    private static func suitsWindows(_ name: [UInt8]) -> Bool {
        let stem = name.prefix { $0 != UInt8(ascii: ".") }
        let isDevice = stem.count <= 4 && windowsDevices.contains(String(decoding: stem, as: UTF8.self).lowercased())
        return !isDevice && name.last != UInt8(ascii: ".") && name.last != 0x20
            && !name.contains(where: forbiddenOnWindows.contains)
    }
}
