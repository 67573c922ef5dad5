extension TextBundleInfo {
    /// The value of a key that the specification leaves to apps, or nil where it is missing or null.
    ///
    /// Throws `damaged` where it is not a `Value`.
    public func value<Value: Decodable>(_ type: Value.Type = Value.self, forKey key: String) throws -> Value? {
        guard let value = appKeys[key] else { return nil }
        do {
            return try JSONDecoder().decode(Value?.self, from: JSONEncoder().encode(value))
        } catch {
            throw PackageError(
                .damaged, at: .inPackage("info.json"), reason: "the value of \"\(key)\" cannot be read as \(type)",
                suggestion: "Correct it, or remove it", underlying: error)
        }
    }

    /// Replaces the whole value of an app's own key, which is the app's identifier. The specification asks for
    /// an object, and advises a `version` in it.
    ///
    /// Throws `unsupported` for a key that has a property here, and for a value that is not written as a JSON object.
    public mutating func setValue(_ value: some Encodable, forKey key: String) throws {
        guard CodingKeys(stringValue: key) == nil else {
            throw PackageError(
                .unsupported, at: .inPackage("info.json"),
                reason: "\"\(key)\" is a key of the TextBundle specification",
                suggestion: "Set the property of that name")
        }
        let encoded: OpaqueValue
        do {
            encoded = try JSONDecoder().decode(OpaqueValue.self, from: JSONEncoder().encode(value))
        } catch {
            throw PackageError(
                .unsupported, at: .inPackage("info.json"), reason: "the value for \"\(key)\" cannot be written as JSON",
                suggestion: "Give one that JSONEncoder takes", underlying: error)
        }
        guard case .object = encoded else {
            throw PackageError(
                .unsupported, at: .inPackage("info.json"), reason: "the value for \"\(key)\" is not a JSON object",
                suggestion: "Put it in a struct or a dictionary")
        }
        appKeys[key] = encoded
    }

    /// Removes an app's own key, if it is there.
    public mutating func removeValue(forKey key: String) { appKeys[key] = nil }

    /// Writes the keys of the specification that have a value, and those of apps.
    public func encode(to encoder: any Encoder) throws {
        let texts: [CodingKeys: String?] = [
            .type: type, .creatorURL: creatorURL, .creatorIdentifier: creatorIdentifier, .sourceURL: sourceURL,
        ]
        var members = appKeys
        for (key, text) in texts { members[key.stringValue] = text.map { .text(Array($0.utf8)) } }
        members[CodingKeys.version.stringValue] = .signed(Int64(version))
        members[CodingKeys.transient.stringValue] = transient.map(OpaqueValue.flag)
        try OpaqueValue.object(members).encode(to: encoder)
    }
}
