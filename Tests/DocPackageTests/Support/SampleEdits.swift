import DocPackage
import Testing

/// Changes two folders of the sample package, so that no single rename can commit it.
func editEverywhere(_ tree: inout PackageTree) throws {
    try tree.write("mine", to: "text.txt")
    try tree.write("mine", to: "assets/new")
}

extension Scratch {
    /// Rewrites a file of `Doc` in place with as many bytes, and puts its mtime back.
    func rewriteUnseen(_ name: String, with text: String) throws {
        try shell(
            "touch -r Doc/\(name) stamp && printf \(text) 1<> Doc/\(name) && touch -r stamp Doc/\(name) && rm stamp")
    }
}
