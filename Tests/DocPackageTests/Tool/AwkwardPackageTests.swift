import Foundation
import Testing

private let isRoot = geteuid() == 0

/// Permissions as an ordinary user meets them. Root runs the tool as user 65534.
@Suite(.needsLinux) struct AwkwardPackageTests {
    let scratch: Scratch
    private let everywhere = "edit home/Doc --text text.txt new --text assets/new x"

    init() throws {
        scratch = try Scratch()
        try scratch.sample("home/Doc")
        // The build folder may be closed to that user.
        try scratch.shell(
            "chmod 755 . && { ln \"$(command -v docpkg)\" tool || cp \"$(command -v docpkg)\" tool; } && mkdir -m 777 state"
        )
        if isRoot { try scratch.shell("chown -R 65534:65534 home state") }
    }

    private func docpkg(_ arguments: String, state: String = "state") throws -> (
        status: Int32, output: String, errors: String
    ) {
        let user = isRoot ? "setpriv --reuid 65534 --regid 65534 --groups 4242" : ""
        return try scratch.run("DOCPKG_STATE_DIR=\(state) \(user) ./tool \(arguments)")
    }

    private func expectSaved(_ arguments: String, sourceLocation: SourceLocation = #_sourceLocation) throws {
        let result = try docpkg(arguments)
        #expect(result.status == 0, "\(result.errors)", sourceLocation: sourceLocation)
        #expect(try scratch.names(in: "home") == ["Doc"], sourceLocation: sourceLocation)
    }

    private func expectRefused(
        _ arguments: String, saying hint: String, sourceLocation: SourceLocation = #_sourceLocation
    ) throws {
        let before = try scratch.contents(of: "home")
        let result = try docpkg(arguments)
        #expect(result.status == 1 && result.errors.contains(hint), "\(result)", sourceLocation: sourceLocation)
        #expect(try scratch.contents(of: "home") == before, sourceLocation: sourceLocation)
    }

    @Test func aReadOnlyPackageIsReadAndNotSaved() throws {
        try scratch.shell("chmod -R a-w home/Doc")
        #expect(try docpkg("cat home/Doc text.txt").output == "hello")
        try expectRefused(everywhere, saying: "read-only")
    }

    @Test func belowAReadOnlyParentTheStageIsInTheStateFolder() throws {
        try scratch.shell("rm -r home/Doc/.git && chmod a-w home")
        #expect(try docpkg(everywhere + " --json").output.contains("the package's parent may not be written"))
        try expectSaved("edit home/Doc --text text.txt newer")
        #expect(try scratch.read("home/Doc/text.txt") == "newer" && scratch.names(in: "state/stages") == [])
        #expect(try scratch.shell("getfattr -d home/Doc") == "")
        try expectRefused(everywhere + "y --commit swap", saying: "a swap was asked for")
        for more in ["", " --dry-run"] {
            let result = try docpkg("edit home/Doc --text text.txt x" + more, state: "/proc/none")
            #expect(result.status == 1 && result.errors.contains("home: this folder is read-only"))
        }
    }

    @Test(.enabled(if: isRoot), arguments: [false, true]) func anotherUserIsToldOfAHalfMadeSave(parentIsReadOnly: Bool)
        throws
    {
        if parentIsReadOnly { try scratch.shell("chmod a-w home") }
        let kill = "strace -f -o /dev/null -e inject=renameat2:signal=KILL:when=2"
        _ = try scratch.run(
            "DOCPKG_STATE_DIR=state \(kill) setpriv --reuid 65534 --regid 65534 --clear-groups ./tool \(everywhere)")
        try #require(scratch.read("home/Doc/assets/new") == "x")
        let other = try scratch.run("setpriv --reuid 1234 --regid 1234 --clear-groups ./tool cat home/Doc text.txt")
        #expect(other.status == 1 && other.errors.contains("a save was cut short"), "\(other)")
        #expect(try docpkg("ls home/Doc assets").output == "a.bin\ndeep/\n")
    }

