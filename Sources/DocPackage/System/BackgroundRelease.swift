import Dispatch

/// Lets go of values on another thread, because the end of a snapshot can delete files.
enum BackgroundRelease {
    private static let queue: DispatchQueue = DispatchQueue(label: "DocPackage.release")

    private final class Box<Value>: @unchecked Sendable {
        /// The queue has it to itself.
        var value: Value?

        init(_ value: Value) { self.value = value }
    }

    static func replace<Value: Sendable>(_ value: inout Value, with new: Value) {
        let box = Box(value)
        value = new
        queue.async { box.value = nil }
    }

    /// The same for a value that holds only memory, which nobody waits for.
    static func free<Value: Sendable>(_ value: inout Value?) {
        let box = Box(value)
        value = nil
        DispatchQueue.global(qos: .utility).async { box.value = nil }
    }

    /// Returns once all that was handed over so far is gone.
    static func finish() async {
        await withCheckedContinuation { continuation in queue.async { continuation.resume() } }
    }
}
