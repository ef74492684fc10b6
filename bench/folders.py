"""Sources of files: a drop folder's delay, and a backlog of small files."""

import itertools
import json
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import TABLE, Bench, expect, megabytes, print_table
from server import HUGE_ROWS, SMALL_ROWS, contract, serving, small_file

BACKLOG_FILES = 100_000


def small_name(number: int) -> str:
    return f"f{number:06}_20250101T000000Z.csv"


def folder_latency(bench: Bench) -> None:
    huge = bench.ready(bench.input("users_csv", HUGE_ROWS))
    rows = []
    with serving(bench) as server, ThreadPoolExecutor(1) as pool:
        contracts = {"small": contract(["id"]), "huge": json.loads(huge.contract.read_text())}
        server.onboard(contracts)
        folders = server.request("GET", "/v1/folders")
        paths = {made["table"].rpartition(".")[2]: Path(made["path"]) for made in folders}
        numbers = itertools.count()

        def until_queried() -> float:
            number = next(numbers)
            (paths["small"] / small_name(number)).write_bytes(small_file(number))
            start = time.perf_counter()
            while (seen := server.rows("small")) == number * SMALL_ROWS:
                expect("it lands within a minute", time.perf_counter() < start + 60, True)
            expect("rows that SQL sees", seen, (number + 1) * SMALL_ROWS)
            return (time.perf_counter() - start) * 1000

        def until_huge_is_archived() -> None:
            while any(paths["huge"].iterdir()):
                time.sleep(0.02)

        def measure(beside: str, goes_on: Callable[[int], bool]) -> None:
            times: list[float] = []
            while len(times) < 2 or goes_on(len(times)):
                times.append(until_queried())
                time.sleep(0.01)
            cuts = statistics.quantiles(times, n=100, method="inclusive")
            cells = {"Median": f"{cuts[49]:.1f}", "99th percentile": f"{cuts[98]:.1f}"}
            rows.append({"Beside": beside, "Files": str(len(times)), **cells})

        until_queried()
        measure("nothing", lambda count: count < 200 * bench.scale)
        os.link(huge.path, server.home / huge.path.name)
        (server.home / huge.path.name).rename(paths["huge"] / huge.path.name)
        loading = pool.submit(until_huge_is_archived)
        measure(f"{megabytes(huge.path.stat().st_size)} MB", lambda _: not loading.done())
        expect("rows of the large file", server.rows("huge"), huge.rows)
    print_table(f"Ms from closing a file of {SMALL_ROWS} rows to a query that counts them", rows)


def apply_source(bench: Bench, folder: Path, contract_path: Path, source: dict[str, str]) -> Path:
    """Gives the home."""
    project = {
        "tables": {TABLE: {"contract": str(contract_path)}},
        "sources": {"in": {"table": TABLE, **source}},
    }
    (folder / "headgate.yaml").write_text(json.dumps(project))
    bench.run("apply", folder / "headgate.yaml", "--home", folder / "home")
    return folder / "home"


def drain(bench: Bench, originals: list[Path], key: list[str], is_onboarded: bool) -> float:
    with bench.scratch() as folder:
        home, contract_path = folder / "home", folder / "contract.json"
        contract_path.write_text(json.dumps(contract(key)))
        table, inbox = TABLE, folder / "in"
        if is_onboarded:
            team = ("--product=bench", "--source-env=prod", "--deploy-env=prod", "--app=bench")
            subject = f"--table={TABLE}={contract_path}"
            (made,) = bench.run("onboard", *team, subject, "--home", home, "--json").lines
            table, inbox = made["table"], Path(made["path"])
        else:
            inbox.mkdir()
            apply_source(bench, folder, contract_path, {"url": "in"})
        for original in originals:
            os.link(original, inbox / original.name)
        os.sync()
        seconds = bench.run("run", "--home", home).seconds
        counted = bench.query(home, f"SELECT count(*) AS n, count(DISTINCT id) AS ids FROM {table}")
        wanted = len(originals) * SMALL_ROWS
        expect("rows in the table", counted.lines, [{"n": wanted, "ids": wanted}])
        expect("files left", len(list(inbox.iterdir())), 0 if is_onboarded else len(originals))
    return seconds


def backlog(bench: Bench) -> None:
    rows = []
    with bench.scratch() as store:
        originals = [store / small_name(n) for n in range(round(BACKLOG_FILES * bench.scale))]
        for number, original in enumerate(originals):
            original.write_bytes(small_file(number))
        for is_onboarded, key in [(True, ["id"]), (True, []), (False, ["id"])]:
            seconds = min(drain(bench, originals, key, is_onboarded) for _ in range(bench.repeats))
            rows.append(
                {
                    "Folder": "onboarded, archives" if is_onboarded else "plain",
                    "Key": "yes" if key else "no",
                    "Seconds": f"{seconds:.2f}",
                    "Files a second": f"{len(originals) / seconds:,.0f}",
                }
            )
    print_table(f"`run` on a backlog of {len(originals):,} files of {SMALL_ROWS} rows", rows)


SUITES: dict[str, Callable[[Bench], None]] = {
    "folder-latency": folder_latency,
    "backlog": backlog,
}
