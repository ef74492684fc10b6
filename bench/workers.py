"""A home in PostgreSQL and SeaweedFS: its commits a second, and what a second worker adds."""

import json
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from buckets import cpu_seconds, new_bucket, put_in_parts
from harness import TABLE, Bench, expect, print_table
from inputs import Input
from server import Server, contract, serving_home

# isort: split
from postgres_server import PostgresServer
from s3_server import Bucket, start_seaweed

COMMIT_SECONDS = 4
ROWS = 5_000_000
ROWS_PER_OBJECT = 250_000


@dataclass
class Fleet:
    bench: Bench
    database: PostgresServer
    bucket: Bucket
    url: str
    folder: Path
    workers: list[Server]

    def ask(self, query: str) -> float:
        return float(self.database.psql(self.url, f"SET search_path = headgate; {query}"))

    def apply(self, schema: object, tables: list[str], sources: dict[str, object]) -> None:
        (self.folder / "contract.json").write_text(json.dumps(schema))
        project = {"tables": {name: {"contract": "contract.json"} for name in tables}}
        (self.folder / "headgate.yaml").write_text(json.dumps({**project, "sources": sources}))
        self.bench.run("apply", self.folder / "headgate.yaml", "--home", self.url)

    def cpu_during(self, work: Callable[[], object]) -> list[float]:
        """Of the workers, PostgreSQL and SeaweedFS."""
        assert self.bucket.server.process
        postgres = int((self.database.data / "postmaster.pid").read_text().split()[0])
        groups = [[it.pid for it in self.workers], [postgres], [self.bucket.server.process.pid]]
        before = [sum(map(cpu_seconds, pids)) for pids in groups]
        work()
        return [sum(map(cpu_seconds, pids)) - was for pids, was in zip(groups, before, strict=True)]


@contextmanager
def fleet(bench: Bench, database: PostgresServer, bucket: Bucket, size: int) -> Iterator[Fleet]:
    """A new home. Each worker has one core and a cache of its own."""
    url = database.new_database()
    storage = f"{bucket.url}/{url.rpartition('/')[2]}"
    bench.run("migrate", "--new", "--catalog", url, "--storage", storage)
    with bench.scratch() as folder, ExitStack() as stack:
        workers = []
        for core in sorted(os.sched_getaffinity(0))[:size]:
            env = {"HEADGATE_CACHE_DIR": str(folder / str(core))}
            pinned = ["taskset", "--cpu-list", str(core)]
            workers.append(stack.enter_context(serving_home(bench, url, env=env, launcher=pinned)))
        made = Fleet(bench, database, bucket, url, folder, workers)
        while made.ask("SELECT count(*) FROM workers") < len(workers):
            time.sleep(0.1)
        yield made


def commit_rate(home: Fleet, senders: int) -> dict[str, str]:
    """Each sender has a table of its own, so that no two requests share a commit."""
    tables = [f"t{number}" for number in range(senders)]
    home.apply(contract(["id"]), tables, {})
    seconds = max(1, COMMIT_SECONDS * home.bench.scale)
    end = time.perf_counter() + seconds

    def send(sender: int) -> int:
        worker, sent = home.workers[sender % len(home.workers)], 0
        while time.perf_counter() < end:
            worker.request("POST", f"/v1/tables/{tables[sender]}/records", b'{"id":%d}' % sent)
            sent += 1
        return sent

    counts: list[int] = []
    with ThreadPoolExecutor(senders) as pool:
        cpu = home.cpu_during(lambda: counts.extend(pool.map(send, range(senders))))
    expect("commits", home.ask("SELECT count(*) FROM commits WHERE kind = 'load'"), sum(counts))
    return {
        "Workers": str(len(home.workers)),
        "Tables": str(senders),
        "Commits a second": f"{sum(counts) / seconds:.0f}",
        **{
            f"{name} CPU ms each": f"{1000 * used / sum(counts):.1f}"
            for name, used in zip(("Workers'", "PostgreSQL's", "SeaweedFS's"), cpu, strict=True)
        },
    }


def commits(bench: Bench) -> None:
    rows = []
    with closing(PostgresServer({})) as database, new_bucket(start_seaweed) as bucket:
        for size, senders in ((1, 1), (2, 8)):
            with fleet(bench, database, bucket, size) as home:
                rows.append(commit_rate(home, senders))
    print_table("Durable commits of one row to a shared home", rows)


def time_backlog(home: Fleet, file: Input, key: list[str]) -> list[float]:
    """The seconds from the source's definition to its last commit, then the CPU times."""
    schema = {**file.workload.contract(), "primaryKey": key}
    source = {"table": TABLE, "url": f"{home.bucket.url}/in/"}

    def load() -> None:
        home.apply(schema, [TABLE], {"feed": source})
        deadline = time.monotonic() + 600
        while home.ask("SELECT coalesce(sum(rows_loaded), 0) FROM loads") < file.rows:
            expect("it is loaded within ten minutes", time.monotonic() < deadline, True)
            time.sleep(0.5)

    cpu = home.cpu_during(load)
    count = home.bench.run("sql", f"SELECT count(*) n FROM {TABLE}", "--home", home.url, "--json")
    expect("rows in the table", count.lines, [{"n": file.rows}])
    span = "SELECT max(made_at) FILTER (WHERE kind = 'load') - min(made_at) FROM commits"
    return [home.ask(span) / 1e6, *cpu]


def speed_up(bench: Bench) -> None:
    file = bench.ready(bench.input("users_json", ROWS))
    with closing(PostgresServer({})) as database, new_bucket(start_seaweed) as bucket:
        put_in_parts(bucket, file, max(20, file.rows // ROWS_PER_OBJECT), compresses=False)

        def run(size: int, key: list[str]) -> list[float]:
            """Once, since it is long, and is judged by its own CPU times."""
            with fleet(bench, database, bucket, size) as home:
                os.environ["HEADGATE_CACHE_DIR"] = str(home.folder / "reader")
                return time_backlog(home, file, key)

        for name, key, target in (("no key", [], 85), ("keyed", file.workload.key, 75)):
            (one, *one_cpu), (two, *_) = run(1, key), run(2, key)
            # The workers cannot be done before the cores have also done the servers' work.
            possible = min(2, one / (sum(one_cpu) / len(os.sched_getaffinity(0))))
            case = f"{name}: two workers' {one / two:.2f}x, of the {possible:.2f}x that is possible"
            bench.score.at_least(case, 100 * one / two / possible, target, "%")


SUITES = {"commits": commits, "workers": speed_up}