    @Test(arguments: [false, true]) func aReadOnlyFolderInsideIsKeptCopiedAndRemovedButNotEdited(isSwapped: Bool) throws
    {
        try scratch.shell("chmod 555 home/Doc/assets/deep" + (isSwapped ? " && rm -r home/Doc/.git" : ""))
        try expectSaved(everywhere)
        try expectRefused("edit home/Doc --text assets/deep/x y", saying: "assets/deep: this folder is read-only")
        try expectSaved("edit home/Doc --copy assets/deep copy")
        try expectSaved("edit home/Doc --move copy void/copy")
        #expect(try scratch.shell("cd home/Doc && stat -c %a assets/deep void/copy") == "555\n555\n")
        try expectSaved("edit home/Doc --remove assets/deep")
    }

    @Test func aSaveMayFillAFolderThatItMakesWritable() throws {
        try expectSaved("edit home/Doc --exec 'echo x > void/x; chmod 555 void'")
        try expectSaved("undo home/Doc")
        #expect(try scratch.names(in: "home/Doc/void") == [] && scratch.shell("stat -c %a home/Doc/void") == "755\n")
    }

    @Test func anUnreadableFileAndAFIFOSurvive() throws {
        try scratch.shell("cd home/Doc && chmod 0 info.json && mkfifo pipe")
        let inode = try scratch.status("home/Doc/info.json").st_ino
        try expectSaved(everywhere)
        try expectSaved("edit home/Doc --move info.json assets/i --move pipe assets/p")
        #expect(try scratch.status("home/Doc/assets/i").st_ino == inode)
        #expect(try scratch.status("home/Doc/assets/p").st_mode & S_IFMT == S_IFIFO)
        #expect(try docpkg("cat home/Doc assets/i").errors.contains("permission denied"))
        #expect(try docpkg("cat home/Doc assets/p").errors.contains("FIFO"))
    }

    @Test func soDoesAFolderThatCanBeListedAndNotEntered() throws {
        try scratch.shell("rm -r home/Doc/.git && chmod 444 home/Doc/assets/deep")
        try expectSaved("edit home/Doc --text text.txt new --text other new")
        #expect(try scratch.status("home/Doc/assets/deep").st_mode & 0o777 == 0o444)
    }

    @Test func anUnusableStateFolderDoesNotStopASave() throws {
        #expect(try docpkg(everywhere, state: "/proc/none").status == 0)
        #expect(try scratch.read("home/Doc/text.txt") == "new")
    }

    @Test(.enabled(if: isRoot)) func rootKeepsOwners() throws {
        try scratch.shell("docpkg \(everywhere)")
        #expect(
            try scratch.shell("cd home/Doc && stat -c %u:%g . text.txt assets assets/deep | uniq") == "65534:65534\n")
    }

    @Test(.enabled(if: isRoot)) func aPackageThatAGroupSharesStaysShared() throws {
        try scratch.shell(
            "cd home && chown -R 1234:4242 Doc && chmod -R g+w Doc && chmod g-w Doc/info.json && find Doc -type d | xargs chmod g+s"
        )
        try expectSaved("edit home/Doc --text void/sub/one 1")
        try expectSaved(everywhere)
        #expect(try scratch.shell("find home/Doc ! -group 4242 -o -type d ! -perm -2000") == "")
        #expect(try scratch.shell("stat -c %a home/Doc/text.txt home/Doc/info.json") == "664\n644\n")
    }

    @Test(.enabled(if: isRoot)) func anotherUsersReadOnlyFolderIsLeftAloneAndCannotBeRemoved() throws {
        try scratch.shell("rm -r home/Doc/.git && chown 1234 home/Doc/assets/deep")
        try expectRefused(everywhere + " --commit swap", saying: "assets/deep may not be written")
        try expectSaved(everywhere)
        try expectRefused("edit home/Doc --remove assets", saying: "deep: this save must remove the folder")
    }
}

/// Real mounts, each in a mount namespace that ends with its command. They need root.
@Suite(.needsLinux, .enabled(if: (try? Scratch().run("unshare -m mount -t tmpfs none ."))?.status == 0))
struct MountTests {
    let scratch: Scratch

    init() throws { scratch = try Scratch() }

