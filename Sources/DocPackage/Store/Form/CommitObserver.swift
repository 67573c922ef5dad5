/// Follows the saves of packages, in either form. History is the one that does.
protocol CommitObserver: Sendable {
    /// Called under the exclusive lock, before the save reads anything. `name` is what the caller calls the save.
    func observeSave(of form: any PackageForm, named name: String?, state: SystemPath?, progress: PackageProgress)
        -> any ObservedSave

    /// A package is about to be made at `path`, other than by a save of one that is there.
    func willCreate(at path: SystemPath, state: SystemPath?)
}

/// One save, as an observer follows it. The lock is held throughout.
protocol ObservedSave: AnyObject {
    /// The form is about to make these changes, which may be none. What this throws stops the save.
    func willCommit(_ changes: [NodeChange]) throws
    /// The commit found the disk full. Returns true where the observer has freed enough to make a second try worth it.
    func giveUpSpace() -> Bool
    /// The package stays as it was. The form has yet to finish.
    func didFail()
    /// The package has changed and the form has finished. Without `isConfirmed`, a power cut may yet undo that.
    func didCommit(isConfirmed: Bool) -> [PackageNotice]
}
