"""Time Headgate beside its peers, and print every ratio and its target as a Markdown table."""

import argparse
import os
import platform
import re
import sqlite3  # noqa: F401  It needs a newer libstdc++ than the peers would load first.
import sys
import time
import traceback
from collections.abc import Callable, Collection
from functools import partial
from importlib import metadata
from pathlib import Path

import analysts
import apis
import buckets
import cqube
import destinations
import folders
import iceberg
import interfaces
import latency
import loading
import queries
import remote_files
import scaling
import shapes
import staged
import streams
import tables
import traffic
import views
import workers
from harness import Bench, print_table, progress
from inputs import VARIANTS
from peers import PEERS
from workloads import WORKLOADS

BUILD = Path(__file__).resolve().parent.parent / "build"
OTHER_SUITES = {
    "shapes": shapes.report,
    **scaling.SUITES,
    **tables.SUITES,
    **latency.SUITES,
    **traffic.SUITES,
    **streams.SUITES,
    **apis.SUITES,
    **remote_files.SUITES,
    **folders.SUITES,
    **buckets.SUITES,
    "snowflake-sql": staged.report,
    **workers.SUITES,
    "destinations": destinations.report,
    "analysts": analysts.report,
    "queries": queries.report,
    "views": views.report,
    "cqube": cqube.report,
    "iceberg": iceberg.report,
}
# `interfaces` is last since it holds inputs in memory, which would count towards later peaks.
SUITES = ["load", *OTHER_SUITES, "interfaces"]
# The soak takes a quarter of an hour by itself, and has no peer.
DEFAULT_SUITES = ",".join(suite for suite in SUITES if suite != "soak")


def some_of(names: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        chosen = {"all": list(names), "none": []}.get(text, text.split(","))
        if unknown := [name for name in chosen if name not in names]:
            raise argparse.ArgumentTypeError(f"{unknown[0]} is not one of {', '.join(names)}")
        return chosen

    return parse


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    lists: list[tuple[str, Collection[str], str]] = [
        ("--suites", SUITES, DEFAULT_SUITES),
        ("--workloads", WORKLOADS, "all"),
        ("--variants", VARIANTS, "plain"),
        ("--peers", PEERS, "all"),
        ("--ways", interfaces.WAYS, "all"),
        ("--sizes", interfaces.SIZES, "all"),
    ]
    for option, names, default in lists:
        shown = "all but soak" if default == DEFAULT_SUITES else default
        text = f"all, none, or some of {', '.join(names)} (default: {shown})"
        parser.add_argument(option, type=some_of(names), default=default, metavar="A,B", help=text)
    parser.add_argument(
        "--shapes", default="", metavar="REGEX", help="the shapes for `interfaces` (default: all)"
    )
    parser.add_argument("--scale", type=float, default=1.0, help="share of the rows (default: 1)")
    parser.add_argument("--repeats", type=int, default=3, help="(default: 3)")
    parser.add_argument(
        "--inputs", type=Path, default=BUILD / "bench/inputs", help="where inputs are kept"
    )
    parser.add_argument(
        "--binary", type=Path, default=BUILD / "release/headgate", help="the program to time"
    )
    parser.add_argument(
        "--generate", action="store_true", help="only write the load suite's inputs"
    )
    arguments = parser.parse_args()
    if arguments.repeats < 1 or not arguments.scale > 0:
        parser.error("--repeats and --scale must be more than zero")
    return arguments


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = [
        f"{package.name} {package.version}"
        for name in ("duckdb", "pyarrow", "chdb-core")
        for package in metadata.distributions(name=name)
    ]
    processor = model[1] if model else platform.machine()
    return f"{len(os.sched_getaffinity(0))} cores of {processor}; {', '.join(versions)}"


def run_suite(bench: Bench, name: str, report: Callable[[Bench], None]) -> bool:
    """One that fails gives no figures, and does not cost the run those of the others."""
    bench.score.suite = name
    scored = len(bench.score.rows)
    start = time.monotonic()
    try:
        report(bench)
    except Exception:
        traceback.print_exc()
        del bench.score.rows[scored:]
        return False
    progress(f"{name} took {time.monotonic() - start:.0f} s")
    return True


def main() -> None:
    options = parse_arguments()
    bench = Bench(
        options.binary.resolve(),
        options.inputs.resolve(),
        options.scale,
        options.repeats,
        options.peers,
    )
    selected = loading.files(bench, options.workloads, options.variants)
    if options.generate:
        for file in selected:
            print(bench.ready(file).path)
        return
    print(f"{describe_machine()}; best of {bench.repeats}.", flush=True)
    suites: dict[str, Callable[[Bench], None]] = {
        "load": partial(loading.report, selected=selected),
        "interfaces": lambda b: interfaces.report(b, options.ways, options.shapes, options.sizes),
        **OTHER_SUITES,
    }
    try:
        failed = [name for name in options.suites if not run_suite(bench, name, suites[name])]
    finally:
        print_table("Ratios and targets", bench.score.rows)
    if failed:
        sys.exit(f"These suites failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
