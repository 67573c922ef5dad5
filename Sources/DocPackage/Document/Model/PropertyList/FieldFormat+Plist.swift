extension FieldFormat where Value: Codable {
    /// A `Codable` value as a property list. A file keeps its form, XML or binary, and a new one is XML.
    ///
    /// A save changes only the values that changed: keys that the model does not know stay, with their exact types, as
    /// do the order of keys and, in XML, the layout, the comments and the encoding.
    public static var plist: FieldFormat { propertyList(startsBinary: false) }

    /// The same, but a new file is binary.
    public static var binaryPlist: FieldFormat { propertyList(startsBinary: true) }

    private static func propertyList(startsBinary: Bool) -> FieldFormat {
        coded(
            decode: { data in
                // Reading it here first names the line of a fault, and bounds what the decoder is given.
                let checked =
                    isBinary(data) ? try BinaryPlist.write(BinaryPlist.read(data)) : try XMLPlist(data).plainData
                return try PropertyListDecoder().decode(Value.self, from: checked)
            },
            // XML would lose a date's fraction of a second.
            encode: { BinaryPlist.write(try binary($0)) },
            write: { value, old in
                guard let old else { return startsBinary ? BinaryPlist.write(try binary(value)) : try xml(value) }
                if isBinary(old.file) {
                    return try BinaryPlist.write(
                        BinaryPlist.read(old.file).applyingChanges(from: binary(old.value), to: binary(value)))
                }
                var file = try XMLPlist(old.file)
                file.root = try file.root.applyingChanges(
                    from: XMLPlist(xml(old.value)).root, to: file.restyling(XMLPlist(xml(value)).root))
                return file.data
            })
    }

    private static func isBinary(_ file: Data) -> Bool { file.starts(with: BinaryPlist.signature) }

    private static func xml(_ value: Value) throws -> Data {
        let encoder = PropertyListEncoder()
        encoder.outputFormat = .xml
        return try encoder.encode(value)
    }

    /// With its keys sorted, so that one value always has the same bytes.
    private static func binary(_ value: Value) throws -> PlistValue {
        func sorted(_ value: PlistValue) -> PlistValue {
            var value = value
            for index in value.items.indices { value.items[index].value = sorted(value.items[index].value) }
            if value.kind == .dictionary { value.items.sort { $0.key.lexicographicallyPrecedes($1.key) } }
            return value
        }
        let encoder = PropertyListEncoder()
        encoder.outputFormat = .binary
        return sorted(try BinaryPlist.read(encoder.encode(value)))
    }
}
