"""The ways of reading a whole table out: `sql` to a file, and over HTTP."""

import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from harness import TABLE, Bench, expect, new_process
from inputs import Input
from peers import duckdb_execute, duckdb_scan, quoted
from server import serving_home
from ways import Measure, Timing, Way, is_plain_file, timed

EVERYTHING = f"SELECT * FROM {TABLE}"


def is_readable(file: Input) -> bool:
    """The other shapes differ from these only in how the rows come in."""
    is_distinct = file.path.suffix == ".csv" or file.workload_name == "deep_json"
    return is_distinct and is_plain_file(file) and file.loaded_rows == file.rows


def duckdb_export(file: Input, folder: Path, layout: str) -> float:
    """From Parquet that it wrote itself."""
    parquet = quoted(folder / "theirs.parquet")
    duckdb_execute(":memory:", f"COPY (FROM {duckdb_scan(file)}) TO {parquet}")
    start = time.perf_counter()
    duckdb_execute(
        ":memory:", f"COPY (FROM {parquet}) TO {quoted(folder / 'theirs')} (FORMAT {layout})"
    )
    return time.perf_counter() - start


def count_records(path: Path, layout: str) -> int:
    if layout == "json":
        with path.open("rb") as lines:
            return sum(1 for _ in lines)
    from pyarrow import csv

    options = csv.ParseOptions(newlines_in_values=True)
    return int(csv.read_csv(path, parse_options=options).num_rows)


def beside_duckdb(
    peer: ProcessPoolExecutor, file: Input, folder: Path, layout: str, ours: float
) -> Timing:
    expect("rows read out", peer.submit(count_records, folder / "ours", layout).result(), file.rows)
    return Timing(ours, "DuckDB's COPY", peer.submit(duckdb_export, file, folder, layout).result())


@contextmanager
def by_command(layout: str, bench: Bench) -> Iterator[Measure]:
    def measure(file: Input) -> Timing:
        with bench.scratch() as folder, (folder / "ours").open("wb") as out:
            bench.load(folder / "home", file)
            command = [str(bench.binary), "sql", EVERYTHING, f"--{layout}", f"--home={folder}/home"]
            ours, _ = timed(lambda: subprocess.run(command, stdout=out, check=True))
            return beside_duckdb(peer, file, folder, layout, ours)

    with new_process() as peer:
        yield measure


@contextmanager
def by_http(bench: Bench) -> Iterator[Measure]:
    def measure(file: Input) -> Timing:
        with bench.scratch() as folder:
            bench.load(folder / "home", file)
            with serving_home(bench, folder / "home") as server:
                server.sql("SELECT 1")
                request = ["-H", f"Authorization: Bearer {server.token}", f"{server.url}/v1/sql"]
                command = ["curl", "-fsS", "-o", f"{folder}/ours", *request]
                command += [
                    "-H",
                    "Content-Type: application/json",
                    "-d",
                    f'{{"sql": "{EVERYTHING}"}}',
                ]
                ours, _ = timed(lambda: subprocess.run(command, check=True))
            return beside_duckdb(peer, file, folder, "json", ours)

    with new_process() as peer:
        yield measure


WAYS = [
    Way("sql-csv", partial(by_command, "csv"), carries=is_readable, tries=1),
    Way("sql-json", partial(by_command, "json"), carries=is_readable, tries=1),
    Way("sql-http", by_http, carries=is_readable, tries=1),
]
