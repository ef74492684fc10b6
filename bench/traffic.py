"""The server under traffic: a large upload, single records, many tables, and a long soak."""

import itertools
import json
import selectors
import shutil
import socket
import sqlite3
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from harness import TABLE, Bench, expect, megabytes, progress
from server import (
    LARGE_ROWS,
    SMALL_ROWS,
    Server,
    contract,
    plain_server,
    serving,
    serving_home,
    small_file,
    small_name,
)
from ways import timed

CONNECTIONS = 200
RECORDS_SECONDS = 6
MANY_TABLES = 1000
PUBLISHED_UPLOADS = 600
SOAK_SECONDS = 900
SOAK_SAMPLES = 15
# What the console and Prometheus ask for.
OVERVIEWS = [
    "/v1/status",
    "/metrics",
    "/v1/tables",
    "/v1/folders",
    "/v1/loads",
    "/v1/loads?status=held",
    "/v1/loads?file=none",
    "/v1/tables/prod.bench.t0",
    "/v1/tables/prod.bench.t0/rejects/groups",
]


def large_upload(bench: Bench) -> None:
    file = bench.ready(bench.input("users_csv", LARGE_ROWS))

    def ours(waits: bool) -> float:
        with serving(bench) as server:
            server.onboard({TABLE: json.loads(file.contract.read_text())})
            seconds, loaded = timed(lambda: server.upload(TABLE, file.path.name, file.path, waits))
        expect("rows loaded", loaded, file.rows)
        return seconds

    def plain() -> float:
        with bench.scratch() as folder, plain_server(folder) as receiver:
            sending, _ = timed(lambda: receiver.request("PUT", f"/{file.path.name}", file.path))
            options = ("--contract", file.contract, "--home", folder / "home", "--json")
            run = bench.run("load", TABLE, folder / file.path.name, *options)
        expect("rows loaded", run.lines[0]["loaded"], file.rows)
        return sending + run.seconds

    rounds = [(ours(True), ours(False), plain()) for _ in range(bench.repeats)]
    waiting, queued, theirs = map(min, zip(*rounds, strict=True))
    for way, seconds in (("with ?wait=true", waiting), ("for a 202", queued)):
        case = f"{megabytes(file.path.stat().st_size)} MB {way}, until committed"
        bench.score.faster(case, seconds, "a plain synced upload, then `load`", theirs, at_least=1)


def send_records(server: Server, table: str, has_keys: bool, seconds: float) -> tuple[int, float]:
    """Each connection sends one record and waits for its reply. Gives their count and the time."""
    head = f"POST /v1/tables/prod.bench.{table}/records HTTP/1.1\r\nHost: bench\r\n"
    head += f"Authorization: Bearer {server.token}\r\n"
    numbers = itertools.count()

    def send(connection: socket.socket) -> None:
        number = next(numbers) * 2654435761 % (1 << 40)  # Scattered, and all different.
        body = f'{{"id":{number},"note":"record {number}"}}'
        key = f"Idempotency-Key: {number}\r\n" if has_keys else ""
        connection.sendall(f"{head}{key}Content-Length: {len(body)}\r\n\r\n{body}".encode())

    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        address = ("127.0.0.1", server.port)
        every = [stack.enter_context(socket.create_connection(address)) for _ in range(CONNECTIONS)]
        start = time.perf_counter()
        for connection in every:
            selector.register(connection, selectors.EVENT_READ, connection)
            send(connection)
        while selector.get_map():
            for ready, _ in selector.select():
                reply = ready.data.recv(4096)
                while not reply.endswith(b"}\n") and (more := ready.data.recv(4096)):
                    reply += more
                if b'"status":"loaded"' not in reply:
                    expect("the reply", reply, "a loaded load")
                if time.perf_counter() - start < seconds:
                    send(ready.data)
                else:
                    selector.unregister(ready.data)
        return next(numbers), time.perf_counter() - start


def records(bench: Bench) -> None:
    for key, has_keys in itertools.product(([], ["id"]), (False, True)):
        with serving(bench) as server:
            server.onboard({"events": contract(key)})
            count, seconds = send_records(server, "events", has_keys, RECORDS_SECONDS * bench.scale)
            expect("rows in the table", server.rows("events"), count)
        case = f"{CONNECTIONS} connections, {'a keyed table' if key else 'no key'}"
        case += ", each with an Idempotency-Key" if has_keys else ""
        bench.score.at_least(case, count / seconds, 10_000, "records a second")


def many_tables(bench: Bench) -> list[str]:
    return [f"t{n}" for n in range(max(4, round(MANY_TABLES * min(1, bench.scale * 10))))]


