import Synchronization

/// Tells whether the file of a zip still holds the version that was opened.
///
/// A program can rewrite a zip in place with the same directory, since other bytes can have the same CRC-32. So only the
/// file's status vouches for its members, and once that is in doubt, only their fingerprints do.
final class ZipVersion: Sendable {
    /// What moves a file's ctime without a write.
    private struct Surroundings: Equatable {
        let links: UInt32
        let permissions: UInt16
        let owner: FileOwner
        let path: SystemPath?
        let attributes: ExtendedAttributes?
    }

    private struct State {
        var changed: Timestamp
        var surroundings: Surroundings?
        var isInDoubt: Bool = false
        /// By member. Nil unless they are being noted.
        var fingerprints: [Int: Fingerprint]?
    }

    private let file: ArchiveFile
    private let state: Mutex<State>

    init(of file: ArchiveFile) {
        self.file = file
        state = Mutex(State(changed: file.status.changed))
    }

    private func surroundings(_ status: FileStatus) -> Surroundings {
        Surroundings(
            links: status.links, permissions: status.permissions, owner: status.owner,
            path: try? file.descriptor?.presentPath(), attributes: try? file.descriptor?.extendedAttributes())
    }

    /// Whether the size and the mtime are as they were, and nothing else has raised a doubt.
    func hasSameStamp() throws -> Bool {
        let now = try file.presentStatus()
        return state.withLock {
            if now.size != file.size || now.modified != file.status.modified { $0.isInDoubt = true }
            return !$0.isInDoubt
        }
    }

    /// The same, and the ctime too, unless a rename, a link, a mode or an attribute explains its change.
    ///
    /// Another save's rename shows in the ctime a moment before it does in the path, so this needs the package's lock.
    func isUndisturbed() throws -> Bool {
        guard try hasSameStamp() else { return false }
        let now = try file.presentStatus()
        return state.withLock { state in
            guard now.changed != state.changed else { return true }
            let found = surroundings(now)
            // Before `startNoting` only the status at the opening is known.
            state.isInDoubt = state.surroundings.map { $0 == found } ?? (now.links == file.status.links)
            (state.changed, state.surroundings) = (now.changed, found)
            return !state.isInDoubt
        }
    }

    /// Prepares for a long life. The file must have its final name, and its present ctime is taken on trust.
    func startNoting() throws {
        let now = try file.presentStatus()
        let found = surroundings(now)
        state.withLock { ($0.changed, $0.surroundings, $0.fingerprints) = (now.changed, found, $0.fingerprints ?? [:]) }
    }

    var isNoting: Bool { state.withLock { $0.fingerprints != nil } }

    func fingerprint(of index: Int) -> Fingerprint? { state.withLock { $0.fingerprints?[index] } }

    func note(_ fingerprint: Fingerprint, of index: Int) { state.withLock { $0.fingerprints?[index] = fingerprint } }
}
