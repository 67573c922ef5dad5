/// Keeping files readable once they have left the package at `package`, or may leave it.
extension FolderIndex {
    /// Gives every file a clone or a link in the keep area, from which it is read from then on.
    func pinFiles(of package: SystemPath, progress: PackageProgress) throws {
        var canClone = true
        func pin(_ entry: IndexEntry, at file: ItemAddress) throws {
            let kept = try keep.reserve(for: package)
            // A clone leaves the file's ctime alone, and with it other readers' trust in the file.
            if canClone {
                let copy = try kept.address.folder.createFile(kept.address.name, permissions: 0o600)
                canClone = try copy.clone(file.openFile())
                guard try acceptedStatus(of: file, for: entry) != nil else { return }
                if canClone { entry.cloneStamp = try copy.status().stamp } else { try kept.address.unlink() }
            }
            if !canClone { try attempt("pin it", shownPath(of: entry)) { try file.link(to: kept.address) } }
            entry.leave(entry.path, for: .kept(kept))
        }
        try survey(progress: progress) { item in
            guard item.isAccepted, let entry = item.entry, entry.kind == .file else { return }
            try locked { try pin(entry, at: item.address) }
        }
    }

    /// Moves the retired files that snapshots still need from their stages to the keep area.
    func rescueRetiredFiles(of package: SystemPath) throws {
        while let file = locked({ retiredFiles.last }) {
            if let entry = file.entry { try rescue(entry, of: package) }
            locked { _ = retiredFiles.removeLast() }
        }
    }

    private func rescue(_ entry: IndexEntry, of package: SystemPath) throws {
        guard case .retired(let stage, let names) = locked({ entry.place }), let name = names.last else { return }
        let kept = try keep.reserve(for: package)
        try locked {
            let folder = try unless(\.isGone) {
                try names.dropLast().reduce(stage.folder) { try $0.openForEmptying($1) }
            }
            // What another program has written there since is for `Retirement` to look after.
            guard let file = folder?[name], let status = try acceptedStatus(of: file, for: entry),
                try RecordedItem(.dropped, status, fingerprint: entry.fingerprint).isUnchanged(file, status, on: traits)
            else {
                entry.place = .gone
                return
            }
            try file.rename(replacing: kept.address)
            entry.place = .kept(kept)
        }
    }
}
