/// How the index, and the contents that read through it, follow a commit.
extension FolderSave {
    /// Makes the index say where everything is now. The index's lock is held.
    func updateIndex(from stager: Stager, dropped: [SaveCheck.Dropped], retiredAs retiredName: FileName?) {
        for (entry, status) in stager.mirror.renewed { entry.pin(status) }
        for item in dropped.reversed() {
            if let name = item.path.name { index.entry(at: item.path.parent)?.children?[name] = nil }
            item.entry.formerPath = item.path
            item.entry.place = .gone
            if item.entry.kind == .file, let retiredName {
                item.entry.place = .retired(stager.stage, [retiredName] + item.path.relative(to: stager.top).components)
            }
        }
        index.adopt(stager.built)
    }

    func rebindContents(from stager: Stager, dropped: [SaveCheck.Dropped]) {
        index.rebindContents(of: stager.built)
        // A file that has a live copy in the package need not be kept.
        for content in dropped.compactMap(\.node.content) {
            content.rebind { sources in
                let own = sources.compactMap { $0 as? DiskFile }.filter { $0.index === index }
                guard own.contains(where: \.isLive) else { return sources }
                return sources.filter { source in !own.contains { $0 === source && !$0.isLive } }
            }
        }
    }
}

extension FolderIndex {
    /// Enters what was staged, and is now live, into the index. The lock is held.
    func adopt(_ built: [Stager.Built]) {
        for item in built {
            if let name = item.path.name { entry(at: item.path.parent)?.adopt(item.entry, as: name) }
        }
    }

    /// Lets contents that were streamed from elsewhere be read from the files that now hold them.
    func rebindContents(of built: [Stager.Built]) {
        for item in built where !item.isMoved {
            guard let content = item.node.content, content.inMemory == nil else { continue }
            let file = DiskFile(index: self, entry: item.entry)
            content.rebind { [file] + $0.filter { $0 is ZipMember || ($0 as? DiskFile)?.isLive == true } }
        }
    }
}
