/// Something that has happened to the steps of an undo stack, which numbers them.
enum UndoEvent: Equatable, Sendable {
    case added(Int, name: String)
    case coalesced(Int)
    /// It was undone or redone.
    case taken(Int)
    case dropped(Int)
    /// Only the outermost group counts.
    case groupBegan(String)
    case groupEnded
}

extension UndoStack {
    /// Starts to collect events, of which the first tell the steps that there are. A manager cannot be given steps to
    /// redo, so those go.
    mutating func startReporting() {
        dropRedoSteps()
        open = nil
        events = undoSteps.map { .added($0.id, name: $0.name) } + groups.prefix(1).map(UndoEvent.groupBegan)
    }

    mutating func takeEvents() -> [UndoEvent] {
        defer { events?.removeAll() }
        return events ?? []
    }

    /// The steps that have to be taken to take this one, itself last, or nil where there is no such step.
    func route(to id: Int) -> (isUndo: Bool, ids: [Int])? {
        for (isUndo, steps) in [(true, undoSteps), (false, redoSteps)] {
            if let index = steps.lastIndex(where: { $0.id == id }) {
                return (isUndo, steps[index...].reversed().map(\.id))
            }
        }
        return nil
    }
}
