import Observation

/// Tells observers of changes by topic, so that each wakes only for what it has read.
final class ChangeSignals: Observable, Sendable {
    enum Topic: Hashable {
        case model, savedModel, damagedFiles, conflicts, saveError, state, changeCount, hasUnsavedChanges
        case canUndo, canRedo, undoName, redoName
        /// A stored property of the model.
        case property(AnyKeyPath)
        /// One item of a ``PackageFolder``.
        case item(AnyKeyPath, FileName)
        /// The names in a ``PackageFolder``.
        case names(AnyKeyPath)
        /// The arrival of a ``LazyText`` in memory.
        case loading(ObjectIdentifier)
    }

    private let registrar: ObservationRegistrar = ObservationRegistrar()

    /// Observation knows a subject's parts by key path, and this gives each topic one.
    private subscript(topic: Topic) -> Void { () }

    /// Returns `value`, and notes for whoever is observing that it depends on `topic`.
    func read<Value>(_ topic: Topic, _ value: Value) -> Value {
        registrar.access(self, keyPath: \.[topic])
        return value
    }

    func announce(_ topic: Topic) { registrar.withMutation(of: self, keyPath: \.[topic]) {} }
}
