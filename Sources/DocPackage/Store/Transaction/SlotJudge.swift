/// Tells which version a slot's `new` holds, since an exchange puts the old item under that name.
struct SlotJudge {
    enum Occupant {
        case staged, old, unknown
    }

    /// False in a copy of the stage, whose inodes are not the recorded ones.
    let isOriginal: Bool
    let traits: FileSystemTraits
    private let isSpare: Bool
    private let isFirstVersion: Bool

    init(of stage: Stage, record: StageRecord) throws {
        // Where a file system makes up inode numbers, a copy cannot be told.
        isOriginal = try stage.traits.makesUpInodes || stage.folder.status().inode == record.stageInode
        var traits = stage.traits
        traits.hasStableInodes = traits.hasStableInodes && isOriginal
        self.traits = traits
        isSpare = stage.isSpare
        isFirstVersion = record.version == 1
    }

    /// Returns nil where the name is free.
    func occupant(of step: Replacement) throws -> Occupant? {
        let slot = step.slot
        guard let found = try slot.folder.status(of: slot.new) else { return nil }
        if isSpare { return isOriginal ? .old : .unknown }
        guard let staged = step.staged, let old = step.old?.top, try !slot.has(slot.old) else { return .staged }
        let comparesInodes = isOriginal && !traits.makesUpInodes
        if comparesInodes, found.inode == staged.top.stamp.inode { return .staged }
        if traits.hasStableInodes || (comparesInodes && found.inode == old.stamp.inode) { return .old }
        if isFirstVersion { return !isOriginal ? .unknown : found.stamp == old.stamp ? .old : .staged }
        if try found.kind != old.stamp.kind || staged.accountsFor(slot.new, in: slot.folder, on: traits) {
            return .staged
        }
        return found.kind != .folder && old.hasStamp(of: found, on: traits) ? .old : .unknown
    }
}
