/// The name of a stage: `.docpkg-`, eight hex digits of a number, and four of its checksum, so that no folder of the
/// user's is taken for one. The number's first two bits tell what the stage is for.
struct StageName {
    private static let prefix: String = ".docpkg-"
    private static let armedBit: UInt32 = 1 << 31
    private static let spareBit: UInt32 = 1 << 30

    private let number: UInt32

    private init(number: UInt32) { self.number = number }

    init?(_ name: FileName) {
        guard name.bytes.starts(with: Self.prefix.utf8),
            let number = UInt32(name.description.dropFirst(Self.prefix.count).prefix(8), radix: 16),
            StageName(number: number).text == name
        else { return nil }
        self.number = number
    }

    static func fresh() -> StageName { StageName(number: .random(in: 0..<spareBit)) }

    /// The name that a stage takes while `package` may be partly changed. Whoever opens the package looks for it, in
    /// whichever letter case the package's name was typed.
    static func armed(for package: FileName) -> StageName {
        StageName(number: hash(package.description.lowercased()) | armedBit)
    }

    /// The name of an armed stage that is inside its package. No package can be called ".".
    static let armedInside: StageName = armed(for: ".")

    static func armedAtRandom() -> StageName { StageName(number: .random(in: armedBit ... .max)) }

    var isArmed: Bool { number >= Self.armedBit }
    var isOfSpare: Bool { !isArmed && number >= Self.spareBit }

    var text: FileName {
        let digits = String(UInt64(number) << 16 | UInt64(Self.hash(String(number)) & 0xFFFF), radix: 16)
        return FileName(Self.prefix + String(repeating: "0", count: 12 - digits.count) + digits)
    }

    /// FNV-1a. Names on disk depend on it, so it cannot change.
    private static func hash(_ text: String) -> UInt32 {
        text.utf8.reduce(0x811C_9DC5) { ($0 ^ UInt32($1)) &* 0x0100_0193 }
    }
}

extension Stage {
    static func isStageName(_ name: FileName) -> Bool { StageName(name) != nil }
}
