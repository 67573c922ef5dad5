import DocPackage
import Testing

/// Follows the rules of Foundation's `UndoManager`, and records an issue where that would raise an exception.
@MainActor final class StrictUndoManager: UndoRegistrar {
    private typealias Action = (target: AnyObject, perform: @MainActor () -> Void)
    private typealias Group = (name: String, actions: [Action])
    private enum Mode { case normal, undoing, redoing }

    private var (undos, redos): ([Group], [Group]) = ([], [])
    private var open: Group?
    private var mode: Mode = .normal
    private(set) var coalesced: Int = 0

    var undoNames: [String] { undos.map(\.name) }
    var undoName: String? { open.flatMap { $0.actions.isEmpty ? nil : $0.name } ?? undos.last?.name }
    var redoName: String? { redos.last?.name }
    var isUndoingOrRedoing: Bool { mode != .normal }

    func register(_ name: String, target: AnyObject, _ perform: @escaping @MainActor () -> Void) {
        if mode == .normal { redos = [] }
        if open == nil { undos.append((name, [(target, perform)])) } else { open?.actions.append((target, perform)) }
    }

    func register(_ step: UndoStep) { register(step.name, target: step, step.perform) }

    func isLatest(_ step: UndoStep) -> Bool { (open?.actions.last ?? undos.last?.actions.last)?.target === step }

    func didCoalesce(_ step: UndoStep) { coalesced += 1 }

    func remove(_ step: UndoStep) {
        let without = { (group: Group) -> Group in (group.name, group.actions.filter { $0.target !== step }) }
        open = open.map(without)
        undos = undos.map(without).filter { !$0.actions.isEmpty }
        redos = redos.map(without).filter { !$0.actions.isEmpty }
    }

    func beginGroup(_ name: String) {
        #expect(open == nil, "groups are nested")
        open = (name, [])
    }

    func endGroup() {
        guard let group = open.take() else {
            _ = Issue.record("no group is open")
            return
        }
        guard !group.actions.isEmpty else { return }
        if mode == .undoing { redos.append(group) } else { undos.append(group) }
    }

    func undo() { replay(undos.popLast(), as: .undoing) }

    func redo() { replay(redos.popLast(), as: .redoing) }

    private func replay(_ group: Group?, as direction: Mode) {
        guard let group, mode == .normal else {
            _ = Issue.record("there is nothing to replay")
            return
        }
        beginGroup(group.name)
        mode = direction
        for action in group.actions.reversed() { action.perform() }
        endGroup()
        mode = .normal
    }
}