    private func inNamespace(_ script: String) throws -> String {
        try scratch.write(["script": script])
        return try scratch.shell("unshare -m sh -e script 2>&1")
    }

    @Test func aMountPointIsRefusedAndNothingOnItIsDeleted() throws {
        let output = try inNamespace(
            """
            mkdir -p Top Doc/mounted other && mount -t tmpfs none Top && mount --bind other Doc/mounted && echo kept > other/f
            docpkg edit Top --text a 1 || docpkg edit Doc --text a 1 --text b 2 --commit swap || docpkg edit Doc --remove mounted || true
            docpkg edit Doc --text a 1 --text b 2
            ls -A Top; cat Doc/mounted/f
            """)
        #expect(output.ranges(of: "is a mount point").count == 3 && output.hasSuffix(".\nkept\n"), "\(output)")
        #expect(try scratch.names() == ["Doc", "Top", "other", "script"])
    }

    @Test(arguments: [
        "import Doc.tar -o New", "import - -o New < Doc.zip", "export Doc -o New.7z --level 0", "export Doc -o - | wc",
    ])
    func aFullTemporaryFolderIsNamedAsTheCause(command: String) throws {
        let output = try inNamespace(
            """
            mkdir Doc small && head -c 300000 /dev/urandom > Doc/a && tar cf Doc.tar Doc && zip -qr Doc.zip Doc
            mount -t tmpfs -o size=64k none small; TMPDIR=$PWD/small docpkg \(command) || true
            """)
        #expect(
            output.contains("docpkg: small") && output.contains("TMPDIR") && !output.contains("damaged"), "\(output)")
    }

    @Test func aHalfMadeSaveOnAReadOnlyMountIsNotReadAsAMix() throws {
        try scratch.write(["a": "old", "b": "old"], in: "disk/Doc")
        let output = try inNamespace(
            """
            strace -f -o /dev/null -e inject=renameat2:signal=KILL:when=2 docpkg edit disk/Doc --text a 1 --text b 2 --commit in-place || true
            mkdir view && mount --bind -o ro disk view && docpkg cat view/Doc a || docpkg cat disk/Doc a
            """)
        #expect(output.contains("a save was cut short") && output.hasSuffix(".\nold"), "\(output)")
    }

    @Test func aPackageInTheLowerLayerOfAnOverlayIsSaved() throws {
        for name in ["A", "B", "C"] { try scratch.write(SaveKind.files, in: "lower/\(name)") }
        let output = try inNamespace(
            """
            mkdir upper work top && mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work,redirect_dir=off none top
            cd top && docpkg edit A --text text new --text assets/c 1 && docpkg edit B --remove assets
            docpkg edit C --move assets moved && find . -type f | sort | xargs && ls -A | xargs && cat A/text
            """)
        #expect(
            output == """
                ./A/assets/a ./A/assets/c ./A/assets/deep/b ./A/info ./A/text ./B/info ./B/text ./C/info ./C/moved/a \
                ./C/moved/deep/b ./C/text
                A B C
                new
                """)
    }

    @Test func manyFilesOnAnOverlayAreSyncedOneByOne() throws {
        try scratch.write(Dictionary(uniqueKeysWithValues: (0..<40).map { ("\($0)", "x") }), in: "source")
        let output = try inNamespace(
            """
            mkdir lower upper work top && mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none top
            mkdir top/Doc && strace -f -y -o calls -e trace=fsync,syncfs docpkg edit top/Doc --put d source --no-history
            grep -c 'fsync(.*/new/[0-9]' calls; grep -c syncfs calls || true
            """)
        #expect(output == "40\n0\n")
    }

    @Test(.enabled(if: access("/dev/loop-control", W_OK) == 0), arguments: ["xfs", "btrfs"])
    func aCopyIsAClone(system: String) throws {
        let output = try inNamespace(
            """
            truncate -s 320M disk && mkfs.\(system) -q disk >/dev/null && mkdir on && mount -o loop disk on && cd on
            mkdir Doc && head -c 8M /dev/urandom > Doc/a && sync -f . && free=$(stat -f -c '%f * %S' .)
            docpkg edit Doc --copy a b --copy a c --append c x --no-history && cmp Doc/a Doc/b && cmp -n 8388608 Doc/a Doc/c
            sync -f . && echo $(( ($free - $(stat -f -c '%f * %S' .)) >> 22 )) $(stat -c '%s %h' Doc/c)
            """)
        #expect(output == "0 8388609 1\n")
    }

    @Test(.enabled(if: access("/dev/loop-control", W_OK) == 0 && access("/dev/fuse", W_OK) == 0))
    func exFATTakesAChangeOfCaseAndRefusesTwinsAndSymlinks() throws {
        let output = try inNamespace(
            """
            truncate -s 16M disk && mkfs.exfat disk >/dev/null && mkdir on && device=$(losetup -f --show disk)
            trap 'cd "$OLDPWD"; umount on; losetup -d $device' EXIT
            mount.exfat-fuse $device on >/dev/null 2>&1 && cd on
            docpkg create Doc --text a 1 --text sub/b 2 && docpkg edit Doc --move a A
            docpkg edit Doc --text a 3 || docpkg create Twins --text x 1 --text X 2 || docpkg edit Doc --link l A || true
            docpkg edit Doc --text 'what?' 4 || true
            ls -A . Doc | xargs; cat Doc/A
            """)
        #expect(output.ranges(of: "cannot tell the name from another").count == 2, "\(output)")
        #expect(output.contains("does not allow the name"), "\(output)")
        #expect(output.contains("cannot hold a symlink") && output.hasSuffix(".: Doc Doc: A sub\n1"), "\(output)")
    }

    @Test(.enabled(if: access("/dev/loop-control", W_OK) == 0 && access("/dev/fuse", W_OK) == 0))
    func aSyncFromExFATSendsNoMadeUpPermissions() throws {
        let output = try inNamespace(
            """
            truncate -s 16M disk && mkfs.exfat disk >/dev/null && mkdir on && device=$(losetup -f --show disk)
            trap 'umount on; losetup -d $device' EXIT
            mount.exfat-fuse $device on >/dev/null 2>&1
            mkdir -m 700 -p Home/sub && echo 1 > Home/secret && echo 2 > Home/sub/run
            chmod 600 Home/secret && chmod 755 Home/sub/run
            { docpkg sync Home remote && docpkg clone remote on/Doc; } >/dev/null
            docpkg status on/Doc | tail -n +3
            echo 3 > on/Doc/secret && echo 4 > on/Doc/new && chmod 750 Home/sub/run
            for package in Home on/Doc on/Doc Home; do docpkg sync $package >/dev/null; done
            cd Home && stat -c '%a %n' new secret sub sub/run | xargs && cat secret && cd ..
            """)
        #expect(output == "644 new 600 secret 700 sub 750 sub/run\n3\n")
    }

    @Test(.enabled(if: access("/dev/loop-control", W_OK) == 0 && access("/dev/fuse", W_OK) == 0))
    func onExFATAnInterruptedSaveIsUndoneWhateverTheNextMountCallsItsFiles() throws {
        let output = try inNamespace(
            """
            truncate -s 16M disk && mkfs.exfat disk >/dev/null && mkdir on && device=$(losetup -f --show disk)
            trap 'umount on; losetup -d $device' EXIT
            again() { umount on 2>/dev/null || true; mount.exfat-fuse $device on >/dev/null 2>&1; }
            again && mkdir on/Doc on/Other && for name in a b 1 2 3 4; do echo old > on/Doc/$name; done
            for point in 4 5; do for looks in 1 2 3; do
                again && ls -l on/Doc/1 on/Doc/2 on/Doc/3 on/Doc/4 >/dev/null
                { strace -f -o /dev/null -e inject=renameat:signal=KILL:when=$point docpkg edit on/Doc --no-history --text a A --text b B; } 2>/dev/null || true
                again && docpkg ls on/Other && for name in $(seq $looks); do ls -l on/Doc/$name >/dev/null; done
                echo $(docpkg cat on/Doc a) $(docpkg cat on/Doc b) $(ls -A on)
            done; done | grep -v Killed | uniq
            """)
        #expect(output == "old old Doc Other\n")
    }
}
