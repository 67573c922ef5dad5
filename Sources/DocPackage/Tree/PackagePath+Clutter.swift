extension PackagePath {
    private static let clutterNames: Set<String> = [
        ".ds_store", ".directory", ".localized", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r",
    ]

    /// Whether this is a file that a desktop writes by itself when somebody looks at its folder.
    var isClutter: Bool {
        name.map { $0.bytes.starts(with: "._".utf8) || Self.clutterNames.contains($0.description.lowercased()) }
            ?? false
    }
}
