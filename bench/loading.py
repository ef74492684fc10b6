"""One file into an empty table: Headgate's whole process beside the peers."""

from dataclasses import dataclass, field
from pathlib import Path

import peers
from harness import Bench, Run, megabytes, print_table, progress
from inputs import VARIANTS, Input
from workloads import WORKLOADS


@dataclass
class Measured:
    runs: list[Run] = field(default_factory=list)
    # The best time and the output's size, by peer.
    seconds: dict[str, float] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    data_bytes: int = 0
    index_bytes: int = 0

    def peak(self) -> str:
        return megabytes(max(run.peak_bytes for run in self.runs))


def size_of(home: Path, pattern: str) -> int:
    return sum(path.stat().st_size for path in home.rglob(pattern))


def measure(bench: Bench, file: Input) -> Measured:
    """Each round runs every program once, so that a slow spell falls on them all."""
    measured = Measured()
    for repeat in range(bench.repeats):
        with bench.scratch() as home:
            measured.runs.append(bench.load(home, file))
            if repeat == 0:
                bench.expect_rows(home, file.rows - file.bad_rows)
                measured.data_bytes = size_of(home, "*.parquet")
                measured.index_bytes = size_of(home, "*.index")
        for peer in (peer for peer in bench.peer_names if peers.can_read(peer, file)):
            with bench.scratch() as folder:
                seconds = bench.time_peer(peer, file, folder / "out")
                measured.seconds[peer] = min(seconds, measured.seconds.get(peer, seconds))
                measured.sizes[peer] = (folder / "out").stat().st_size
    return measured


def beside_peers(bench: Bench, file: Input) -> dict[str, str]:
    measured = measure(bench, bench.ready(file))
    ours, theirs = min(measured.runs).seconds, measured.seconds
    converters = [seconds for peer, seconds in theirs.items() if peer != peers.KEYED]
    parquet = measured.sizes.get("duckdb")
    return {
        "Workload": file.workload_name,
        "Variant": file.variant_name,
        "MB": megabytes(file.path.stat().st_size),
        "headgate": f"{ours:.2f}",
        **{peer: f"{theirs[peer]:.2f}" if peer in theirs else "" for peer in bench.peer_names},
        "vs fastest converter": f"{min(converters) / ours:.2f}x" if converters else "",
        "vs duckdb-keyed": f"{theirs[peers.KEYED] / ours:.2f}x" if peers.KEYED in theirs else "",
        "Peak MB": measured.peak(),
        "Data MB": megabytes(measured.data_bytes),
        "of DuckDB's": f"{measured.data_bytes / parquet:.2f}x" if parquet else "",
        "Index MB": megabytes(measured.index_bytes),
    }


def beside_good_rows(bench: Bench, file: Input) -> dict[str, str]:
    plain = Input(file.root, file.workload_name, file.table_rows)
    good, bad = Measured(), Measured()
    for _ in range(bench.repeats):
        for measured, source in ((good, plain), (bad, file)):
            with bench.scratch() as home:
                measured.runs.append(bench.load(home, bench.ready(source)))
    return {
        "Workload": file.workload_name,
        "All good": f"{min(good.runs).seconds:.2f}",
        "All bad": f"{min(bad.runs).seconds:.2f}",
        "Ratio": f"{min(bad.runs).seconds / min(good.runs).seconds:.2f}x",
        "Peak MB": bad.peak(),
    }


def files(bench: Bench, workloads: list[str], variants: list[str]) -> list[Input]:
    return [
        bench.input(name, WORKLOADS[name].rows, variant)
        for variant in variants
        for name in workloads
        if WORKLOADS[name].file_format in VARIANTS[variant].formats
    ]


def report(bench: Bench, selected: list[Input]) -> None:
    compared: list[dict[str, str]] = []
    all_bad: list[dict[str, str]] = []
    try:
        for file in selected:
            if file.bad_rows == file.rows:
                all_bad.append(row := beside_good_rows(bench, file))
            else:
                compared.append(row := beside_peers(bench, file))
            progress(", ".join(f"{name} {value}" for name, value in row.items() if value))
    finally:
        print_table("Loading, in seconds", compared)
        print_table("A file of nothing but bad rows, in seconds", all_bad)
