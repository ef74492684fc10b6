"""How soon a daily grouped view is fresh after a small load, beside recomputing all of it."""

import itertools
import json
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import inputs
from harness import TABLE, Bench, expect, progress
from server import Server, serving_home

ROWS = 30_000_000
CHANGED_ROWS = 1000
SECONDS_IN_YEAR = 365 * 86400
DAY = "2024-07-01"
INTEGER = {"type": "integer"}
CONTRACT = {
    "primaryKey": ["id"],
    "timezone": "UTC",
    "properties": {
        "id": INTEGER,
        "placed_at": {"type": "string", "format": "date-time"},
        "placed_on": {"type": "string", "format": "date"},
        "total": INTEGER,
    },
}
SUMS = "count(*) AS events, sum(total) AS total"
VIEWS = {
    "sums by the day of an instant": f"placed_at::DATE AS day, {SUMS}",
    "sums by a date": f"placed_on AS day, {SUMS}",
    "avg": "placed_on AS day, avg(total) AS mean",
    "min and max": "placed_on AS day, min(total) AS least, max(total) AS most",
    "count(DISTINCT)": "placed_on AS day, count(DISTINCT total) AS prices",
}
# For row i, its second of the year.
SECOND_OF = {
    "in time order": f"i * {SECONDS_IN_YEAR} // {{rows}}",
    "shuffled": f"(hash(i) % {SECONDS_IN_YEAR})::BIGINT",
}
# No two batches have a value in common, so that each changes every view.
BATCH_NUMBERS = itertools.count(1)


def events(updated: Sequence[int] = ()) -> bytes:
    """Of one day. With `updated` keys, only one is new, lest a count stay as it was."""
    first = next(BATCH_NUMBERS) * 10**9
    keys = [*updated, first] if updated else range(first, first + CHANGED_ROWS)
    same = {"placed_at": f"{DAY}T12:00:00Z", "placed_on": DAY}
    return "".join(
        json.dumps({"id": key, **same, "total": first // 10**4 + at}) + "\n"
        for at, key in enumerate(keys)
    ).encode()


def apply(bench: Bench, folder: Path, views: dict[str, Any]) -> None:
    (folder / "events.json").write_text(json.dumps(CONTRACT))
    project = {"tables": {TABLE: {"contract": "events.json"}}, "views": views}
    (folder / "headgate.yaml").write_text(json.dumps(project))
    bench.run("apply", folder / "headgate.yaml", "--home", folder / "home")


def fill(bench: Bench, folder: Path, second: str) -> None:
    rows = inputs.scaled(ROWS, bench.scale)
    progress(f"loading {rows} events")
    file, home = folder / "events.csv", folder / "home"
    apply(bench, folder, {})
    bench.query(
        home,
        f"""COPY (SELECT i AS id, moment AS placed_at, moment::DATE AS placed_on,
                hash(i + 2) % 10000 AS total
            FROM (SELECT i, TIMESTAMP '2024-01-01' + to_seconds({second.format(rows=rows)})
                  AS moment FROM range({rows}) AS r(i))) TO '{file}'""",
    )
    bench.run("load", TABLE, file, "--home", home)
    file.unlink()
    bench.expect_rows(home, rows)


def time_until_fresh(server: Server, records: bytes) -> float:
    """From a load's acknowledgement to the view's commit."""
    (load,) = server.request("POST", f"/v1/tables/{TABLE}/records", records)
    start = time.perf_counter()
    while server.request("GET", "/v1/loads?table=daily&limit=1")[0]["load"] < load["load"]:
        expect("a refresh within a minute", time.perf_counter() - start < 60, True)
        time.sleep(0.0005)
    return time.perf_counter() - start


def time_recomputing(server: Server, query: str) -> float:
    start = time.perf_counter()
    wanted = server.sql(f"{query} ORDER BY 1")
    seconds = time.perf_counter() - start
    expect("the view's rows", server.sql("FROM daily ORDER BY 1"), wanted)
    return seconds


def measure(bench: Bench, folder: Path, order: str) -> None:
    home = folder / "home"
    slowest = 0.0
    with serving_home(bench, home) as server:
        found = server.sql(f"SELECT id FROM {TABLE} WHERE placed_on = '{DAY}' ORDER BY hash(id)")
        ids = itertools.cycle(row["id"] for row in found)
        changes: dict[str, Callable[[], bytes]] = {
            "new events": events,
            "updates": lambda: events(list(itertools.islice(ids, CHANGED_ROWS))),
        }
        for name, columns in VIEWS.items():
            query = f"SELECT {columns} FROM {TABLE} GROUP BY 1"
            apply(bench, folder, {"daily": {"key": ["day"], "sql": query}})
            bench.run("refresh", "daily", "--home", home)
            time_until_fresh(server, events())
            fresh = {
                change: [time_until_fresh(server, records()) for _ in range(5)]
                for change, records in changes.items()
            }
            whole = min(time_recomputing(server, query) for _ in range(min(bench.repeats, 2)))
            for change, seconds in fresh.items():
                case = f"{name}, {order}, {CHANGED_ROWS:,} {change}"
                median = statistics.median(seconds)
                bench.score.faster(case, median, "recomputing", whole, at_least=10)
                slowest = max(slowest, *seconds)
    bench.score.at_most(f"the slowest refresh, {order}", slowest * 1000, 300, "ms")


def report(bench: Bench) -> None:
    for order, second in SECOND_OF.items():
        with bench.scratch() as folder:
            fill(bench, folder, second)
            measure(bench, folder, order)