def overviews(bench: Bench) -> None:
    """Every table has had a load, and one of them a great many."""
    names = many_tables(bench)
    with serving(bench) as server, ThreadPoolExecutor(4) as pool:
        server.onboard({name: contract(["id"]) for name in names})
        list(pool.map(partial(server.upload, name=small_name(0), body=small_file(0)), names))
        loads = len(names) + send_records(server, "t0", False, RECORDS_SECONDS * bench.scale)[0]
        (status,) = server.request("GET", "/v1/status")
        expect("loads", sum(table["loads_total"] for table in status["tables"]), loads)

        asks: dict[str, Callable[[], object]] = {
            "`status`": partial(bench.run, "status", "--home", server.home),
            **{path: partial(server.fetch, "GET", path) for path in OVERVIEWS},
        }
        for name, ask in asks.items():
            seconds = statistics.median(timed(ask)[0] for _ in range(5))
            case = f"{name}, with {len(names):,} tables and {loads:,} loads"
            bench.score.at_most(case, seconds * 1000, 200, "ms")


def publishing(bench: Bench) -> None:
    """Uploads, one after the other, with Iceberg's metadata kept up and with that job paused."""
    uploads = max(4, round(PUBLISHED_UPLOADS * bench.scale))

    def send_all(server: Server) -> None:
        for number in range(uploads):
            loaded = server.upload(f"t{number % 4}", small_name(number), small_file(number))
            expect("rows loaded", loaded, SMALL_ROWS)

    def once(publishes: bool) -> float:
        with bench.scratch() as home:
            bench.run("token", "create", "admin", "--home", home)
            if not publishes:
                # No command pauses Headgate's own jobs.
                with closing(sqlite3.connect(home / "catalog.sqlite")) as catalog, catalog:
                    catalog.execute("INSERT INTO pauses VALUES ('system/iceberg')")
            with serving_home(bench, home) as server:
                server.onboard({f"t{n}": contract(["id"]) for n in range(4)})
                seconds, _ = timed(lambda: send_all(server))
                deadline = time.monotonic() + (30 if publishes else 0)
                while not any(home.rglob("*.avro")) and time.monotonic() < deadline:
                    time.sleep(0.1)
                expect("it has published", any(home.rglob("*.avro")), publishes)
        return seconds

    rounds = [(once(True), once(False)) for _ in range(min(2, bench.repeats))]
    ours, paused = map(min, zip(*rounds, strict=True))
    bench.score.costs(f"{uploads} uploads", ours, "without Iceberg", paused, at_most=1.1)


def soak(bench: Bench) -> None:
    """Takes the tables in turn: a dropped file, an upload, records and a query for each."""
    seconds = SOAK_SECONDS * bench.scale
    names = many_tables(bench)
    samples = []
    with serving(bench) as server, bench.scratch() as drafts:
        folders = server.onboard({name: contract(["id"]) for name in names})
        paths = {folder["table"].rpartition(".")[2]: Path(folder["path"]) for folder in folders}
        visits = dict.fromkeys(names, 0)

        def visit(table: str) -> None:
            first = visits[table] * 3
            visits[table] += 1
            name = f"{table}-{first}_20250101T000000Z.csv"
            (drafts / name).write_bytes(small_file(first))
            shutil.move(drafts / name, paths[table])
            server.upload(table, f"up-{name}", small_file(first + 1), waits=False)
            record = json.dumps({"id": (first + 2) * SMALL_ROWS}).encode()
            server.request("POST", f"/v1/tables/prod.bench.{table}/records", record)
            server.rows(table)

        turns = itertools.cycle(names)
        start = time.monotonic()
        with ThreadPoolExecutor(4) as pool:
            for sample in range(1, SOAK_SAMPLES + 1):
                while time.monotonic() - start < seconds * sample / SOAK_SAMPLES:
                    list(pool.map(visit, itertools.islice(turns, 4)))
                server.request("GET", "/v1/status")
                files = len(list(Path(f"/proc/{server.pid}/fd").iterdir()))
                samples.append(server.memory_bytes())
                loads = sum(visits.values()) * 3
                progress(f"soak: {loads:,} loads, {megabytes(samples[-1])} MB, {files} open files")
        deadline = time.monotonic() + 60
        while any(any(path.iterdir()) for path in paths.values()) and time.monotonic() < deadline:
            time.sleep(0.1)
        for table, count in visits.items():
            expect(f"rows in {table}", server.rows(table), count * (2 * SMALL_ROWS + 1))
    _, middle, last = (
        statistics.median(it) for it in itertools.batched(samples, SOAK_SAMPLES // 3)
    )
    case = f"memory after {seconds:.0f} s and {loads:,} loads into {len(names):,} tables"
    bench.score.at_most(
        f"{case} ({megabytes(int(last))} MB)", last / middle, 1.1, "times that halfway"
    )


SUITES: dict[str, Callable[[Bench], None]] = {
    "large-upload": large_upload,
    "records": records,
    "overviews": overviews,
    "publishing": publishing,
    "soak": soak,
}
