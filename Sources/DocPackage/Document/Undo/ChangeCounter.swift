/// Where the saved state lies, seen from the present one along the line of undo steps.
struct ChangeCounter: Sendable {
    /// A state, which may no longer be on the line: `detour` steps lead to it from the one at `position`.
    private struct Marker {
        var position: Int
        var detour: Int = 0
    }

    /// The number of steps from the first state to the present one, forgotten steps included.
    var position: Int = 0
    private var saved: Marker = Marker(position: 0)
    /// The state that is being written.
    private var saving: Marker?

    /// The number of steps to the saved state.
    var distance: Int { abs(position - saved.position) + saved.detour }

    mutating func markSaved() { saved = Marker(position: position) }

    mutating func beginSave() { saving = Marker(position: position) }

    mutating func endSave(succeeded: Bool) {
        if succeeded, let saving { saved = saving }
        saving = nil
    }

    mutating func loseSavedState() { saved.detour = max(1, saved.detour) }

    /// The states beyond the present one are about to be replaced.
    mutating func dropStatesAhead() {
        updateMarkers { [position] marker in
            guard marker.position > position else { return }
            marker = Marker(position: position, detour: marker.detour + marker.position - position)
        }
    }

    /// Takes off the line each state whose offset from the present one `isCutOff` accepts.
    mutating func addDetour(where isCutOff: (_ offset: Int) -> Bool) {
        updateMarkers { [position] marker in
            if isCutOff(marker.position - position) { marker.detour += 1 }
        }
    }

    private mutating func updateMarkers(_ change: (inout Marker) -> Void) {
        change(&saved)
        if var marker = saving {
            change(&marker)
            saving = marker
        }
    }
}
