/// The undo manager of a document's host, such as a window's `UndoManager`, in which the document's steps lie among
/// those of a text view. Set it as ``PackageDocument/undoRegistrar``.
///
/// The manager keeps the order. The document reports its steps to it, and asks it to undo and redo.
@MainActor
public protocol UndoRegistrar: AnyObject {
    /// The name of what the manager would undo, whoever registered it, or nil where there is nothing.
    var undoName: String? { get }

    /// The name of what the manager would redo, or nil where there is nothing.
    var redoName: String? { get }

    /// Whether the manager is in the middle of an undo or a redo. An edit of the document then makes no step.
    var isUndoingOrRedoing: Bool { get }

    /// Registers an action with the step's name that calls ``UndoStep/perform()``. As with any action, one that is
    /// registered during an undo is the one that redoes it.
    func register(_ step: UndoStep)

    /// Whether the manager has registered nothing since this step. Otherwise no further edit joins it.
    func isLatest(_ step: UndoStep) -> Bool

    /// An edit has joined the step. There is nothing to register, and the default does nothing.
    func didCoalesce(_ step: UndoStep)

    /// Removes the step's action, because the document no longer has the step.
    func remove(_ step: UndoStep)

    /// Opens a group with this name, which ``endGroup()`` closes. The document never nests them.
    func beginGroup(_ name: String)

    /// Closes the group.
    func endGroup()

    /// Undoes the latest action or group.
    func undo()

    /// Redoes the action or group that was undone last.
    func redo()
}

extension UndoRegistrar {
    /// Does nothing.
    public func didCoalesce(_ step: UndoStep) {}
}

/// One undo step of a document, as an ``UndoRegistrar`` holds it. It does not keep the document alive.
@MainActor
public final class UndoStep {
    /// The name for the Edit menu.
    public let name: String
    fileprivate var action: (@MainActor () -> Void)?

    fileprivate init(name: String, action: @escaping @MainActor () -> Void) {
        self.name = name
        self.action = action
    }

    /// Takes the step back or, where it was taken back, makes it again, and registers it anew. It touches no disk, and
    /// does nothing once the step has been removed.
    public func perform() { action?() }
}

/// Keeps a registrar in step with an undo stack.
@MainActor
final class UndoBridge {
    let registrar: any UndoRegistrar
    private let perform: @MainActor (_ id: Int) -> Void
    private var steps: [Int: UndoStep] = [:]
    private var openGroup: String?
    private var names: (undo: String?, redo: String?)

    init(_ registrar: any UndoRegistrar, perform: @escaping @MainActor (_ id: Int) -> Void) {
        self.registrar = registrar
        self.perform = perform
        names = (registrar.undoName, registrar.redoName)
    }

    /// What has changed since the last call, also by the manager's own actions.
    func takeChangedTopics() -> [ChangeSignals.Topic] {
        let old = names
        names = (registrar.undoName, registrar.redoName)
        var topics: [ChangeSignals.Topic] = []
        if names.undo != old.undo { topics.append(.undoName) }
        if names.redo != old.redo { topics.append(.redoName) }
        if (names.undo == nil) != (old.undo == nil) { topics.append(.canUndo) }
        if (names.redo == nil) != (old.redo == nil) { topics.append(.canRedo) }
        return topics
    }

    func pass(_ events: [UndoEvent]) {
        for event in events {
            switch event {
            case .added(let id, let name):
                let step = UndoStep(name: name) { [perform] in perform(id) }
                steps[id] = step
                registrar.register(step)
            case .coalesced(let id):
                if let step = steps[id] { registrar.didCoalesce(step) }
            case .taken(let id):
                if let step = steps[id] { registrar.register(step) }
            case .dropped(let id):
                guard let step = steps.removeValue(forKey: id) else { break }
                step.action = nil
                registrar.remove(step)
            case .groupBegan(let name):
                openGroup = name
                registrar.beginGroup(name)
            case .groupEnded:
                if openGroup.take() != nil { registrar.endGroup() }
            }
        }
    }

    func isLatest(_ id: Int?) -> Bool { id.flatMap { steps[$0] }.map(registrar.isLatest) ?? false }

    /// A manager cannot undo or redo while a group is open.
    func outsideGroup(_ body: (any UndoRegistrar) -> Void) {
        let name = openGroup
        pass([.groupEnded])
        body(registrar)
        if let name { pass([.groupBegan(name)]) }
    }

    func removeAll() { pass([.groupEnded] + steps.keys.sorted().map(UndoEvent.dropped)) }
}
