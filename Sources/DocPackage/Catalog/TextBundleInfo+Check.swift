extension TextBundleInfo {
    /// What is wrong with a bundle, beyond missing members.
    @Sendable static func findings(in tree: PackageTree) throws -> [PackageFinding] {
        var found: [PackageFinding] = []
        func note(_ path: PackagePath, _ reason: String, _ suggestion: String) {
            found.append(PackageFinding(.invalid, path: path, reason: reason, suggestion: suggestion))
        }
        if let kind = try tree.node(at: "assets")?.kind, kind != .folder {
            note("assets", "this is a \(kind.noun), and a TextBundle keeps its assets in a folder", "Rename it")
        }
        guard let content = try tree.node(at: "info.json")?.content else { return found }
        let info = try JSONDocument(small: content, path: .inPackage("info.json")).root
        guard info.isObject else {
            note("info.json", "this is not a JSON object", "Make it hold {\"version\": 2}")
            return found
        }
        switch info["version"].map({ Int(exactly: Double(String(decoding: $0.bytes, as: UTF8.self)) ?? .nan) }) {
        case nil: note("info.json", "it has no \"version\"", "Add \"version\": 2")
        case let version?? where version > currentVersion:
            note("info.json", "version \(version) is newer than the TextBundle versions known here", "Update docpkg")
        case let version?? where version > 0: break
        default: note("info.json", "\"version\" is not the number 1 or 2", "Write \"version\": 2, without quotes")
        }
        for key in ["type", "creatorURL", "creatorIdentifier", "sourceURL"] {
            guard let value = info[key], value.string == nil, !value.isSpelled("null") else { continue }
            note("info.json", "\"\(key)\" is not a string", "Put it in double quotes, or remove it")
        }
        if let value = info["transient"], !["true", "false", "null"].contains(where: value.isSpelled) {
            note("info.json", "\"transient\" is not true or false", "Correct it, or remove it")
        }
        return found
    }
}
