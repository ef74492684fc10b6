"""The server: how soon an upload can be read, what a large one costs, and records a second."""

import itertools
import json
import os
import selectors
import shutil
import socket
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from harness import TABLE, Bench, expect, megabytes, print_table, progress
from inputs import Input
from server import (
    HUGE_ROWS,
    LARGE_ROWS,
    SMALL_ROWS,
    Server,
    contract,
    plain_server,
    serving,
    small_file,
)

CONNECTIONS = 200
SOAK_SECONDS = 900
SOAK_TABLES = 1000


def huge_table(server: Server, file: Input) -> Callable[[bool], None]:
    server.onboard({"huge": json.loads(file.contract.read_text())})
    return lambda waits: expect(
        "rows loaded", server.upload("huge", file.path.name, file.path, waits), file.rows
    )


def upload_latency(bench: Bench) -> None:
    huge = bench.ready(bench.input("users_csv", HUGE_ROWS))
    rows = []
    with serving(bench) as server, ThreadPoolExecutor(1) as pool:
        server.onboard({"small": contract(["id"])})
        send_huge = huge_table(server, huge)
        numbers = itertools.count()

        def until_queried(waits: bool) -> float:
            number = next(numbers)
            body = small_file(number)
            start = time.perf_counter()
            server.upload("small", f"f{number}_20250101T000000Z.csv", body, waits)
            expect("rows that SQL sees", server.rows("small"), (number + 1) * SMALL_ROWS)
            return (time.perf_counter() - start) * 1000

        def measure(beside: str, goes_on: Callable[[int], bool]) -> None:
            times: dict[bool, list[float]] = {True: [], False: []}
            while len(times[True]) < 2 or goes_on(len(times[True])):
                for waits, taken in times.items():
                    taken.append(until_queried(waits))
                    time.sleep(0.01)
            for waits, taken in times.items():
                cuts = statistics.quantiles(taken, n=100, method="inclusive")
                cells = {"Median": f"{cuts[49]:.1f}", "99th percentile": f"{cuts[98]:.1f}"}
                way = "?wait=true" if waits else "202, then wait"
                rows.append({"Beside": beside, "Upload": way, "Files": str(len(taken)), **cells})

        until_queried(True)
        measure("nothing", lambda count: count < 200 * bench.scale)
        loading = pool.submit(send_huge, False)
        measure(f"{megabytes(huge.path.stat().st_size)} MB", lambda _: not loading.done())
        loading.result()
    print_table(f"Ms from uploading {SMALL_ROWS} rows to a query that has counted them", rows)


def large_upload(bench: Bench) -> None:
    file = bench.input("users_csv", LARGE_ROWS)

    def timed(work: Callable[[], None]) -> float:
        bench.ready(file)
        os.sync()
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    def ours(waits: bool) -> float:
        with serving(bench) as server:
            send = huge_table(server, bench.ready(file))
            return timed(lambda: send(waits))

    def plain() -> float:
        def work() -> None:
            receiver.request("PUT", f"/{file.path.name}", file.path)
            options = ("--contract", file.contract, "--home", folder / "home", "--json")
            run = bench.run("load", TABLE, folder / file.path.name, *options)
            expect("rows loaded", run.lines[0]["loaded"], file.rows)

        with bench.scratch() as folder, plain_server(folder) as receiver:
            return timed(work)

    rounds = [(ours(True), ours(False), plain()) for _ in range(bench.repeats)]
    names = ("?wait=true", "202, then wait", "Plain synced upload, then load")
    cells = {name: f"{min(times):.2f}" for name, *times in zip(names, *rounds, strict=True)}
    size = megabytes(file.path.stat().st_size)
    print_table("Seconds until a large upload is committed", [{"MB": size, **cells}])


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
    rows = []
    for key, has_keys in itertools.product(([], ["id"]), (False, True)):
        with serving(bench) as server:
            server.onboard({"events": contract(key)})
            count, seconds = send_records(server, "events", has_keys, 10 * bench.scale)
            expect("rows in the table", server.rows("events"), count)
        rows.append(
            {
                "Primary key": "yes" if key else "no",
                "Idempotency-Key": "yes" if has_keys else "no",
                "Records": f"{count:,}",
                "A second": f"{count / seconds:,.0f}",
            }
        )
    print_table(f"Durable single records from {CONNECTIONS} connections", rows)


def soak(bench: Bench) -> None:
    """Takes the tables in turn: a dropped file, an upload, records and a query for each."""
    seconds = SOAK_SECONDS * bench.scale
    names = [f"t{n}" for n in range(max(4, round(SOAK_TABLES * min(1, bench.scale * 10))))]
    rows = []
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
            for sample in range(1, 16):
                while time.monotonic() - start < seconds * sample / 15:
                    list(pool.map(visit, itertools.islice(turns, 4)))
                server.request("GET", "/v1/status")
                cells = {
                    "Seconds": f"{time.monotonic() - start:.0f}",
                    "Loads": f"{sum(visits.values()) * 3:,}",
                    "MB": megabytes(server.memory_bytes()),
                    "Open files": str(len(list(Path(f"/proc/{server.pid}/fd").iterdir()))),
                }
                progress(f"soak: {cells}")
                rows.append(cells)
        deadline = time.monotonic() + 60
        while any(any(path.iterdir()) for path in paths.values()) and time.monotonic() < deadline:
            time.sleep(0.1)
        for table, count in visits.items():
            expect(f"rows in {table}", server.rows(table), count * (2 * SMALL_ROWS + 1))
    print_table(f"The server's memory under traffic to {len(names):,} tables", rows)


SUITES: dict[str, Callable[[Bench], None]] = {
    "upload-latency": upload_latency,
    "large-upload": large_upload,
    "records": records,
    "soak": soak,
}
