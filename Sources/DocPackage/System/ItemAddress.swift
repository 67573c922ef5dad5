/// A name in an open folder, which an item may have or not. It leads there wherever the folder is moved.
struct ItemAddress: Sendable {
    let folder: Descriptor
    let name: FileName

    /// The address of `path` below this item. It opens the folder that holds it.
    func appending(_ path: PackagePath) throws -> ItemAddress {
        try path.name.map { try openFolder(at: path.parent)[$0] } ?? self
    }

    func status() throws -> FileStatus? { try folder.status(of: name) }
    func exists() throws -> Bool { try status() != nil }
    func extendedAttributes() throws -> ExtendedAttributes { try folder.extendedAttributes(of: name) }
    func openFile() throws -> Descriptor { try folder.openFile(name) }

    /// Opens the item, or the folder at `path` below it.
    func openFolder(at path: PackagePath = .root) throws -> Descriptor {
        try path.isRoot ? folder.openFolder(name) : folder.openFolder(at: [name] + path.components)
    }

    func rename(to free: ItemAddress) throws { try folder.rename(name, to: free.folder, as: free.name) }
    func rename(replacing other: ItemAddress) throws {
        try folder.rename(name, to: other.folder, replacing: other.name)
    }
    func exchange(with other: ItemAddress) throws -> Bool {
        try folder.exchange(name, with: other.name, in: other.folder)
    }
    func link(to free: ItemAddress) throws { try folder.link(name, to: free.folder, as: free.name) }
    func unlink() throws { try folder.unlink(name) }
}

extension Descriptor {
    subscript(name: FileName) -> ItemAddress { ItemAddress(folder: self, name: name) }

    /// The address at the end of `names`, or that of this folder where there are none.
    func address(of names: [FileName]) throws -> ItemAddress { try openFolder(at: names.dropLast())[names.last ?? "."] }

    /// Opens the folder at `path` below this one. Returns nil where it is gone.
    func folder(at path: PackagePath) throws -> Descriptor? {
        try unless(\.isGone) { try openFolder(at: path.components) }
    }
}
