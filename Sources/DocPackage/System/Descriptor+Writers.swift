import CSystem

extension Descriptor {
    /// Whether any process has this file open for writing, or mapped for it. Nil where the system does not tell: for
    /// another user's file, on some file systems, and on Apple's systems.
    func hasWriter() throws -> Bool? {
        try unless(\.isRefusal) { try call(.lock).run { dp_has_writer(raw) } == 1 }
    }
}
