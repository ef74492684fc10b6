"""Whole small commands, and queries beside DuckDB on the same rows in plain Parquet."""

import statistics
import time
from pathlib import Path
from typing import Any

from harness import TABLE, Bench, expect, new_process
from inputs import Input
from peers import duckdb_execute, duckdb_scan, quoted
from server import serving_home

ROWS = 30_000_000
SMALL_COMMAND_RUNS = 15
QUERIES = {
    "a sum": "SELECT sum(passengers)::BIGINT AS n FROM t",
    "a count": "SELECT count(*) AS n FROM t",
    "a filter": "SELECT count(*) AS n, max(tip) AS tip FROM t WHERE payment = 'cash' AND fare > 80",
    "groups": "SELECT payment, pickup_zone, count(*) AS n, round(sum(total) * 100)::BIGINT AS cents"
    " FROM t GROUP BY ALL ORDER BY ALL",
    "a top ten": "SELECT trip_id, distance FROM t ORDER BY distance DESC, trip_id LIMIT 10",
}


def small_commands(bench: Bench) -> None:
    file = bench.ready(Input(bench.root, "users_csv", 10))
    loads, queries = [], []
    for _ in range(SMALL_COMMAND_RUNS):
        with bench.scratch() as home:
            loads.append(bench.load(home, file).seconds)
            counted = bench.query(home, f"SELECT count(*) AS n FROM {TABLE}")
            expect("rows in the table", counted.lines, [{"n": 10}])
            queries.append(counted.seconds)
    bench.score.at_most("`load` of ten rows, new home", statistics.median(loads) * 1000, 60, "ms")
    bench.score.at_most("`sql` that counts them", statistics.median(queries) * 1000, 150, "ms")


def write_plain(first: Input, update: Input, out: Path) -> None:
    """DuckDB works out the table from the two files by itself."""
    duckdb_execute(
        ":memory:",
        f"CREATE TABLE newer AS FROM {duckdb_scan(update)};"
        f" COPY (FROM {duckdb_scan(first)} ANTI JOIN newer USING (trip_id) UNION ALL FROM newer)"
        f" TO {quoted(out)}",
    )


def query_plain(parquet: Path, sql: str) -> tuple[float, list[dict[str, Any]]]:
    import duckdb

    with duckdb.connect() as db:
        db.execute(f"CREATE VIEW t AS FROM {quoted(parquet)}")
        start = time.perf_counter()
        rows = db.execute(sql).fetchall()
        seconds = time.perf_counter() - start
        names = [column[0] for column in db.description]
    return seconds, [dict(zip(names, row, strict=True)) for row in rows]


def replaced_rows(bench: Bench) -> None:
    """Neither side's start is counted: ours answers over HTTP."""
    first = bench.input("trips_csv", ROWS)
    update = first.update(1, first.rows // 10)
    with bench.scratch() as folder, new_process() as peer:
        for file in (first, update):
            bench.load(folder / "home", bench.ready(file))
        peer.submit(write_plain, first, update, folder / "plain.parquet").result()
        with serving_home(bench, folder / "home") as server:
            for name, sql in QUERIES.items():
                ours, theirs = [], []
                for _ in range(bench.repeats + 2):
                    start = time.perf_counter()
                    rows = server.sql(sql)
                    ours.append(time.perf_counter() - start)
                    seconds, wanted = peer.submit(
                        query_plain, folder / "plain.parquet", sql
                    ).result()
                    theirs.append(seconds)
                    expect(name, rows, wanted)
                case = f"{name} on {first.rows:,} rows, a tenth replaced"
                bench.score.costs(case, min(ours), "DuckDB", min(theirs), at_most=1.2)


def report(bench: Bench) -> None:
    small_commands(bench)
    replaced_rows(bench)
