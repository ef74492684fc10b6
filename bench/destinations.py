"""A file to PostgreSQL beside `psql \\copy` and dlt, and how soon changes reach each warehouse."""

import importlib.util
import json
import os
import subprocess
import time
from pathlib import Path

import warehouses
from harness import TABLE, Bench, expect, new_process, progress
from inputs import Input
from server import serving_home
from warehouses import ClickHouse, Postgres, Warehouse
from workloads import WORKLOADS

# isort: split
# Importing `warehouses` has put its folder on the path.
from loopback import SERVERS

# dlt takes most of a minute over a whole workload, so both sides get this share of it there.
DLT_SHARE = 0.25
SMALL_LOADS = 20
SMALL_LOAD_ROWS = 10
CHANGED_TABLE_ROWS = 1_000_000
FEW_CHANGES = 1000


def time_headgate(bench: Bench, postgres: Postgres, file: Input) -> float:
    """`load` and then `run`, into the empty keyed table that an earlier `run` has made."""
    with bench.scratch() as folder:
        home = postgres.apply(folder, file.contract)
        postgres.time_run(home)
        seconds = bench.load(home, file).seconds + postgres.time_run(home)
    key = f"SELECT count(*) FROM pg_index WHERE indrelid = '{TABLE}'::regclass AND indisprimary"
    expect("primary keys", postgres.sql(key), "1")
    expect("rows delivered", postgres.rows(), file.rows)
    return seconds


def checksum(postgres: Postgres) -> str:
    return postgres.sql(f"SELECT sum(hash_record_extended({TABLE}, 0)) FROM {TABLE}")


def beside_psql(bench: Bench, postgres: Postgres, file: Input) -> None:
    ours = time_headgate(bench, postgres, file)
    delivered = checksum(postgres)
    theirs = postgres.time_own_load(file)
    expect("the checksum of Headgate's rows", delivered, checksum(postgres))
    bench.score.faster(f"{file.workload_name} to PostgreSQL", ours, postgres.peer, theirs, 1)


def run_dlt(file: Input, url: str, folder: Path) -> float:
    """By its fastest road, Arrow batches and COPY. The clock does not cover the imports."""
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    os.environ |= {"RUNTIME__LOG_LEVEL": "ERROR", "DLT_DATA_DIR": str(folder)}
    import dlt
    import pyarrow.csv

    kinds = file.workload.kinds()
    start = time.perf_counter()
    pipeline = dlt.pipeline(
        "bench", destination=dlt.destinations.postgres(url), dataset_name="public"
    )
    pipeline.run(
        iter(pyarrow.csv.open_csv(file.path, pyarrow.csv.ReadOptions(block_size=16 << 20))),
        table_name=TABLE,
        write_disposition="merge",
        primary_key=file.workload.key,
        columns={name: {"data_type": "json"} for name, kind in kinds.items() if kind == "object"},
        loader_file_format="csv",
    )
    return time.perf_counter() - start


def beside_dlt(bench: Bench, file: Input, server: Postgres) -> None:
    # A database of its own, as dlt leaves a schema for staging.
    postgres = Postgres(bench, server.server)
    ours = time_headgate(bench, postgres, file)
    postgres.clear()
    os.sync()
    with bench.scratch() as folder, new_process() as process:
        theirs = process.submit(run_dlt, file, postgres.url, folder).result()
    expect("rows that dlt wrote", postgres.rows(), file.rows)
    case = f"{file.workload_name} to PostgreSQL, only {file.rows:,} rows"
    bench.score.faster(case, ours, "dlt with merge", theirs, at_least=3)


