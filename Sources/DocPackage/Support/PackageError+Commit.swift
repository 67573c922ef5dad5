extension PackageError {
    static func conflict(_ place: some ErrorPlace, more: Int = 0) -> PackageError {
        PackageError(
            .conflict, at: place.location,
            reason:
                "another program changed this\(more > 0 ? " and \(more) more" : ""), and saving would overwrite that",
            suggestion: "Look at the new version and make the change again, or save under another name")
    }

    static func disturbedStage(of place: some ErrorPlace) -> PackageError {
        PackageError(
            .io, at: place.location,
            reason: "another program deleted some of this save's temporary files, so nothing was saved",
            suggestion: "Try again, and keep cleaners such as `git clean` away from folders called .docpkg-*")
    }

    static func locked(_ place: some ErrorPlace) -> PackageError {
        PackageError(
            .lockTimedOut, at: place.location, reason: "another program holds the package's lock",
            suggestion: "Try again when it has finished, or wait longer")
    }

    static func taken(_ place: some ErrorPlace) -> PackageError {
        PackageError(
            .alreadyExists, at: place.location, reason: "this exists already",
            suggestion: "Choose another name, or ask to replace it")
    }

    static func nameCollision(_ place: some ErrorPlace) -> PackageError {
        PackageError(
            .nameCollision, at: place.location,
            reason: "this file system cannot tell the name from another in the same folder",
            suggestion: "Rename one of them, or save to another disk")
    }

    /// This error, with word of any recovery folder that was made on the way to it.
    func mentioning(_ notices: [PackageNotice]) -> PackageError {
        let recovered = notices.filter { $0.kind == .recovered }.map { "\($0.path): \($0.message)" }
        guard !recovered.isEmpty else { return self }
        let suggestion = ([recoverySuggestion].compactMap { $0 } + recovered).joined(separator: ". ")
        return PackageError(code, at: location, reason: reason, suggestion: suggestion, underlying: underlying)
    }
}
