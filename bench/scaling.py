"""How costs grow with the table, the file and the number of loads."""

import os
import shutil
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import inputs
import peers
from harness import TABLE, Bench, Run, expect, progress
from inputs import Input
from server import serving_home
from shapes import SHAPES

SMALL_ROWS = 3_000_000
LARGE_ROWS = 30_000_000
UPSERT_ROWS = 1000
SMALL_LOADS = 10_000
SMALL_LOAD_ROWS = 100


def start_seconds(bench: Bench) -> float:
    """It drifts, so it is timed right beside what it is taken from."""
    return statistics.median(bench.run("--version").seconds for _ in range(5))


def upsert(bench: Bench, home: Path, table: Input, repeat: int) -> float:
    """Each repeat replaces other rows."""
    return bench.load(home, bench.ready(table.update(repeat + 1, UPSERT_ROWS))).seconds


def upserts(bench: Bench) -> None:
    for key, workload in (("integer", "users_csv"), ("UUID", "events_json")):
        tables = [bench.input(workload, size) for size in (SMALL_ROWS, LARGE_ROWS)]
        with bench.scratch() as small, bench.scratch() as large:
            pairs = list(zip((small, large), tables, strict=True))
            for home, table in pairs:
                bench.load(home, bench.ready(table))
            rounds = [
                [upsert(bench, home, table, repeat) - start_seconds(bench) for home, table in pairs]
                for repeat in range(bench.repeats**2)
            ]
            for home, table in pairs:
                bench.expect_rows(home, table.rows)
        few, many = (statistics.median(times) for times in zip(*rounds, strict=True))
        case = f"{UPSERT_ROWS:,} {key} keys into {tables[1].rows:,} rows, beyond starting"
        bench.score.at_most(case, many * 1000, 100, "ms")
        bench.score.costs(case, many, f"{tables[0].rows:,} rows", few, at_most=2)


def update_all(bench: Bench) -> None:
    for workload in ("users_csv", "events_json"):
        table = bench.ready(bench.input(workload, SMALL_ROWS))
        update = bench.ready(table.update(1))
        ours = []
        with bench.scratch() as before:
            bench.load(before, table)
            for _ in range(bench.repeats):
                with bench.scratch() as home:
                    shutil.copytree(before, home, dirs_exist_ok=True)
                    ours.append(bench.load(home, update).seconds)
                    bench.expect_rows(home, table.rows)
        with bench.scratch() as folder:
            bench.time_peer(peers.KEYED, table, folder / "peer.db")
            theirs = bench.time_peer(peers.KEYED, update, folder / "peer.db")
        case = f"every row of {workload}"
        bench.score.faster(case, min(ours), peers.KEYED, theirs, at_least=3)


def load_in_turns(bench: Bench, *files: Input) -> list[list[Run]]:
    """Each file's runs, into empty tables."""
    runs: list[list[Run]] = [[] for _ in files]
    for file in files:
        bench.ready(file)
    for _ in range(bench.repeats):
        for file, its_runs in zip(files, runs, strict=True):
            with bench.scratch() as home:
                its_runs.append(bench.load(home, file))
    return runs


def large_file(bench: Bench) -> None:
    files = (bench.input("users_csv", SMALL_ROWS), bench.input("users_csv", LARGE_ROWS))
    tenth, whole = load_in_turns(bench, *files)
    case = f"a keyed file of {files[1].path.stat().st_size / 1e6:,.0f} MB"
    bench.score.costs(case, min(whole).seconds, "a tenth of it", min(tenth).seconds, at_most=11)
    bench.score.at_most(case, max(run.peak_bytes for run in whole) / 1e6, 1000, "MB of memory")


def growth(bench: Bench) -> None:
    """What any load costs would hide the growth, so the time of ten rows is taken off both."""
    for name, shape in SHAPES.items():
        large = shape.large(bench)
        tiny, part = (replace(large, table_rows=n) for n in (10, inputs.scaled(large.rows, 0.1)))
        fixed, tenth, whole = (
            min(runs).seconds for runs in load_in_turns(bench, tiny, part, large)
        )
        case, limit = f"{name}, beyond ten rows", 1.1 * large.rows / part.rows
        bench.score.costs(case, whole - fixed, "a tenth of it", tenth - fixed, at_most=limit)


def pieces_of(table: Input, rows: int) -> Iterator[bytes]:
    """The rows of a CSV file, one to a line, some at a time and under its header."""
    with table.path.open("rb") as data:
        header = next(data)
        while lines := list(islice(data, rows)):
            yield b"".join([header, *lines])


def load_in_pieces(bench: Bench, home: Path, table: Input) -> int:
    """A commit for each piece, and the number of them. The server spares each a process."""
    pieces = pieces_of(table, SMALL_LOAD_ROWS)
    first = home.with_name(table.path.name)
    first.write_bytes(next(pieces))
    bench.run("load", TABLE, first, "--contract", table.contract, "--home", home)
    count = 1
    with serving_home(bench, home) as server:
        for count, piece in enumerate(pieces, start=2):
            server.fetch("PUT", f"/v1/tables/{TABLE}/files/{count}-{first.name}?wait=true", piece)
            if count % 1000 == 0:
                progress(f"{count:,} small loads")
    return count


def small_loads(bench: Bench) -> None:
    table = bench.ready(bench.input("users_csv", SMALL_LOADS * SMALL_LOAD_ROWS))
    sql = f"SELECT count(*) AS n, max(email) AS email FROM {TABLE} WHERE is_active"
    with bench.scratch() as folder:
        whole, pieces = folder / "whole", folder / "pieces"
        bench.load(whole, table)
        count = load_in_pieces(bench, pieces, table)
        bench.expect_rows(pieces, table.rows)
        expect("the answer", bench.query(pieces, sql).lines, bench.query(whole, sql).lines)
        os.sync()
        steps: dict[str, Callable[[Path, int], float]] = {
            "a query": lambda home, _: bench.query(home, sql).seconds,
            f"{UPSERT_ROWS:,} upserts": lambda home, n: upsert(bench, home, table, n),
        }
        for name, step in steps.items():
            rounds = [(step(whole, n), step(pieces, n)) for n in range(bench.repeats)]
            at_once, in_pieces = map(min, zip(*rounds, strict=True))
            case = f"{name} after {count:,} loads"
            bench.score.costs(case, in_pieces, "after one load", at_once, at_most=2)


SUITES: dict[str, Callable[[Bench], None]] = {
    "upserts": upserts,
    "update-all": update_all,
    "large-file": large_file,
    "growth": growth,
    "small-loads": small_loads,
}
