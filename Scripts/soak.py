#!/usr/bin/env python3
"""Writers, readers and an outside program work on one package, while the writers and readers are killed at random.

It runs twice: on an ordinary package, whose saves swap, and on one in which SQLite and git are at work, whose saves are
made in place, by commands and by an open console.

usage: soak.py DOCPKG [KILLS]
"""
import collections
import io
import itertools
import os
import random
import re
import select
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

# Every save adds one word to both, so they differ only in a torn version.
PAIR: tuple[str, str] = ("log", "deep/er/log")
# The console has a pair of its own, since another save of its files would be a conflict.
CONSOLE_PAIR: tuple[str, str] = ("notes", "deep/er/notes")
FOLDERS: tuple[str, ...] = (".", "deep", "deep/er", "rest")
# An export that meets a file which was rewritten meanwhile is refused.
EXCLUDED: tuple[str, ...] = ("--exclude", ".git", "--exclude", "tracked")


class Soak:
    # Left to itself, a save that sees an outside change is made in place.
    COMMIT: str = "swap"

    def __init__(self, docpkg: str, package: Path, kills: int) -> None:
        self.docpkg: str = docpkg
        self.package: Path = package
        self.kills: int = kills
        self.counts: collections.Counter[str] = collections.Counter()
        self.problems: list[str] = []
        self.saved: list[str] = []
        self.outside: list[str] = []
        self.lock: threading.Lock = threading.Lock()
        self.usual_seconds: float = 0.1

    def count(self, what: str) -> None:
        with self.lock:
            self.counts[what] += 1

    def is_running(self) -> bool:
        return self.counts["kills"] < self.kills and not self.problems

    def run(self, arguments: list[str], chance: random.Random, kill_share: float) -> bytes | None:
        """Runs docpkg, perhaps kills it, and returns its output where it succeeded."""
        start = time.monotonic()
        child = subprocess.Popen([self.docpkg, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        patience = chance.uniform(0.1, 1.2) * self.usual_seconds if chance.random() < kill_share else None
        try:
            output, errors = child.communicate(timeout=patience)
        except subprocess.TimeoutExpired:
            child.kill()
            output, errors = child.communicate()
        if child.returncode == 0 and patience is None:
            self.usual_seconds += (time.monotonic() - start - self.usual_seconds) / 10
        return output if self.succeeded(arguments[0], child.returncode, errors) else None

    def succeeded(self, command: str, status: int, errors: bytes) -> bool:
        if status == -9:
            self.count("kills")
        elif status == 3:
            self.count("refusals with status 3")
        elif status != 0:
            self.problems.append(f"{command} gave {status}: {errors.decode(errors='replace')}")
        return status == 0

    def prepare(self) -> None:
        """Adds to the package before the jobs start."""

    def jobs(self) -> list[Callable[[], None]]:
        return [lambda: self.write("a"), lambda: self.write("b"), self.read_by_export, self.read_without_lock,
                self.write_from_outside]

    def write(self, name: str) -> None:
        chance = random.Random(name)
        for number in itertools.takewhile(lambda _: self.is_running(), itertools.count()):
            word = f"{name}-{number}"
            edits = [part for path in PAIR for part in ("--append", path, word + " ")]
            if self.run(["edit", str(self.package), *edits], chance, 0.75) is not None:
                self.saved.append(word)

    def read_by_export(self) -> None:
        chance = random.Random(0)
        while self.is_running():
            if (output := self.run(["export", str(self.package), "-o", "-", "--flat", *EXCLUDED], chance, 0.1)) is not None:
                self.check_export(zipfile.ZipFile(io.BytesIO(output)))
            time.sleep(0.05)

    def check_export(self, archive: zipfile.ZipFile) -> None:
        self.compare([archive.read(path) for path in PAIR])

    def read_without_lock(self) -> None:
        """Reads as any other program could, through one descriptor of the root."""
        while self.is_running():
            root = os.open(self.package, os.O_RDONLY)
            opened = os.fstat(root)
            try:
                texts = []
                for path in PAIR:
                    with open(os.open(path, os.O_RDONLY, dir_fd=root), "rb") as file:
                        texts.append(file.read())
                self.compare_without_lock(texts)
            except FileNotFoundError:
                if self.stayed_live(root, opened):
                    self.problems.append("torn read: a file is missing from the live package")
            finally:
                os.close(root)
            time.sleep(0.005)

    def stayed_live(self, root: int, opened: os.stat_result) -> bool:
        return self.package.stat().st_ino == opened.st_ino

    def compare_without_lock(self, texts: list[bytes]) -> None:
        self.compare(texts)

    def compare(self, texts: list[bytes]) -> None:
        self.count("reads")
        if texts[0] != texts[1]:
            self.problems.append("torn read: the two files differ")

    def write_from_outside(self) -> None:
        chance = random.Random(1)
        for number in itertools.takewhile(lambda _: self.is_running(), itertools.count()):
            path = f"{chance.choice(FOLDERS)}/outside-{number}"
            try:
                (self.package / path).write_text(path)
                self.outside.append(path)
            except FileNotFoundError:
                pass  # The folder was retired while the path was followed, and the program was told.
            time.sleep(chance.uniform(0, 0.3))

    def judge(self) -> None:
        subprocess.run([self.docpkg, "edit", self.package, "--text", "last", "save"], check=True)
        self.compare([(self.package / path).read_bytes() for path in PAIR])
        words = set((self.package / PAIR[0]).read_text().split())
        self.problems += [f"lost save: {word}" for word in self.saved if word not in words]
        for path in self.outside:
            if not (self.package / path).exists() or (self.package / path).read_text() != path:
                self.problems.append(f"lost outside file: {path}")
        self.problems += [f"left over: {item.name}" for item in self.package.parent.iterdir() if item != self.package]


class BystanderSoak(Soak):
    """SQLite and git work in the package, and nobody kills them. A command and a console save beside them."""

    COMMIT: str = "auto"
    DATABASES: dict[str, str] = {"rollback.db": "delete", "deep/wal.db": "wal"}

    def __init__(self, docpkg: str, package: Path, kills: int) -> None:
        super().__init__(docpkg, package, kills)
        self.rows: dict[str, set[int]] = {path: set() for path in self.DATABASES}
        self.commits: list[str] = []
        self.saved_in_console: list[str] = []
        self.root: int = 0

    def prepare(self) -> None:
        for path in CONSOLE_PAIR:
            (self.package / path).touch()
        for path, mode in self.DATABASES.items():
            with closing(sqlite3.connect(self.package / path)) as database:
                database.executescript(f"pragma journal_mode={mode}; create table t(i integer primary key, b); create index x on t(b)")
        self.git("init", "-q")
        self.root = self.package.stat().st_ino

    def jobs(self) -> list[Callable[[], None]]:
        return [lambda: self.write("a"), self.write_in_console, self.read_by_export, self.read_without_lock,
                self.write_from_outside, self.commit_to_git, *(lambda path=path: self.insert_rows(path) for path in self.DATABASES)]

    def succeeded(self, command: str, status: int, errors: bytes) -> bool:
        if status == 3:
            self.count(f"refusals with status 3 by {command}")
            if any(Path(path).name.encode() in errors for path in self.DATABASES):
                self.problems.append(f"{command} was refused for a database: {errors.decode(errors='replace')}")
        return super().succeeded(command, status, errors)

    def write_in_console(self) -> None:
        chance = random.Random(2)
        words = (f"c-{number}" for number in itertools.count())
        while self.is_running():
            child = subprocess.Popen([self.docpkg, "edit", self.package], stdin=subprocess.PIPE, bufsize=0,
                                     stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            assert child.stdin and child.stdout
            took, last = self.usual_seconds, chance.randrange(8)
            for number, word in zip(range(last + 1), words):
                start = time.monotonic()
                script = "".join(f"append {path} '{word} '\n" for path in CONSOLE_PAIR) + "save\ncat done\n"
                try:
                    child.stdin.write(script.encode())
                except BrokenPipeError:
                    break
                patience = chance.uniform(0, 1.2) * took if number == last else None
                if not select.select([child.stdout], [], [], patience)[0] or not child.stdout.read(1):
                    break
                took = time.monotonic() - start
                self.saved_in_console.append(word)
                self.count("saves of the console")
            if chance.random() < 0.9:
                child.kill()
            errors = child.communicate()[1]
            self.succeeded("the console", child.returncode, errors)

    def insert_rows(self, path: str) -> None:
        """Each connection lasts for a few rows, so that sidecars come and go."""
        chance = random.Random(path)
        while self.is_running():
            with closing(sqlite3.connect(self.package / path, isolation_level=None, timeout=60)) as database:
                for _ in range(chance.randrange(1, 6)):
                    row = database.execute("insert into t(b) values(?)", (chance.randbytes(60),)).lastrowid
                    assert row is not None
                    self.rows[path].add(row)
                    self.count("rows")
                    time.sleep(chance.uniform(0, 0.02))
            time.sleep(chance.uniform(0, 0.02))

    def git(self, *arguments: str) -> str:
        settings = ["-c", "user.name=Soak", "-c", "user.email=soak@example.invalid", "-c", "gc.auto=0"]
        environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}
        done = subprocess.run(["git", *settings, *arguments], cwd=self.package, env=environment, capture_output=True, text=True)
        if done.returncode != 0:
            self.problems.append(f"git {arguments[0]} gave {done.returncode}: {done.stdout}{done.stderr}")
        return done.stdout

    def commit_to_git(self) -> None:
        for number in itertools.takewhile(lambda _: self.is_running(), itertools.count()):
            (self.package / "tracked").write_text(f"{number}")
            self.git("add", "tracked")
            self.git("commit", "-q", "-m", f"{number}")
            self.commits.append(f"{number}")
            self.count("git commits")
            time.sleep(0.2)

    def compare_without_lock(self, texts: list[bytes]) -> None:
        """In place, another program can find one file old and the other new. Each must be whole."""
        self.count("reads without the lock")
        if not all(re.fullmatch(rb"(a-\d+ )*", text) for text in texts):
            self.problems.append("torn read: a file is not whole")

    def check_export(self, archive: zipfile.ZipFile) -> None:
        super().check_export(archive)
        self.count("exports")
        self.compare([archive.read(path) for path in CONSOLE_PAIR])
        self.problems += [f"exported sidecar: {name}" for name in archive.namelist() if name.endswith(("-journal", "-wal", "-shm"))]
        with tempfile.TemporaryDirectory() as folder:
            for path in self.DATABASES:
                rows = self.read_rows(Path(archive.extract(path, folder)))
                if rows != set(range(1, len(rows) + 1)):
                    self.problems.append(f"torn read: the export of {path} lacks rows")

    def read_rows(self, path: Path) -> set[int]:
        with closing(sqlite3.connect(path)) as database:
            if (verdict := database.execute("pragma integrity_check").fetchone()) != ("ok",):
                self.problems.append(f"corrupt database: {path}: {verdict}")
            return {row for row, in database.execute("select i from t")}

    def judge(self) -> None:
        super().judge()
        self.compare([(self.package / path).read_bytes() for path in CONSOLE_PAIR])
        words = set((self.package / CONSOLE_PAIR[0]).read_text().split())
        self.problems += [f"lost save: {word}" for word in self.saved_in_console if word not in words]
        for path, committed in self.rows.items():
            self.problems += [f"lost row: {row} of {path}" for row in sorted(committed - self.read_rows(self.package / path))]
        self.git("fsck", "--strict")
        if self.git("log", "--reverse", "--format=%s").split() != self.commits:
            self.problems.append("lost git commit")
        strays = (path for pattern in (".docpkg-*", "*.lock", "*-journal", "*-wal", "*-shm") for path in self.package.rglob(pattern))
        self.problems += [f"left over: {path.relative_to(self.package)}" for path in strays]
        if self.package.stat().st_ino != self.root:
            self.problems.append("the package was swapped")
        self.problems += [f"there were no {what}" for what in ("saves of the console", "exports", "rows", "git commits") if not self.counts[what]]


def soak(kind: type[Soak], docpkg: str, kills: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DOCPKG_STATE_DIR"] = f"{folder}/state"
        os.environ["DOCPKG_COMMIT"] = kind.COMMIT
        run = kind(docpkg, Path(folder, "work/Doc"), kills)
        for path in FOLDERS:
            (run.package / path).mkdir(parents=True, exist_ok=True)
        for path in [*PAIR, *(f"rest/{number}" for number in range(100))]:
            (run.package / path).touch()
        (run.package / "done").write_text(".")
        run.prepare()
        threading.excepthook = lambda failure: run.problems.append(repr(failure.exc_value))
        workers = [threading.Thread(target=job) for job in run.jobs()]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        run.judge()
    run.counts.update({"acknowledged saves": len(run.saved), "outside files": len(run.outside)})
    print(", ".join(f"{count} {what}" for what, count in sorted(run.counts.items())))
    print("\n".join(run.problems[:20]) or "No torn read, no lost acknowledged save, and no lost outside file.")
    return not run.problems


def main() -> int:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    results = [soak(kind, os.path.abspath(sys.argv[1]), int((sys.argv + ["1000"])[2])) for kind in (Soak, BystanderSoak)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
