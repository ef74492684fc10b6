"""From a file to PostgreSQL: Headgate beside `psql \\copy` and dlt, and a small load's delay."""

import importlib.util
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from harness import TABLE, Bench, expect, new_process, print_table
from inputs import Input
from workloads import WORKLOADS

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/e2e/peers"))
from loopback import SERVERS
from postgres_server import PostgresServer

SMALL_LOADS = 20
SMALL_LOAD_ROWS = 10


def apply(bench: Bench, home: Path, file: Input, url: str) -> None:
    project = {
        "tables": {TABLE: {"contract": str(file.contract)}},
        "destinations": {"out": {"url": url, "schema": "public", "tables": [TABLE]}},
    }
    (home / "headgate.yaml").write_text(json.dumps(project))
    bench.run("apply", home / "headgate.yaml", "--home", home / "home")


def time_headgate(bench: Bench, server: PostgresServer, file: Input, url: str) -> float:
    """`load` and then `run`, into the empty keyed table that an earlier `run` has made."""
    with bench.scratch() as folder:
        apply(bench, folder, file, url)
        home = folder / "home"
        bench.run("run", "--home", home)
        seconds = bench.load(home, file).seconds + bench.run("run", "--home", home).seconds
    key = f"SELECT count(*) FROM pg_index WHERE indrelid = '{TABLE}'::regclass AND indisprimary"
    expect("primary keys", server.psql(url, key), "1")
    return seconds


def time_psql(bench: Bench, server: PostgresServer, file: Input, url: str) -> float:
    arguments = ("--contract", file.contract, "--dialect", "postgres", "--table", TABLE)
    server.psql(url, subprocess.check_output([bench.binary, "ddl", *arguments], text=True))
    start = time.perf_counter()
    server.psql(url, f"\\copy {TABLE} FROM '{file.path}' (FORMAT csv, HEADER)")
    return time.perf_counter() - start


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


def time_dlt(bench: Bench, _server: PostgresServer, file: Input, url: str) -> float:
    with bench.scratch() as folder, new_process() as process:
        return process.submit(run_dlt, file, url, folder).result()


def beside_peers(bench: Bench, server: PostgresServer, file: Input) -> dict[str, str]:
    programs: dict[str, Callable[[Bench, PostgresServer, Input, str], float]] = {
        "headgate": time_headgate,
        "psql": time_psql,
    }
    if importlib.util.find_spec("dlt"):
        programs["dlt"] = time_dlt
    best: dict[str, float] = {}
    sums = set()
    for _ in range(bench.repeats):
        for name, program in programs.items():
            url = server.new_database()
            os.sync()
            seconds = program(bench, server, file, url)
            best[name] = min(seconds, best.get(name, seconds))
            row = ", ".join(file.workload.columns)
            summed = f"SELECT count(*), sum(hash_record_extended(({row}), 0)) FROM {TABLE}"
            rows, checksum = server.psql(url, summed).split("|")
            expect(f"rows that {name} wrote", int(rows), file.rows)
            # dlt chooses types of its own.
            sums |= set() if name == "dlt" else {checksum}
            server.psql(server.url(), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")
    expect("different checksums of Headgate's rows and psql's", len(sums), 1)
    ours = best.pop("headgate")
    return {
        "Workload": file.workload_name,
        "Rows": f"{file.rows:,}",
        "headgate": f"{ours:.2f}",
        **{name: f"{seconds:.2f}" for name, seconds in best.items()},
        **{f"vs {name}": f"{seconds / ours:.2f}x" for name, seconds in best.items()},
    }


def small_load_delays(bench: Bench, server: PostgresServer) -> list[float]:
    """From the start of `load` until a reader in PostgreSQL counts the rows, under `serve`."""
    file = bench.ready(Input(bench.root, "users_csv", 1000))
    header, *lines = file.path.read_text().splitlines(keepends=True)
    url = server.new_database()
    psql = [str(SERVERS / "bin/psql"), "--no-psqlrc", "--tuples-only", "--no-align", url]
    delays = []
    with bench.scratch() as folder:
        apply(bench, folder, file, url)
        home = ("--home", folder / "home")
        bench.run("run", *home)
        serve = [str(word) for word in (bench.binary, "serve", "--listen", "127.0.0.1:0", *home)]
        with (
            subprocess.Popen(serve, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as served,
            subprocess.Popen(
                psql, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
            ) as reader,
        ):
            assert reader.stdin and reader.stdout
            try:
                for end in range(
                    SMALL_LOAD_ROWS, (SMALL_LOADS + 2) * SMALL_LOAD_ROWS, SMALL_LOAD_ROWS
                ):
                    piece = folder / f"{end}.csv"
                    # All but the first also update a row.
                    piece.write_text(
                        header + "".join(lines[max(0, end - SMALL_LOAD_ROWS - 1) : end])
                    )
                    start = time.perf_counter()
                    bench.run("load", TABLE, piece, *home)
                    rows = 0
                    while rows != end and time.perf_counter() < start + 60:
                        reader.stdin.write(
                            f"SELECT count(*) FROM {TABLE}, pg_sleep(0.002);\n".encode()
                        )
                        rows = int(reader.stdout.readline())
                    expect("rows in PostgreSQL", rows, end)
                    delays.append(time.perf_counter() - start)
            finally:
                served.terminate()
    # The first also waits for the server to start.
    return delays[1:]


def report(bench: Bench) -> None:
    with closing(PostgresServer({})) as server:
        files = (bench.input(name, WORKLOADS[name].rows) for name in ("users_csv", "trips_csv"))
        rows = [beside_peers(bench, server, bench.ready(file)) for file in files]
        print_table("From a file to PostgreSQL, in seconds", rows)
        if not importlib.util.find_spec("dlt"):
            print("\ndlt is not installed, so it was not timed.")
        delays = small_load_delays(bench, server)
    print(
        f"\nA small load showed in PostgreSQL after {statistics.median(delays) * 1000:.0f} ms "
        f"(median of {len(delays)}), and {max(delays) * 1000:.0f} ms at most."
    )
