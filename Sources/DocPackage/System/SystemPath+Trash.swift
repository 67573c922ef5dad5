extension SystemPath {
    /// Whether this is in a trash: one of Apple's, or one of the freedesktop.org specification.
    var isInTrash: Bool {
        names.indices.dropLast().contains { index in
            let name = names[index].description
            if name == ".Trash" || name == ".Trashes" || (name.hasPrefix(".Trash-") && UInt32(name.dropFirst(7)) != nil)
            {
                return true
            }
            // The home trash is in the user's data folder, which can be anywhere.
            return name == "Trash" && names[index + 1] == "files"
                && (try? SystemPath(names: names[...index] + ["info"]).openForSearch()) != nil
        }
    }
}
