"""How costs grow with the table, the file and the number of loads."""

import os
import shutil
import statistics
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import peers
from harness import TABLE, Bench, Run, expect, megabytes, print_table, progress
from inputs import Input

SMALL_ROWS = 3_000_000
LARGE_ROWS = 30_000_000
UPSERT_ROWS = 1000
SMALL_LOADS = 10_000
SMALL_LOAD_ROWS = 100


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.1f}"


def upsert(bench: Bench, home: Path, table: Input, repeat: int) -> float:
    """Each repeat replaces other rows."""
    return bench.load(home, bench.ready(table.update(repeat + 1, UPSERT_ROWS))).seconds


def upsert_beyond_start(bench: Bench, home: Path, table: Input, repeat: int) -> float:
    """Starting takes longer than the work and drifts, so it is timed right beside it."""
    seconds = upsert(bench, home, table, repeat)
    return seconds - statistics.median(bench.run("--version").seconds for _ in range(5))


def upserts(bench: Bench) -> None:
    rows = []
    for key, workload in (("integer", "users_csv"), ("UUID", "events_json")):
        tables = [bench.input(workload, size) for size in (SMALL_ROWS, LARGE_ROWS)]
        with bench.scratch() as small, bench.scratch() as large:
            pairs = list(zip((small, large), tables, strict=True))
            for home, table in pairs:
                bench.load(home, bench.ready(table))
            rounds = [
                [upsert_beyond_start(bench, home, table, repeat) for home, table in pairs]
                for repeat in range(bench.repeats)
            ]
            for home, table in pairs:
                bench.expect_rows(home, table.rows)
        medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
        cells = {f"{t.rows:,} rows": milliseconds(m) for t, m in zip(tables, medians, strict=True)}
        rows.append({"Key": key, **cells, "Ratio": f"{medians[1] / medians[0]:.2f}x"})
    print_table(f"{UPSERT_ROWS:,} scattered upserts, median ms beyond starting", rows)


def update_all(bench: Bench) -> None:
    rows = []
    for workload in ("users_csv", "events_json"):
        table = bench.ready(bench.input(workload, SMALL_ROWS))
        update = bench.ready(table.update(1))
        ours, theirs = [], []
        with bench.scratch() as before:
            bench.load(before / "home", table)
            bench.time_peer(peers.KEYED, table, before / "peer.db")
            for _ in range(bench.repeats):
                with bench.scratch() as folder:
                    shutil.copytree(before, folder, dirs_exist_ok=True)
                    ours.append(bench.load(folder / "home", update).seconds)
                    bench.expect_rows(folder / "home", table.rows)
                    theirs.append(bench.time_peer(peers.KEYED, update, folder / "peer.db"))
        rows.append(
            {
                "Workload": workload,
                "Rows": f"{table.rows:,}",
                "headgate": f"{min(ours):.2f}",
                peers.KEYED: f"{min(theirs):.2f}",
                "Ratio": f"{min(theirs) / min(ours):.2f}x",
            }
        )
    print_table("Updating every row, in seconds", rows)


def large_file(bench: Bench) -> None:
    files = [bench.input("users_csv", size) for size in (SMALL_ROWS, LARGE_ROWS)]
    runs: list[list[Run]] = [[], []]
    for _ in range(bench.repeats):
        for file, its_runs in zip(files, runs, strict=True):
            with bench.scratch() as home:
                its_runs.append(bench.load(home, bench.ready(file)))
    rows = [
        {
            "MB": megabytes(file.path.stat().st_size),
            "Seconds": f"{min(its_runs).seconds:.2f}",
            "Ratio": f"{min(its_runs).seconds / min(runs[0]).seconds:.2f}x",
            "Peak MB": megabytes(max(run.peak_bytes for run in its_runs)),
        }
        for file, its_runs in zip(files, runs, strict=True)
    ]
    print_table("A keyed file, and one ten times as long", rows)


def load_in_pieces(bench: Bench, home: Path, table: Input) -> list[float]:
    """A process and a commit for each piece. Returns the seconds that each took."""
    seconds: list[float] = []
    with bench.scratch() as folder, table.path.open("rb") as data:
        header = next(data)
        while lines := list(islice(data, SMALL_LOAD_ROWS)):
            piece = folder / f"{len(seconds)}-{table.path.name}"
            piece.write_bytes(b"".join([header, *lines]))
            run = bench.run("load", TABLE, piece, "--contract", table.contract, "--home", home)
            seconds.append(run.seconds)
            piece.unlink()
            if len(seconds) % 1000 == 0:
                progress(f"{len(seconds):,} small loads")
    return seconds


def small_loads(bench: Bench) -> None:
    table = bench.ready(bench.input("users_csv", SMALL_LOADS * SMALL_LOAD_ROWS))
    sql = f"SELECT count(*) AS n, max(email) AS email FROM {TABLE} WHERE is_active"
    with bench.scratch() as whole, bench.scratch() as pieces:
        bench.load(whole, table)
        each = load_in_pieces(bench, pieces, table)
        bench.expect_rows(pieces, table.rows)
        expect("the answer", bench.query(pieces, sql).lines, bench.query(whole, sql).lines)
        os.sync()
        steps: dict[str, Callable[[Path, int], float]] = {
            "Query": lambda home, _: bench.query(home, sql).seconds,
            f"Load of {UPSERT_ROWS:,} upserts": lambda home, n: upsert(bench, home, table, n),
        }
        rows = []
        for name, step in steps.items():
            rounds = [(step(whole, n), step(pieces, n)) for n in range(bench.repeats)]
            at_once, in_pieces = map(min, zip(*rounds, strict=True))
            rows.append(
                {
                    "Step": name,
                    "After one load": milliseconds(at_once),
                    f"After {len(each):,} loads": milliseconds(in_pieces),
                    "Ratio": f"{in_pieces / at_once:.2f}x",
                }
            )
    print_table(f"{table.rows:,} rows, loaded at once and in pieces, in ms", rows)
    mean, slowest = milliseconds(statistics.mean(each)), milliseconds(max(each))
    print(f"\nA piece took {mean} ms on average, and {slowest} ms at most.")


SUITES: dict[str, Callable[[Bench], None]] = {
    "upserts": upserts,
    "update-all": update_all,
    "large-file": large_file,
    "small-loads": small_loads,
}
