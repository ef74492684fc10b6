"""What the suites share: making inputs, running Headgate and the peers, printing tables."""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import inputs
import peers
from inputs import Input
from scoreboard import Scoreboard

TABLE = "t"


class WrongResultError(Exception):
    """A time means nothing if the work was not done."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise WrongResultError(f"{what}: found {found}, expected {wanted}")


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_table(title: str, rows: Sequence[dict[str, str]]) -> None:
    if not rows:
        return
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, ["---"] * len(names), *([row.get(name, "") for name in names] for row in rows)]
    print(f"\n### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def megabytes(size: int) -> str:
    return f"{size / 1e6:.0f}"


def new_process() -> ProcessPoolExecutor:
    """Libraries stay out of this process: a child's peak memory starts at its parent's."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


@dataclass(frozen=True, order=True)
class Run:
    """One whole `headgate` process."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int
    lines: list[dict[str, Any]] = field(compare=False)


@dataclass
class Bench:
    binary: Path
    root: Path
    scale: float
    repeats: int
    peer_names: list[str]
    # A process for each peer, since their thread pools get in each other's way.
    peer_processes: dict[str, ProcessPoolExecutor] = field(default_factory=dict)
    score: Scoreboard = field(default_factory=Scoreboard)

    def input(self, workload: str, rows: int, variant: str = "plain") -> Input:
        return Input(self.root, workload, inputs.scaled(rows, self.scale), variant)

    def ready(self, file: Input) -> Input:
        """Writes the file unless it is there, and brings it into the page cache."""
        if not file.path.exists():
            progress(f"writing {file.path}")
            with new_process() as process:
                process.submit(inputs.write, file).result()
        with file.path.open("rb", buffering=0) as data:
            while data.read(1 << 20):
                pass
        return file

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the inputs' disk."""
        self.root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.root) as folder:
            yield Path(folder)

    def run(self, *arguments: str | Path, status: int = 0, stdin: IO[bytes] | None = None) -> Run:
        command = [str(part) for part in (self.binary, *arguments)]
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as messages:
            start = time.perf_counter()
            source = stdin or subprocess.DEVNULL
            child = subprocess.Popen(command, stdin=source, stdout=out, stderr=messages)
            _, wait_status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(wait_status)
            out.seek(0)
            messages.seek(0)
            said = messages.read().decode(errors="replace")
            expect(f"{' '.join(command)}\n{said}exit status", child.returncode, status)
            lines = [json.loads(line) for line in out] if "--json" in command else []
        return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, lines)

    def load(self, home: Path, file: Input) -> Run:
        """Loads with default settings, and checks the counts."""
        status = 0 if not file.bad_rows else 3 if file.loaded_rows else 1
        options = ("--contract", file.contract, "--home", home, "--json")
        os.sync()
        if file.variant.piped:
            with subprocess.Popen(["cat", file.path], stdout=subprocess.PIPE) as cat:
                run = self.run("load", TABLE, "-", *options, status=status, stdin=cat.stdout)
        else:
            run = self.run("load", TABLE, file.path, *options, status=status)
        counts = [(line["read"], line["loaded"], line["rejected"]) for line in run.lines]
        wanted = (file.rows, file.loaded_rows, file.bad_rows)
        expect(f"{file.path}: read, loaded, rejected", counts, [wanted])
        return run

    def query(self, home: Path, sql: str) -> Run:
        return self.run("sql", sql, "--home", home, "--json")

    def expect_rows(self, home: Path, rows: int) -> None:
        counted = self.query(home, f"SELECT count(*) AS n FROM {TABLE}")
        expect("rows in the table", counted.lines, [{"n": rows}])

    def time_peer(self, peer: str, file: Input, out: Path) -> float:
        """The clock covers neither the interpreter's start nor the peer's imports."""
        if peer not in self.peer_processes:
            self.peer_processes[peer] = new_process()
            with self.scratch() as folder:
                self.time_peer(peer, self.ready(Input(self.root, "users_csv", 1000)), folder / "o")
        process = self.peer_processes[peer]
        os.sync()
        seconds = process.submit(peers.time_once, peer, file, out).result()
        # Some peers keep a bad row, with a null for its bad value.
        rows = process.submit(peers.count_rows, peer, out).result()
        if rows != file.rows:
            expect(f"rows that {peer} wrote", rows, file.loaded_rows)
        return seconds
