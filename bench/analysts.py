"""Queries over the PostgreSQL endpoint beside PostgreSQL itself, through the same psql."""

import os
import re
import subprocess
import sys
from pathlib import Path

from harness import TABLE, Bench, expect, progress
from inputs import Input
from server import serving_home

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/e2e/peers"))
from loopback import SERVERS
from postgres_server import PostgresServer

ROWS = 30_000_000
FETCHED_ROWS = 1_000_000
SETTINGS = {"shared_buffers": "4GB", "work_mem": "256MB", "max_wal_size": "16GB", "fsync": "off"}
GROUPED = (
    "SELECT payment, pickup_zone, count(*), sum(passengers), round(sum(total) * 100)::bigint "
    f"FROM {TABLE} GROUP BY 1, 2"
)


def time_query(url: str, sql: str, repeats: int, out: Path) -> tuple[float, list[str]]:
    """psql's own clock, which stops at the last row, and the rows in order. One run warms up."""
    script = "\\timing\n" + f"\\o {out}\n{sql};\n" * (repeats + 1)
    command = [str(SERVERS / "bin/psql"), "-XAt", "-v", "ON_ERROR_STOP=1", url]
    printed = subprocess.check_output(command, input=script, text=True)
    millis = [float(time) for time in re.findall(r"Time: ([\d.]+) ms", printed)]
    return min(millis[1:]) / 1000, sorted(out.read_text().splitlines())


def fill(bench: Bench, postgres: PostgresServer, file: Input) -> str:
    progress("filling PostgreSQL")
    url = postgres.new_database()
    arguments = ("--contract", file.contract, "--dialect", "postgres", "--table", TABLE)
    postgres.psql(url, subprocess.check_output([bench.binary, "ddl", *arguments], text=True))
    postgres.psql(url, f"\\copy {TABLE} FROM '{file.path}' (FORMAT csv, HEADER)")
    postgres.psql(url, f"VACUUM (FREEZE, ANALYZE) {TABLE}")
    postgres.psql(url, "CHECKPOINT")
    return url


def compare(bench: Bench, ours: str, theirs: str, out: Path, rows: int) -> None:
    fetched = min(rows, FETCHED_ROWS)
    queries = {
        f"group {rows:,} rows": (GROUPED, 10),
        f"fetch {fetched:,} rows": (f"SELECT * FROM {TABLE} WHERE trip_id < {fetched}", 1),
        "fetch one row by its key": (f"SELECT * FROM {TABLE} WHERE trip_id = 7", None),
    }
    os.sync()
    for name, (sql, target) in queries.items():
        our_time, our_rows = time_query(ours, sql, bench.repeats, out)
        their_time, their_rows = time_query(theirs, sql, bench.repeats, out)
        expect(f"{name}: the same rows from both", bool(our_rows) and our_rows == their_rows, True)
        bench.score.faster(name, our_time, "PostgreSQL", their_time, target)


def report(bench: Bench) -> None:
    file = bench.ready(bench.input("trips_csv", ROWS))
    postgres = PostgresServer(SETTINGS)
    try:
        theirs = fill(bench, postgres, file)
        with bench.scratch() as folder:
            bench.load(folder / "home", file)
            with serving_home(bench, folder / "home", "--pg-listen=127.0.0.1:0") as server:
                ours = f"{server.pg_url}/local?user=admin&password={server.token}"
                compare(bench, ours, theirs, folder / "rows", file.rows)
    finally:
        postgres.close()
