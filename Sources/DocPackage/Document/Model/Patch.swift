/// The part of a difference between two values that concerns one path. It is valid on a value that is, at that path,
/// the one that it was made from.
struct Patch<Value: Sendable>: Sendable {
    let path: PackagePath
    /// About how many bytes it holds.
    var cost: Int = 0
    /// Whether it is of a kind that comes in runs, as typing does.
    var isContinuous: Bool = false
    let apply: @Sendable (inout Value) -> Void

    /// The same patch, for the value that has this one as a part.
    func lifted<Whole>(
        get: @escaping @Sendable (Whole) -> Value?, set: @escaping @Sendable (inout Whole, Value?) -> Void
    ) -> Patch<Whole> {
        Patch<Whole>(path: path, cost: cost, isContinuous: isContinuous) { [apply] whole in
            guard var part = get(whole) else { return }
            apply(&part)
            set(&whole, part)
        }
    }
}

extension Sequence {
    func applied<Value>(to value: Value) -> Value where Element == Patch<Value> {
        reduce(into: value) { $1.apply(&$0) }
    }
}

/// Whether one value is a plain copy of the other. It costs their size in memory, not that of what they refer to.
/// False says nothing: equal values can differ in their bits.
func isCopy<Value>(_ one: Value, of other: Value) -> Bool {
    withUnsafeBytes(of: one) { one in withUnsafeBytes(of: other) { one[...].hasSameBytes(as: $0[...]) } }
}

/// The same, also where the unused bytes between a struct's properties differ, which a copy need not keep. It is slower,
/// and saves work that is slower still.
func isCopyApartFromPadding<Value>(_ one: Value, of other: Value) -> Bool {
    if isCopy(one, of: other) { return true }
    let (mine, theirs) = (Mirror(reflecting: one), Mirror(reflecting: other))
    // A mirror of a type's own making may leave properties out.
    let isPlain = mine.displayStyle == .struct && !(Value.self is any CustomReflectable.Type)
    guard isPlain || mine.displayStyle == .optional, !mine.children.isEmpty,
        mine.children.count == theirs.children.count
    else { return false }
    return zip(mine.children.map(\.value), theirs.children.map(\.value)).allSatisfy { (part: Any, other: Any) in
        isCopy(property: part, of: other)
    }
}

/// Swift opens an `Any` variable that is passed as `one`, so `Value` is the property's own type.
private func isCopy<Value>(property one: Value, of other: Any) -> Bool {
    type(of: other) == Value.self && (other as? Value).map { isCopyApartFromPadding(one, of: $0) } == true
}

extension Equatable {
    func differs(from other: Any) -> Bool { self != other as? Self }
}
