extension Transaction {
    /// Gives the new items whatever another program set on the old ones during the save.
    func repeatAttributeChanges() throws {
        guard let retired else { return }
        for (path, old, extended) in inherited {
            try unless(\.isOutOfReach) {
                guard let former = try retired.names(of: path).map(retired.stage.folder.address),
                    let status = try former.status(), status.kind == old.kind,
                    case let present = try former.extendedAttributes(),
                    (status.permissions, status.owner) != (old.permissions, old.owner) || present != extended,
                    let live = try site.address(of: path), try live.status()?.kind == old.kind
                else { return }
                let (item, shown) = (try live.openFile(), site.path.appending(path))
                try attributes.match(item, to: status, extended: present, replacing: extended, at: shown.location)
                try item.sync()
            }
        }
    }
}
