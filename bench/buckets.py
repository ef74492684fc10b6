"""From a bucket in SeaweedFS: Headgate beside DuckDB with httpfs, and an event's delay in moto."""

import gzip
import itertools
import json
import os
import resource
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import peers
from harness import TABLE, Bench, expect, megabytes, progress
from httpfs import copy_statement, duckdb, expect_written
from inputs import Input
from server import contract, serving_home

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/e2e/peers"))
from s3_server import KEY_ID, SECRET, Bucket, Server, start_moto, start_seaweed

SMALL_OBJECTS = 2000
SMALL_OBJECTS_ROWS = 1_000_000
LARGE_OBJECT_ROWS = 5_000_000  # about 1 GB
EVENTS = 30
TRIES = 2


def cpu_seconds(pid: int) -> float:
    """Of a process and its children, living or not."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_seconds(int(child)) for child in children)


@contextmanager
def new_bucket(start: Callable[[], Server]) -> Iterator[Bucket]:
    """Programs that are started meanwhile find it through the environment."""
    before = dict(os.environ)
    with closing(start()) as server:
        os.environ.update(server.env)
        try:
            yield server.new_bucket()
        finally:
            os.environ.clear()
            os.environ.update(before)


def put_in_parts(bucket: Bucket, file: Input, parts: int, compresses: bool) -> int:
    """Spreads a file of JSON Lines over objects in `in/`, and gives their size."""
    progress(f"storing {parts} objects")
    size = 0
    with file.path.open("rb") as lines:
        for part in range(parts):
            rows = file.rows * (part + 1) // parts - file.rows * part // parts
            body = b"".join(itertools.islice(lines, rows))
            body = gzip.compress(body, 1) if compresses else body
            name = f"in/{part:05}_20250101T000000Z.json{'.gz' if compresses else ''}"
            bucket.put(name, body)
            size += len(body)
    return size


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu: float


def score(bench: Bench, case: str, rounds: list[tuple[Cost, Cost]], at_least: float) -> None:
    """The server takes its share of the same cores, so each client's own CPU time is shown too."""
    ours, theirs = (min(costs) for costs in zip(*rounds, strict=True))
    bench.score.faster(case, ours.seconds, "duckdb", theirs.seconds, at_least)
    bench.score.faster(f"{case}, the client's CPU time", ours.cpu, "duckdb", theirs.cpu)


def cost_of(run: Callable[[], object]) -> Cost:
    def read_clocks() -> list[float]:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return [time.perf_counter(), children.ru_utime + children.ru_stime]

    os.sync()
    before = read_clocks()
    run()
    return Cost(*(end - start for start, end in zip(before, read_clocks(), strict=True)))


def time_load(bench: Bench, bucket: Bucket, file: Input, key: str) -> Cost:
    with bench.scratch() as home:
        arguments = (TABLE, f"{bucket.url}/{key}", "--contract", file.contract, "--home", home)
        cost = cost_of(lambda: bench.run("load", *arguments, status=3 if file.bad_rows else 0))
        bench.expect_rows(home, file.loaded_rows)
    return cost


def secret_for(bucket: Bucket) -> str:
    return f"""CREATE SECRET (TYPE s3, KEY_ID '{KEY_ID}', SECRET '{SECRET}', URL_STYLE 'path',
        ENDPOINT '{bucket.endpoint.removeprefix("http://")}', USE_SSL false);"""


def time_duckdb(bench: Bench, bucket: Bucket, file: Input, scan: str) -> Cost:
    said: list[str] = []
    with bench.scratch() as folder:
        statements = secret_for(bucket) + copy_statement(scan, folder / "out")
        cost = cost_of(lambda: said.append(duckdb(statements)))
    expect_written(said[0], file)
    return cost


def scan_of(bucket: Bucket, file: Input, key: str) -> str:
    """With the column types given and nothing checked."""
    return peers.duckdb_scan(file).replace(peers.quoted(file.path), f"'{bucket.url}/{key}'")


def loading(bench: Bench) -> None:
    small = bench.ready(bench.input("events_json", SMALL_OBJECTS_ROWS))
    large = bench.ready(bench.input("users_csv", LARGE_OBJECT_ROWS))
    objects = max(1, round(SMALL_OBJECTS * bench.scale))
    with new_bucket(start_seaweed) as bucket:
        size = put_in_parts(bucket, small, objects, compresses=True)
        bucket.client.upload_file(str(large.path), bucket.name, large.path.name)
        cases = [
            (f"{objects:,} gzip objects of {megabytes(size)} MB", small, "in/*.gz"),
            (f"one object of {megabytes(large.path.stat().st_size)} MB", large, large.path.name),
        ]
        for case, file, key in cases:
            scan = scan_of(bucket, file, key)
            rounds = [
                (time_load(bench, bucket, file, key), time_duckdb(bench, bucket, file, scan))
                for _ in range(min(bench.repeats, TRIES))
            ]
            score(bench, case, rounds, 2)


def set_up_source(bench: Bench, bucket: Bucket, folder: Path) -> None:
    source = {"table": TABLE, "url": bucket.url, "every": "1h"}
    project = {"tables": {TABLE: {"contract": "contract.json"}}, "sources": {"feed": source}}
    (folder / "contract.json").write_text(json.dumps(contract(["id"])))
    (folder / "headgate.yaml").write_text(json.dumps(project))
    bench.run("apply", folder / "headgate.yaml", "--home", folder / "home")


def set_up_pipe(bench: Bench, bucket: Bucket, folder: Path) -> None:
    script = f"""CREATE STAGE landing URL = '{bucket.url}' FILE_FORMAT = (TYPE = JSON);
        CREATE TABLE {TABLE} (event VARIANT, file VARCHAR);
        CREATE PIPE feed AUTO_INGEST = TRUE AS
            COPY INTO {TABLE} FROM (SELECT $1, METADATA$FILENAME FROM @landing)"""
    bench.query(folder / "home", script)


def worst_event_delay(bench: Bench, set_up: Callable[[Bench, Bucket, Path], None]) -> float:
    delays = []
    with new_bucket(start_moto) as bucket, bench.scratch() as folder:
        os.environ["HEADGATE_SQS_QUEUE_URL"] = bucket.send_events_to("events")
        set_up(bench, bucket, folder)
        query = json.dumps({"sql": f"SELECT count(*) AS n FROM {TABLE}"}).encode()
        with serving_home(bench, folder / "home") as server:
            # The first may be found by the listing at the start.
            for number in range(EVENTS + 1):
                start = time.perf_counter()
                bucket.put(f"{number}.json", [{"id": number}])
                while server.request("POST", "/v1/sql", query) != [{"n": number + 1}]:
                    expect("it lands within a minute", time.perf_counter() - start < 60, True)
                    time.sleep(0.005)
                delays.append(time.perf_counter() - start)
    return max(delays[1:])


def events(bench: Bench) -> None:
    for way, set_up in {"a source": set_up_source, "a pipe": set_up_pipe}.items():
        worst = worst_event_delay(bench, set_up)
        bench.score.at_most(f"from a PUT through {way} to a query, at worst", worst, 1, "s")


SUITES = {"s3": loading, "s3-events": events}
