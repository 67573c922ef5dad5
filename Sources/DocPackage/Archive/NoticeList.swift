/// The items that one notice is about. It names the first few, so that a million of them make one line.
struct NoticeList {
    private var first: [String] = []
    private var count: Int = 0

    mutating func add(_ name: @autoclosure () -> String) {
        if first.count < 10 { first.append(name()) }
        count += 1
    }

    /// No notice where the list is empty, else one that reads "`message`: a, b and 3 more".
    func notices(_ kind: PackageNotice.Kind, path: some ErrorPlace, _ message: String) -> [PackageNotice] {
        let more = count > first.count ? " and \(count - first.count) more" : ""
        return count == 0
            ? [] : [PackageNotice(kind, path: path, "\(message): \(first.joined(separator: ", "))\(more)")]
    }
}
