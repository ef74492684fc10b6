"""A file into an Iceberg table, by Headgate and by pyiceberg, which runs in `process`."""

import os
import time
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import peers
from harness import TABLE, Bench, expect, new_process
from inputs import Input
from workloads import WORKLOADS

WORKLOAD = "users_csv"
UPSERT_ROWS = 1000


def read_arrow(file: Input) -> Any:
    if peers.can_read("pyarrow", file):
        return peers.read_pyarrow(file)
    import duckdb

    with duckdb.connect(config={"preserve_insertion_order": False}) as db:
        return db.sql(f"FROM {peers.duckdb_scan(file)}").to_arrow_table()


def write_with_pyiceberg(folder: Path, file: Input, updates: tuple[Input, ...]) -> list[float]:
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("bench", uri=f"sqlite:///{folder}/catalog", warehouse=f"file://{folder}")
    catalog.create_namespace("bench")
    os.sync()
    start = time.perf_counter()
    rows = read_arrow(file)
    table = catalog.create_table(f"bench.{TABLE}", rows.schema)
    table.append(rows)
    os.sync()
    seconds = [time.perf_counter() - start]
    for update in updates:
        start = time.perf_counter()
        table.upsert(read_arrow(update), join_cols=file.workload.key)
        os.sync()
        seconds.append(time.perf_counter() - start)
    # It keeps bad rows and repeated keys.
    expect("rows that pyiceberg has", table.scan().count(), file.rows)
    return seconds


def count_published(metadata: str, key: str) -> int:
    from pyiceberg.table import StaticTable

    return len(StaticTable.from_metadata(metadata).scan(selected_fields=(key,)).to_arrow())


def time_pyiceberg(bench: Bench, process: Executor, file: Input, *updates: Input) -> list[float]:
    """Seconds to append `file` to a new table, and then to upsert each of `updates`."""
    with bench.scratch() as folder:
        return process.submit(write_with_pyiceberg, folder, file, updates).result()


def time_headgate(bench: Bench, process: Executor, file: Input, *updates: Input) -> list[float]:
    """The same by `load` and `iceberg`."""
    with bench.scratch() as home:
        seconds = []
        for sent in (file, *updates):
            load = bench.load(home, sent)
            published = bench.run("iceberg", TABLE, "--home", home, "--json")
            seconds.append(load.seconds + published.seconds)
        metadata = published.lines[0]["metadata"]
        rows = process.submit(count_published, metadata, file.workload.key[0]).result()
        expect("rows that pyiceberg reads", rows, file.loaded_rows)
    return seconds


def warm_up(bench: Bench, process: Executor) -> None:
    """Keeps the peer's imports off its clock."""
    for workload in ("users_csv", "users_json"):
        time_pyiceberg(bench, process, bench.ready(Input(bench.root, workload, 1000)))


def report(bench: Bench) -> None:
    file = bench.ready(bench.input(WORKLOAD, WORKLOADS[WORKLOAD].rows))
    update = bench.ready(file.update(1, min(UPSERT_ROWS, file.rows)))
    ours, theirs = [], []
    with new_process() as process:
        warm_up(bench, process)
        for _ in range(min(bench.repeats, 2)):
            ours.append(time_headgate(bench, process, file, update))
            theirs.append(time_pyiceberg(bench, process, file, update))
    steps = ((WORKLOAD, "append", 3), (f"{update.rows:,} updates", "upsert", 10))
    for step, (case, verb, target) in enumerate(steps):
        our_best, their_best = (min(run[step] for run in runs) for runs in (ours, theirs))
        peer = f"pyiceberg's {verb}"
        bench.score.faster(f"{case} into Iceberg", our_best, peer, their_best, at_least=target)
