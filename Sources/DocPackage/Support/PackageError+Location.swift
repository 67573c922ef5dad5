extension PackageError {
    /// What an error is about. No release will add a case.
    public enum Location: Hashable, Sendable, CustomStringConvertible {
        /// Nothing that the failed call could name, such as a content that is not in a tree.
        case unknown
        /// An item of a tree, by its path from the tree's root.
        case inPackage(PackagePath)
        /// An item on disk. The path of a zip document's member goes on below the zip's.
        case onDisk(URL)
        /// Something that has a name and no path, such as a stream.
        case named(String)

        /// The location for display, which is empty where it is unknown.
        public var description: String {
            switch self {
            case .unknown: ""
            case .inPackage(let path): path.description
            case .onDisk(let url): String(decoding: url.pathBytes, as: UTF8.self)
            case .named(let name): name
            }
        }
    }
}

/// A path of any kind that an error can be about.
protocol ErrorPlace {
    var location: PackageError.Location { get }
}

extension PackageError.Location: ErrorPlace {
    var location: PackageError.Location { self }

    /// The location of an item of the package that is here.
    func appending(_ path: PackagePath) -> PackageError.Location {
        guard case .onDisk(let url) = self, let inner = URL(pathBytes: url.pathBytes + [.slash] + path.bytes) else {
            return self == .unknown ? .inPackage(path) : .named("\(self)/\(path)")
        }
        return path.isRoot ? self : .onDisk(inner)
    }
}

extension PackagePath: ErrorPlace {
    var location: PackageError.Location { .inPackage(self) }
}
