"""Inputs of many shapes, small and large, and `load` beside the fastest converter on each."""

import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass

import loading
import peers
from harness import Bench
from inputs import ALL_WORKLOADS, Input

# A large input is 150 to 250 MB before compression, and so a small one about 1 MB.
LARGE_TO_SMALL = 200


@dataclass(frozen=True)
class Shape:
    workload: str
    variant: str = "plain"
    # In the large input, where the workload's own count would be too many.
    rows: int | None = None

    @property
    def large_rows(self) -> int:
        return self.rows or ALL_WORKLOADS[self.workload].rows

    def large(self, bench: Bench) -> Input:
        """Shrinks with `--scale`. As with any input, `bench.ready` writes it."""
        return bench.input(self.workload, self.large_rows, self.variant)

    def small(self, bench: Bench) -> Input:
        rows = round(self.large_rows // LARGE_TO_SMALL, -1)
        return Input(bench.root, self.workload, rows, self.variant)


SHAPES = {
    "500 columns": Shape("wide_csv"),
    "500 columns, JSON": Shape("wide_json"),
    "two columns": Shape("narrow_csv"),
    "two columns, JSON": Shape("narrow_json"),
    "long text": Shape("long_text_csv"),
    "long text, JSON": Shape("long_text_json"),
    "other scripts": Shape("scripts_csv"),
    "other scripts, JSON": Shape("scripts_json"),
    "deep JSON": Shape("deep_json"),
    "decimals": Shape("decimals_csv"),
    "decimals, JSON": Shape("decimals_json"),
    "heavy patterns": Shape("patterns_csv"),
    "composite text keys": Shape("composite_csv"),
    "half the keys repeated": Shape("users_csv", "repeated", 1_000_000),
    "gzip": Shape("users_csv", "gzip", 1_000_000),
    "zstd": Shape("events_json", "zstd", 1_000_000),
    "standard input": Shape("users_csv", "piped", 1_000_000),
    "10% rejects": Shape("users_csv", "tenth-bad", 1_000_000),
}


def inflating_seconds(bench: Bench, file: Input) -> float:
    """The time that ISA-L's own program takes to inflate the file and keep nothing."""
    igzip = shutil.which("igzip") or peers.ENVIRONMENT / "bin/igzip"

    def once() -> float:
        start = time.perf_counter()
        subprocess.run([igzip, "--test", file.path], check=True)
        return time.perf_counter() - start

    return min(once() for _ in range(bench.repeats))


def report_large(bench: Bench, name: str, file: Input) -> loading.Measured:
    measured = loading.measure(bench, file, peers.converters(bench.peer_names))
    ours = min(measured.runs)
    is_one_stream = file.variant.compression == "gzip"
    loading.score_speed(bench, f"{name}, large", measured, None if is_one_stream else 2)
    if is_one_stream:
        floors = {"igzip": inflating_seconds(bench, file), "half our CPU": ours.cpu_seconds / 2}
        floor = max(floors, key=lambda name: floors[name])
        bench.score.costs(f"{name}, large", ours.seconds, floor, floors[floor], at_most=1.15)
    return measured


def report_small(bench: Bench, name: str, file: Input) -> None:
    """Starting is most of the time here, so it is counted on both sides, and then on neither."""
    measured = loading.measure(bench, file, peers.converters(bench.peer_names))
    if not measured.seconds:
        return
    ours = min(measured.runs).seconds
    peer = measured.fastest_converter()
    with bench.scratch() as folder:
        whole = {p: peers.time_process(p, file, folder / p) for p in measured.seconds}
    quickest = min(whole, key=lambda name: whole[name])
    case = f"{name}, small"
    bench.score.faster(f"{case}, whole processes", ours, f"Python and {quickest}", whole[quickest])
    start = statistics.median(bench.run("--version").seconds for _ in range(3))
    bench.score.faster(f"{case}, beyond starting", ours - start, peer, measured.seconds[peer])


def report(bench: Bench) -> None:
    large = {n: report_large(bench, n, bench.ready(s.large(bench))) for n, s in SHAPES.items()}
    loading.score_footprint(bench, large)
    for name, shape in SHAPES.items():
        report_small(bench, name, bench.ready(shape.small(bench)))