def small_load_delays(bench: Bench, postgres: Postgres) -> list[float]:
    """From the start of `load` until a reader in PostgreSQL counts the rows, under `serve`."""
    file = bench.ready(Input(bench.root, "users_csv", 1000))
    header, *lines = file.path.read_text().splitlines(keepends=True)
    psql = [str(SERVERS / "bin/psql"), "--no-psqlrc", "--tuples-only", "--no-align", postgres.url]
    count = f"SELECT count(*) FROM {TABLE}, pg_sleep(0.002);\n".encode()
    delays = []
    with bench.scratch() as folder:
        home = postgres.apply(folder, file.contract)
        postgres.time_run(home)
        with (
            serving_home(bench, home),
            subprocess.Popen(psql, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader,
        ):
            assert reader.stdin and reader.stdout
            for number in range(1, SMALL_LOADS + 1):
                end = number * SMALL_LOAD_ROWS
                piece = folder / f"{end}.csv"
                # All but the first also update a row.
                piece.write_text(header + "".join(lines[max(0, end - SMALL_LOAD_ROWS - 1) : end]))
                start = time.perf_counter()
                bench.run("load", TABLE, piece, "--home", home)
                rows = 0
                while rows != end and time.perf_counter() < start + 60:
                    reader.stdin.write(count)
                    rows = int(reader.stdout.readline())
                expect("rows in PostgreSQL", rows, end)
                delays.append(time.perf_counter() - start)
    return delays


class Changes:
    """Scattered updates and deletes in a table of users."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.file = bench.ready(bench.input("users_csv", CHANGED_TABLE_ROWS))
        (self.key,) = self.file.workload.key
        few, many = min(FEW_CHANGES, self.file.rows), self.file.rows // 10
        self.updates = [bench.ready(self.file.update(*each)) for each in ((1, few), (2, many))]
        self.deleted = range(0, self.file.rows, self.file.rows // few)
        self.cases = [f"{update.rows:,} updates" for update in self.updates]
        self.cases.append(f"{len(self.deleted):,} deletes")

    def time_headgate(self, warehouse: Warehouse) -> list[float]:
        """`load` and then `run`, for each case."""
        with self.bench.scratch() as folder:
            contract = json.loads(self.file.contract.read_text()) | {"deleteFlag": "gone"}
            contract["properties"]["gone"] = {"type": "boolean"}
            (folder / "contract.json").write_text(json.dumps(contract))
            deletes = folder / "deletes.csv"
            deletes.write_text(f"{self.key},gone\n" + "".join(f"{k},1\n" for k in self.deleted))
            home = warehouse.apply(folder, folder / "contract.json")
            seconds = []
            for path in (self.file.path, *(update.path for update in self.updates), deletes):
                os.sync()
                load = self.bench.run("load", TABLE, path, "--home", home)
                seconds.append(load.seconds + warehouse.time_run(home))
        self.expect_rest(warehouse)
        return seconds[1:]

    def time_own(self, warehouse: Postgres | ClickHouse) -> list[float]:
        warehouse.time_own_load(self.file)
        condition = f"{self.key} IN ({', '.join(map(str, self.deleted))})"
        seconds = [warehouse.time_own_upsert(update) for update in self.updates]
        seconds.append(warehouse.time_own_delete(condition))
        self.expect_rest(warehouse)
        return seconds

    def expect_rest(self, warehouse: Warehouse) -> None:
        expect("rows after the deletes", warehouse.rows(), self.file.rows - len(self.deleted))

    def report(self, name: str, warehouse: Warehouse) -> None:
        progress(f"changing rows in {name}")
        cases = [f"{case} in {self.file.rows:,} rows, to {name}" for case in self.cases]
        ours = self.time_headgate(warehouse)
        if not isinstance(warehouse, Postgres | ClickHouse):
            for case, seconds in zip(cases, ours, strict=True):
                self.bench.score.at_most(case, seconds * 1000, 1000, "ms")
            return
        for case, seconds, theirs in zip(cases, ours, self.time_own(warehouse), strict=True):
            self.bench.score.faster(case, seconds, "its own SQL", theirs)


def report(bench: Bench) -> None:
    changes = Changes(bench)
    has_dlt = importlib.util.find_spec("dlt")
    with warehouses.postgres(bench) as postgres:
        for name in ("users_csv", "trips_csv"):
            rows = WORKLOADS[name].rows
            beside_psql(bench, postgres, bench.ready(bench.input(name, rows)))
            if has_dlt:
                beside_dlt(bench, bench.ready(bench.input(name, int(rows * DLT_SHARE))), postgres)
        slowest = max(small_load_delays(bench, postgres))
        case = f"a small load shows in PostgreSQL, slowest of {SMALL_LOADS}"
        bench.score.at_most(case, slowest * 1000, 1000, "ms")
        changes.report("PostgreSQL", postgres)
    with warehouses.clickhouse(bench) as clickhouse:
        changes.report("ClickHouse", clickhouse)
    with warehouses.snowflake(bench) as snowflake:
        changes.report("Snowflake's stand-in, our side alone", snowflake)
    if not has_dlt:
        progress("dlt is not installed, so it was not timed.")
