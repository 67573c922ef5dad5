/// The settling of conflicts. Each resolution is one undo step, which gives the side that lost.
extension DocumentCore {
    /// The conflicts that an outside change has caused. Those of an undo, a draft or a damaged file are left to the app.
    var conflictsForPolicy: [PackagePath] {
        conflicts.paths.filter { conflicts.ancestors[$0] != nil && saved.damage[$0] == nil }
    }

    /// Throws where their version is damaged.
    mutating func takeTheirs(at paths: [PackagePath]) throws {
        if let error = try damage(at: paths).min(by: { $0.key < $1.key })?.value { throw error }
        stack.forgetClashes(at: paths)
        settle(paths, as: saved.copying(paths, from: saved.model, to: model), named: "Use Their Version")
    }

    /// Keeps the document's version, but at the `exceptions`. Throws where the package as a whole is damaged.
    mutating func keepMine(at paths: [PackagePath], except exceptions: [PackagePath] = [], named name: String) throws {
        conflicts.overruled.formUnion(try damage(at: paths).keys)
        stack.forgetClashes(at: paths)
        let kept = saved.copying(exceptions, from: saved.model, to: model)
        // Going by way of their version makes it the state that an undo gives.
        stack.adopt(saved.copying(paths, from: saved.model, to: model))
        settle(paths, as: kept, named: name)
    }

    /// Takes a merge that was worked out for `mine`. Returns false where one of its paths has been edited since.
    mutating func takeMerge(_ merged: Model, at paths: [PackagePath], workedOutFor mine: Model) -> Bool {
        if saved.patches(from: mine, to: model).map(\.path).contains(where: PathSet(paths).overlaps) { return false }
        settle(paths, as: saved.copying(paths, from: merged, to: model), named: "Merge")
        return true
    }

    /// The damaged files among these paths. Throws where the package as a whole is damaged.
    func damage(at paths: [PackagePath]) throws -> Damage {
        if let error = saved.damage[.root] { throw error }
        return saved.damage.filter { PathSet(paths).overlaps($0.key) }
    }

    private mutating func settle(_ paths: [PackagePath], as result: Model, named name: String) {
        conflicts.remove(paths)
        stack.recordAlone(result, name: name)
        stack.loseSavedState()
        markCleanIfUnchanged()
        didChange(paths)
    }
}
