"""Things that save two files of 4 KiB again and again: an open document, and a SQLite database."""
import itertools
import json
import os
import sqlite3
import statistics
import subprocess
import time
from pathlib import Path
from typing import Protocol

import workloads
from measure import Bench, Result


class Saver(Protocol):
    def save(self, first: int, second: int) -> float:
        """Replaces the two files with these numbers, durably, and returns the seconds that it took."""

    def close(self) -> Result:
        """Returns the time of closing, and the peak of memory where it is known."""


class Document:
    """A PackageDocument, with autosave and watching on, in a process of its own. Its edit is timed with its save."""

    def __init__(self, bench: Bench, package: str, swaps: bool = False) -> None:
        self.child: subprocess.Popen[str] = subprocess.Popen(
            [bench.documents, "swaps" if swaps else "saves", str(bench.folder / package)],
            env=bench.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self.child.stdout and self.child.stdout.readline(), "the document did not open"

    def save(self, first: int, second: int) -> float:
        assert self.child.stdin and self.child.stdout
        print(workloads.path(first, ".md"), workloads.path(second, ".md"), file=self.child.stdin, flush=True)
        return float(json.loads(self.child.stdout.readline())["ms"]) / 1000

    def close(self) -> Result:
        figures = json.loads(self.child.communicate()[0])
        return Result(figures["close ms"] / 1000, figures["peak MB"])


class Database:
    """One row for each file, with a rollback journal and synchronous=FULL."""

    def __init__(self, file: Path, count: int) -> None:
        self.connection: sqlite3.Connection = sqlite3.connect(file)
        self.connection.executescript(
            "PRAGMA journal_mode=DELETE; PRAGMA synchronous=FULL; CREATE TABLE files(path TEXT PRIMARY KEY, bytes BLOB)")
        with self.connection:
            rows = ((workloads.path(number, ".md"), bytes(100)) for number in range(count))
            self.connection.executemany("INSERT INTO files VALUES(?, ?)", rows)

    def save(self, first: int, second: int) -> float:
        rows = [(os.urandom(4096), workloads.path(number, ".md")) for number in (first, second)]
        start = time.perf_counter()
        with self.connection:
            self.connection.executemany("UPDATE files SET bytes = ? WHERE path = ?", rows)
        return time.perf_counter() - start

    def close(self) -> Result:
        start = time.perf_counter()
        self.connection.close()
        return Result(time.perf_counter() - start)


def alternate(bench: Bench, package: str, count: int, swaps: bool = False) -> dict[str, Result]:
    """Lets a document and a database take turns, with no pause. Each round has two other files, half the package apart.

    The document is opened afresh several times, since each opening gives one "first" save and one "close".
    """
    database = Database(bench.folder / f"{package}.db", count)
    times: dict[str, list[float]] = {"first": [], "ours": [], "sqlite": [], "close": []}
    turns, peak = itertools.count(), 0.0
    bench.run(["sync", "-f", "."])
    for _ in range(3 * bench.rounds):
        savers: dict[str, Saver] = {"ours": Document(bench, package, swaps), "sqlite": database}
        for number, turn in zip(range(40), turns):
            first = turn * 7919 % (count // 2)
            for name, saver in savers.items():
                times["first" if (name, number) == ("ours", 0) else name].append(saver.save(first, first + count // 2))
        closing = savers["ours"].close()
        times["close"].append(closing.seconds)
        peak = max(peak, closing.megabytes or 0)
    database.close()
    return {name: Result(statistics.median(took), peak if name == "ours" else None) for name, took in times.items()}
