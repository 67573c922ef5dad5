import Observation
import Synchronization
import Testing

@testable import DocPackage

@MainActor @Suite struct ObservationTests {
    struct Draft: PackageModel {
        /// It is not `Equatable`, and has padding after its flag.
        struct Settings: Codable {
            static let encodings = Atomic(0)
            var (isOpen, title, size) = (true, "Untitled", 12)

            func encode(to encoder: any Encoder) throws {
                Self.encodings.add(1, ordering: .relaxed)
                try [title, "\(size)"].encode(to: encoder)
            }
        }

        var settings = Settings()
        var binder = ["7", "9"]
        var chapters: PackageFolder<LazyText> = ["7": "seven", "9": "nine"]

        static var layout: [PackageField<Self>] {
            [.json("settings", \.settings), .json("binder", \.binder), .folder("chapters", \.chapters, of: .lazyText)]
        }
    }

    let scratch: Scratch
    let book: PackageDocument<Draft>

    init() throws {
        scratch = try Scratch()
        book = PackageDocument(options: scratch.documentOptions())
    }

    /// The observers that `change` wakes.
    private func woken(by change: () -> Void) -> Set<String> {
        let readers: [String: () -> Any?] = [
            "model": { book.model }, "binder": { book[\.binder] }, "settings": { book[\.settings] },
            "title": { book[\.settings.title] }, "7": { book[\.chapters, "7"] }, "9": { book[\.chapters, "9"] },
            "names": { book.names(in: \.chapters) }, "canUndo": { book.canUndo }, "canRedo": { book.canRedo },
            "undoName": { book.undoName }, "unsaved": { book.hasUnsavedChanges }, "count": { book.changeCount },
            "state": { book.state }, "conflicts": { book.conflicts }, "saved": { book.savedModel },
        ]
        let heard = Mutex<Set<String>>([])
        for (name, read) in readers {
            withObservationTracking({ _ = read() }, onChange: { heard.withLock { _ = $0.insert(name) } })
        }
        change()
        return heard.withLock { $0 }
    }

    @Test func anEditWakesOnlyThoseWhoReadWhatItChanged() {
        let encodings = Draft.Settings.encodings.load(ordering: .relaxed)
        let type = { () -> Void in book[\.chapters, "7"]?.text? += "x" }
        #expect(woken(by: type) == ["model", "7", "canUndo", "undoName", "unsaved", "count"])
        #expect(woken(by: type) == ["model", "7"])
        #expect(woken(by: book.endCoalescing) == [])
        #expect(woken { book.model.binder.reverse() } == ["model", "binder", "count"])
        #expect(woken { book[\.chapters, "9"] = nil } == ["model", "9", "names", "undoName", "count"])
        #expect(woken(by: book.undo) == ["model", "9", "names", "undoName", "count", "canRedo"])
        #expect(Draft.Settings.encodings.load(ordering: .relaxed) == encodings)
        #expect(woken { book[\.settings.size] = 9 } == ["model", "settings", "count", "canRedo"])
    }

    @Test func aKeyPathThatAnEditMakesInvalidIsNotFollowedAgain() {
        let isWoken = Atomic(false)
        withObservationTracking({ _ = book[\.binder[1]] }, onChange: { isWoken.store(true, ordering: .relaxed) })
        book.model.binder = []
        #expect(isWoken.load(ordering: .relaxed) == true)
    }

    @Test func paddingIsNoDifferenceAndAPropertyIs() {
        let one = Draft.Settings()
        var other = one
        withUnsafeMutablePointer(to: &other) {
            UnsafeMutableRawPointer($0).storeBytes(of: 0xAB, toByteOffset: 3, as: UInt8.self)
        }
        #expect(isCopyApartFromPadding(one, of: other) && isCopyApartFromPadding(Optional(one), of: other))
        other.size = 13
        #expect(!isCopyApartFromPadding(one, of: other) && !isCopyApartFromPadding(nil, of: one))
    }
}
