import Foundation
import Testing

@Suite struct HistoryCommandTests {
    let scratch: Scratch

    init() throws {
        scratch = try Scratch()
        try scratch.write(["text": "one\n", "image": "\0a", "sub/a": "a\n"], in: "Doc")
    }

    @Test func stepsAreLoggedUndoneAndRestored() throws {
        try scratch.shell("docpkg edit Doc --text text two -m Second && docpkg edit Doc --remove sub --mkdir void")
        try scratch.shell("docpkg edit Doc --text unseen x --no-history")
        let log = try JSONSerialization.jsonObject(with: Data(scratch.shell("docpkg log Doc --json").utf8))
        #expect((log as? [[String: Any]])?.map { $0["name"] as? String } == ["remove sub and 1 more", "Second"])
        #expect(try scratch.shell("docpkg cat Doc text --step 2") == "one\n")
        #expect(try scratch.shell("docpkg restore Doc text") == "modified text\n")
        #expect(try scratch.shell("docpkg undo Doc -n 2") == "undid: restore text\nundid: remove sub and 1 more\n")
        #expect(try scratch.shell("docpkg info Doc --json").contains(#""saves": 3, "undo": 1, "redo": 2"#))
        #expect(try scratch.run("docpkg undo Doc -n 2").status == 1)
        let clash = try scratch.run("echo theirs > Doc/text; docpkg undo Doc")
        #expect(clash.status == 3 && clash.errors.contains("Doc: text: ") && clash.errors.contains("--force"))
        #expect(try scratch.shell("docpkg forget Doc && docpkg log Doc --json") == "[]\n")
        #expect(try scratch.run("docpkg forget Nope").status == 1)
    }

    @Test func theBoundsComeFromTheEnvironment() throws {
        try scratch.shell("for i in 1 2 3; do DOCPKG_HISTORY_STEPS=2 docpkg edit Doc --text text $i; done")
        #expect(try scratch.shell("docpkg info Doc --json").contains(#""undo": 2"#))
        #expect(try scratch.run("DOCPKG_HISTORY_SIZE=lots docpkg edit Doc --text text 4").status == 2)
    }

    @Test func aDiffOfAFolderAndAZipIsAPatch() throws {
        try scratch.shell("docpkg export Doc && cp -R Doc Old")
        try scratch.shell("docpkg edit Doc --append text two --move sub new --text image b --link l text --mkdir void")
        let diff = try scratch.shell("docpkg diff Doc.zip Doc | tee patch")
        #expect(try diff == scratch.shell("docpkg diff Doc"))
        for remark in ["Binary files a/image and b/image differ", "Symlink l -> text added", "Folder void added"] {
            #expect(diff.contains(remark + "\n"))
        }
        try scratch.shell("patch -d Old -p1 < patch")
        #expect(try scratch.contents(of: "Old") == ["text": "one\ntwo", "image": "\0a", "new": "/", "new/a": "a\n"])
    }

    @Test func aCommandsChangesAreOneStepThatTouchesNothingElse() throws {
        let inodes = try scratch.shell("stat -c %i Doc/image Doc/sub/a")
        try scratch.shell(
            "docpkg edit Doc --exec 'echo two >> text; chmod 700 text; mv sub moved; ln -s text l; touch image; mkdir d'"
        )
        #expect(try scratch.shell("stat -c %i Doc/image Doc/moved/a") == inodes)
        #expect(try scratch.shell("cd Doc; stat -c %a text; cat l; ls") == "700\none\ntwo\nd\nimage\nl\nmoved\ntext\n")
        try scratch.shell("docpkg undo Doc")
        #expect(try scratch.contents(of: "Doc") == ["text": "one\n", "image": "\0a", "sub": "/", "sub/a": "a\n"])
        #expect(try scratch.shell("docpkg edit Doc --exec 'rm -r sub; echo > sub' --dry-run") == "modified sub\n")
    }

    @Test func aFailedCommandLeavesNothing() throws {
        let result = try scratch.run("DOCPKG_STATE_DIR=state docpkg edit Doc --exec 'echo x >> text; exit 9'")
        #expect(result.status == 1 && result.errors.contains("status 9"))
        #expect(try scratch.read("Doc/text") == "one\n" && scratch.names(in: "state/work") == [])
    }

    @Test func aWorkingCopyThatConflictsIsKept() throws {
        try scratch.shell("export D=$PWD/Doc; docpkg edit Doc --exec 'echo mine > text; docpkg edit $D --text new x'")
        #expect(try scratch.read("Doc/text") == "mine\n" && scratch.read("Doc/new") == "x")
        let result = try scratch.run(
            "export D=$PWD/Doc; DOCPKG_STATE_DIR=state docpkg edit Doc --exec 'echo again > text; echo theirs > $D/text'"
        )
        let kept = "state/work/\(try #require(scratch.names(in: "state/work").first))/Doc"
        #expect(result.status == 3 && result.errors.contains(kept))
        #expect(try scratch.read("\(kept)/text") == "again\n" && scratch.read("Doc/text") == "theirs\n")
    }

    @Test func anEditorGetsOneFileUnderAnyName() throws {
        try scratch.write(["ed": #"echo more >> "$1"; echo backup > "$1~"; exit ${STATUS:-0}"#])
        try scratch.shell(#"VISUAL= EDITOR='sh ed' docpkg edit Doc 'new/$(touch x) "a'"#)
        #expect(try scratch.contents(of: "Doc/new") == [#"$(touch x) "a"#: "more\n"])
        #expect(
            try scratch.shell("VISUAL=true docpkg edit Doc absent --json")
                == "{\"changes\": [], \"commit\": null, \"commitReason\": null}\n")
        let failed = try scratch.run("STATUS=1 VISUAL='sh ed' docpkg edit Doc text")
        #expect(try failed.status == 1 && failed.errors.contains("kept at") && scratch.read("Doc/text") == "one\n")
        #expect(try scratch.run("VISUAL=true docpkg edit Doc sub").status == 1)
        #expect(try scratch.run("VISUAL=true docpkg edit Doc text --remove sub").status == 2)
    }

    @Test func anEditorThatDoesNotWaitIsPointedOut() throws {
        #expect(try scratch.run("VISUAL=true docpkg edit Doc text").errors.contains("--wait"))
        #expect(try scratch.run("VISUAL='sed -i s/one/two/' docpkg edit Doc text").errors == "")
    }

    @Test func aCopyThatIsGoneIsNotSaidToBeKept() throws {
        let result = try scratch.run(#"docpkg edit Doc --exec 'cd ..; rm -r Doc'"#)
        #expect(try result.status == 1 && !result.errors.contains("kept") && scratch.read("Doc/text") == "one\n")
    }
}
