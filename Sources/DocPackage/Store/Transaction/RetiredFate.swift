/// What becomes of a file, symlink or FIFO that is found in a retired item.
enum RetiredFate: Equatable {
    case delete
    /// It goes to its path in the package, which is free.
    case carry
    /// It takes the place of the package's file, which is the version that it replaced in the retired folder.
    case supersede
    /// It goes to a recovery folder.
    case recover

    /// What is known of the file, and of its path.
    struct Findings {
        enum Place: CaseIterable {
            /// Its folder is gone, or the package is not the one that the stage belongs to.
            case closed
            case free
            case holdsRecordedVersion
            case holdsThisFile
            case holdsAnother
        }

        /// What the record says of the path, if anything.
        var role: RecordedItem.Role?
        /// It is the recorded file, unwritten since.
        var isUnchanged: Bool = false
        /// It is the file that both versions shared, whatever was written to it.
        var isSharedFile: Bool = false
        var hasOtherNames: Bool = false
        /// It holds a desktop's view settings, which are nobody's work.
        var isClutter: Bool = false
        /// What the package has at the path.
        var place: Place = .closed
    }

    /// Only what is known to lose nothing is deleted. In doubt, recover.
    init(_ found: Findings) {
        let mayGoBack = found.role != .dropped && !found.isSharedFile
        self =
            switch found.place {
            case _ where found.isUnchanged: .delete
            case _ where found.isSharedFile && found.hasOtherNames: .delete
            case .holdsThisFile: .delete
            case .free where mayGoBack: .carry
            case .holdsRecordedVersion where mayGoBack: .supersede
            default: found.isClutter ? .delete : .recover
            }
    }
}
