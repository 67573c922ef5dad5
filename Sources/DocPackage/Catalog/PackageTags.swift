/// A package's tags. They live in the `user.xdg.tags` attribute of its folder or its zip, where file managers read them.
///
/// They are not part of its contents: saves keep them, and undo and export do not know them. Two tags that differ only
/// in letter case are the same.
public enum PackageTags {
    private static let attribute: FileName = "user.xdg.tags"

    /// The tags of the package at `url`, in their stored order. A file system without extended attributes has none.
    ///
    /// It blocks, takes no lock and reads no file. Throws `notFound` or `permissionDenied`.
    public static func read(_ url: URL) throws -> [String] {
        let path = try SystemPath(ofPackage: url)
        return try attempt("read its tags", path) { try stored(in: path.openFile()).map(text) }
    }

    /// Removes tags, then adds tags, under the package's lock, and returns the result once it is on disk.
    ///
    /// Throws `unsupported` for a tag that is empty or has a comma in it, and where the file system cannot hold tags;
    /// `notFound`; `lockTimedOut`; or `unconfirmed`. It blocks, and costs one sync.
    @discardableResult
    public static func update(
        _ url: URL, adding added: [String] = [], removing removed: [String] = [],
        options: PackageStore.Options = PackageStore.Options(), progress: PackageProgress = PackageProgress()
    ) throws -> [String] {
        let path = try SystemPath(ofPackage: url)
        let clean = { (tag: String) throws -> [UInt8] in
            guard case let tags = split(Array(tag.utf8)), tags.count == 1, !tag.utf8.contains(where: isSeparator) else {
                throw PackageError(
                    .unsupported, at: path.location,
                    reason: "\"\(tag)\" cannot be a tag, because it is empty or has a comma or a line break in it",
                    suggestion: "Give each tag by itself")
            }
            return tags[0]
        }
        let (added, removed) = (try added.map(clean), Set(try removed.map(clean).map(folded)))
        let lock = try PackageLock(path, .exclusive, options: options, progress: progress)
        defer { lock.release() }
        guard lock.kind == .folder || lock.kind == .file else {
            throw PackageError.notAFolder(.root, .special).at(path)
        }
        let old = try attempt("read its tags", path) { try stored(in: lock.item) }
        var tags = old.filter { !removed.contains(folded($0)) }
        for tag in added where !tags.map(folded).contains(folded(tag)) { tags.append(tag) }
        guard tags != old else { return tags.map(text) }

        let value = tags.isEmpty ? nil : Array(tags.joined(separator: ",".utf8))
        do { try lock.item.setExtendedAttribute(attribute, to: value) } catch let error as SystemError {
            guard error.isUnsupported || error.isTooLarge else {
                throw error.explained("set its tags", at: path)
            }
            throw PackageError(
                .unsupported, at: path.location,
                reason: "its file system has no \(error.isTooLarge ? "room for these tags" : "extended attributes")",
                suggestion: error.isTooLarge ? "Use fewer or shorter ones" : "Move it to one that can hold tags")
        }
        do { try lock.item.sync() } catch {
            throw PackageError(
                .unconfirmed, at: path.location,
                reason: "the tags are set, but the disk did not confirm it: \(error)",
                suggestion: "Check the disk")
        }
        return tags.map(text)
    }

    /// As bytes, so that another program's tag that is not UTF-8 survives.
    private static func stored(in item: Descriptor) throws -> [[UInt8]] {
        split(try item.extendedAttributes()[attribute] ?? [])
    }

    private static func split(_ value: [UInt8]) -> [[UInt8]] {
        value.split(whereSeparator: isSeparator)
            .map { Array($0.drop { $0 == 0x20 }.reversed().drop { $0 == 0x20 }.reversed()) }.filter { !$0.isEmpty }
    }

    private static func isSeparator(_ byte: UInt8) -> Bool { ",\r\n\0".utf8.contains(byte) }
    private static func text(_ tag: [UInt8]) -> String { String(decoding: tag, as: UTF8.self) }
    private static func folded(_ tag: [UInt8]) -> String { text(tag).lowercased() }
}
