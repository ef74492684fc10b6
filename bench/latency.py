"""How soon a small file can be queried, by upload and by drop folder, also beside a huge one."""

import itertools
import json
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Bench, expect, megabytes
from inputs import Input
from server import SMALL_ROWS, Server, contract, serving, small_file, small_name

HUGE_ROWS = 25_000_000  # about 5 GB
FILES_ALONE = 200


class Producer:
    """Sends small files to one table, and a huge one to another."""

    def __init__(self, server: Server, huge: Input) -> None:
        self.server, self.huge = server, huge
        contracts = {"small": contract(["id"]), "huge": json.loads(huge.contract.read_text())}
        self.small_folder, self.huge_folder = (Path(it["path"]) for it in server.onboard(contracts))
        self.numbers = itertools.count()

    def upload(self, number: int) -> None:
        self.server.upload("small", small_name(number), small_file(number))

    def upload_and_ask(self, number: int) -> None:
        self.server.upload("small", small_name(number), small_file(number), waits=False)

    def drop(self, number: int) -> None:
        (self.small_folder / small_name(number)).write_bytes(small_file(number))

    def upload_huge(self) -> None:
        self.server.upload("huge", self.huge.path.name, self.huge.path, waits=False)

    def drop_huge(self) -> None:
        draft, dropped = (it / self.huge.path.name for it in (self.server.home, self.huge_folder))
        os.link(self.huge.path, draft)
        draft.rename(dropped)
        deadline = time.monotonic() + 600
        while dropped.exists() and time.monotonic() < deadline:
            time.sleep(0.02)

    def until_queried(self, send: Callable[[int], None]) -> float:
        """Milliseconds."""
        number = next(self.numbers)
        start = time.perf_counter()
        send(number)
        while (seen := self.server.rows("small")) == number * SMALL_ROWS:
            expect("it lands within a minute", time.perf_counter() < start + 60, True)
        expect("rows that SQL sees", seen, (number + 1) * SMALL_ROWS)
        return (time.perf_counter() - start) * 1000


def measure(
    bench: Bench,
    producer: Producer,
    ways: dict[str, Callable[[int], None]],
    send_huge: Callable[[], None],
) -> None:
    def score(beside: str, goes_on: Callable[[int], bool]) -> None:
        rounds: list[list[float]] = []
        while len(rounds) < 2 or goes_on(len(rounds)):
            rounds.append([producer.until_queried(send) for send in ways.values()])
            time.sleep(0.01)
        for way, *times in zip(ways, *rounds, strict=True):
            cuts = statistics.quantiles(times, n=100, method="inclusive")
            case = f"{SMALL_ROWS} rows {way}{beside}, until queried"
            bench.score.at_most(f"{case}: median", cuts[49], 100, "ms")
            bench.score.at_most(f"{case}: 99th percentile", cuts[98], 500, "ms")

    producer.until_queried(producer.drop)
    score("", lambda count: count < FILES_ALONE * bench.scale)
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(send_huge)
        size = megabytes(producer.huge.path.stat().st_size)
        score(f" beside {size} MB", lambda _: not loading.done())
        loading.result()
    expect("rows of the huge file", producer.server.rows("huge"), producer.huge.rows)


def by_upload(bench: Bench) -> None:
    with serving(bench) as server:
        it = Producer(server, bench.ready(bench.input("users_csv", HUGE_ROWS)))
        ways: dict[str, Callable[[int], None]] = {
            "uploaded with ?wait=true": it.upload,
            "uploaded for a 202": it.upload_and_ask,
        }
        measure(bench, it, ways, it.upload_huge)


def by_folder(bench: Bench) -> None:
    with serving(bench) as server:
        it = Producer(server, bench.ready(bench.input("users_csv", HUGE_ROWS)))
        measure(bench, it, {"dropped": it.drop}, it.drop_huge)


SUITES: dict[str, Callable[[Bench], None]] = {
    "upload-latency": by_upload,
    "folder-latency": by_folder,
}
