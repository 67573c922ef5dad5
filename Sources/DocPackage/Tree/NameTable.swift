/// The items of one folder.
typealias Listing = NameTable<PackageNode>

/// Nodes, sorted by name.
///
/// They are held in runs that copies share, so an edit of a huge folder copies one run, and a diff skips the others.
struct NameTable<Node: Sendable>: Sendable {
    typealias Item = (name: FileName, node: Node)

    private final class Run: Sendable {
        /// Never empty.
        let items: [Item]

        init(_ items: some Sequence<Item>) { self.items = Array(items) }
    }

    private static var runLength: Int { 64 }

    private var runs: [Run] = []

    init() {}

    /// `items` must be sorted, with no name twice.
    init(sorted items: [Item]) {
        runs = stride(from: 0, to: items.count, by: Self.runLength).map { Run(items[$0...].prefix(Self.runLength)) }
    }

    var items: [Item] { runs.flatMap(\.items) }
    var count: Int { runs.reduce(0) { $0 + $1.items.count } }
    var isEmpty: Bool { runs.isEmpty }

    /// Visits the items in order, without gathering them first.
    func forEachItem(_ visit: (FileName, Node) -> Void) {
        for run in runs { for item in run.items { visit(item.name, item.node) } }
    }

    /// The run that holds `name` or would hold it, and its place there.
    private func locate(_ name: FileName) -> (run: Int, index: Int, isThere: Bool)? {
        guard !runs.isEmpty else { return nil }
        let run = max(0, runs.firstIndex(sortedSoThat: { name < $0.items[0].name }) - 1)
        let items = runs[run].items
        let index = items.firstIndex(sortedSoThat: { name <= $0.name })
        return (run, index, index < items.count && items[index].name == name)
    }

    subscript(name: FileName) -> Node? {
        get { locate(name).flatMap { $0.isThere ? runs[$0.run].items[$0.index].node : nil } }
        set {
            let new: [Item] = newValue.map { [(name, $0)] } ?? []
            guard let (run, index, isThere) = locate(name) else {
                self = NameTable(sorted: new)
                return
            }
            var items = runs[run].items
            items.replaceSubrange(index..<index + (isThere ? 1 : 0), with: new)
            let cut = items.count > 2 * Self.runLength ? Self.runLength : items.count
            runs.replaceSubrange(run...run, with: [items[..<cut], items[cut...]].filter { !$0.isEmpty }.map(Run.init))
        }
    }

    /// The name that a person means by `typed`: itself, else the only name that differs just in its normal form.
    func spelling(of typed: FileName) -> FileName {
        guard self[typed] == nil, typed.bytes.contains(where: { $0 >= 0x80 }),
            let text = String(validating: typed.bytes, as: UTF8.self)
        else { return typed }
        let equivalents = items.filter { String(validating: $0.name.bytes, as: UTF8.self) == text }
        return equivalents.count == 1 ? equivalents[0].name : typed
    }

    /// Each name whose nodes are not identical in the two tables, in order.
    func differences(from old: NameTable, areIdentical: (Node, Node) -> Bool) -> [(
        name: FileName, old: Node?, new: Node?
    )] {
        // Most edits leave the runs at both ends alone.
        var (theirs, mine) = (old.runs[...], runs[...])
        while let run = mine.first, run === theirs.first { (theirs, mine) = (theirs.dropFirst(), mine.dropFirst()) }
        while let run = mine.last, run === theirs.last { (theirs, mine) = (theirs.dropLast(), mine.dropLast()) }
        let shared = Set(mine.map(ObjectIdentifier.init)).intersection(theirs.map(ObjectIdentifier.init))
        let (olds, news) = (Self.items(of: theirs, outside: shared), Self.items(of: mine, outside: shared))
        var found: [(name: FileName, old: Node?, new: Node?)] = []
        var (before, after) = (0, 0)
        while before < olds.count || after < news.count {
            if before < olds.count, after < news.count, olds[before].name == news[after].name {
                if !areIdentical(olds[before].node, news[after].node) {
                    found.append((news[after].name, olds[before].node, news[after].node))
                }
                (before, after) = (before + 1, after + 1)
            } else if after == news.count || (before < olds.count && olds[before].name < news[after].name) {
                found.append((olds[before].name, olds[before].node, nil))
                before += 1
            } else {
                found.append((news[after].name, nil, news[after].node))
                after += 1
            }
        }
        return found
    }

    private static func items(of runs: ArraySlice<Run>, outside shared: Set<ObjectIdentifier>) -> [Item] {
        let own = runs.filter { !shared.contains(ObjectIdentifier($0)) }
        return own.count == 1 ? own[0].items : own.flatMap { $0.items }
    }
}

extension Listing {
    func differences(from old: Listing) -> [(name: FileName, old: PackageNode?, new: PackageNode?)] {
        differences(from: old, areIdentical: PackageNode.areIdentical)
    }
}

extension Array {
    /// The first index where `isPast` holds, or the count. It must hold from there on.
    fileprivate func firstIndex(sortedSoThat isPast: (Element) -> Bool) -> Int {
        var (low, high) = (0, count)
        while low < high {
            let middle = (low + high) / 2
            if isPast(self[middle]) { high = middle } else { low = middle + 1 }
        }
        return low
    }
}
