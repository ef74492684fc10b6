"""From a local API: `run` beside DuckDB's read_json over HTTP, and beside dlt."""

import itertools
import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import peers
from harness import TABLE, Bench, expect, new_process
from httpfs import convert
from inputs import Input
from pulls import as_records, has_records, time_run
from ways import Measure, Timing, Way

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/e2e/peers"))
from json_api import JsonApi, Reply, Request

PAGE_RECORDS = 1000


@contextmanager
def paged(file: Input) -> Iterator[list[str]]:
    """The URLs of its pages. Each is an array that was made beforehand, and links to the next."""
    with file.path.open("rb") as lines:
        batches = itertools.batched((line.rstrip() for line in lines), PAGE_RECORDS)
        pages = [b"[%s]" % b",".join(batch) for batch in batches]

    def answer(request: Request) -> Reply:
        number = int(request.path.removeprefix("/"))
        link = {"Link": f'<{urls[number + 1]}>; rel="next"'} if number + 1 < len(pages) else {}
        return Reply(pages[number], headers={"Content-Type": "application/json", **link})

    with closing(JsonApi(answer)) as server:
        urls = [f"{server.url}/{number}" for number in range(len(pages))]
        yield urls


def time_pull(bench: Bench, file: Input, urls: list[str]) -> float:
    # A full refresh that has rejects would be held.
    mode = "merge" if file.bad_rows else "full"
    return time_run(bench, file, {"url": urls[0], "paging": "link_header", "mode": mode})


@contextmanager
def api_way(bench: Bench) -> Iterator[Measure]:
    """DuckDB cannot follow links, so it is given every URL, and fetches them side by side."""

    def measure(shape: Input) -> Timing:
        file = as_records(bench, shape)
        with paged(file) as urls:
            scan = peers.duckdb_scan(file).replace(peers.quoted(file.path), str(urls))
            scan = scan.replace("'newline_delimited'", "'array'")
            if file.bad_rows:
                # It skips bad records only in JSON Lines, so it keeps their timestamps as text.
                scan = scan.replace(", ignore_errors=true", "").replace("'TIMESTAMP'", "'VARCHAR'")
            theirs = convert(bench, file, scan, "SET force_download = true;")
            return Timing(time_pull(bench, file, urls), "duckdb", theirs)

    yield measure


def run_dlt(url: str, folder: Path) -> tuple[float, int]:
    """Seconds, without the imports, and the rows that it loaded."""
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    os.environ |= {"RUNTIME__LOG_LEVEL": "ERROR", "DLT_DATA_DIR": str(folder)}
    import dlt
    from dlt.sources.rest_api import rest_api_source

    start = time.perf_counter()
    base, _, path = url.rpartition("/")
    endpoint = {"path": path, "data_selector": "$", "paginator": "header_link"}
    resource = {"name": TABLE, "endpoint": endpoint, "write_disposition": "replace"}
    source = rest_api_source({"client": {"base_url": base}, "resources": [resource]})
    pipeline = dlt.pipeline(
        "bench", destination=dlt.destinations.duckdb(str(folder / "out.duckdb"))
    )
    pipeline.run(source)
    seconds = time.perf_counter() - start
    with pipeline.sql_client() as client:
        return seconds, client.execute_sql(f"SELECT count(*) FROM {TABLE}")[0][0]


def report(bench: Bench) -> None:
    """dlt takes so long that it has one try."""
    file = bench.ready(bench.input("users_json", 50_000))
    with paged(file) as urls, bench.scratch() as folder, new_process() as process:
        ours = min(time_pull(bench, file, urls) for _ in range(bench.repeats))
        theirs, rows = process.submit(run_dlt, urls[0], folder).result()
    expect("rows that dlt loaded", rows, file.rows)
    bench.score.faster(f"{file.rows:,} records", ours, "dlt into DuckDB", theirs, 5)


def is_carried(file: Input) -> bool:
    return has_records(file) and not file.variant.compression


WAYS = [Way("api", api_way, carries=is_carried, tries=1)]
SUITES = {"api": report}
