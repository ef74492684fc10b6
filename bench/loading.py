"""One file into an empty table: Headgate's whole process beside the peers."""

from dataclasses import dataclass, field, replace

import peers
from harness import Bench, Run, megabytes, progress
from inputs import VARIANTS, Input
from workloads import WORKLOADS

# A peer that takes this many times as long as the fastest converter is not tried again.
OUT_OF_THE_RACE = 1.5


@dataclass
class Measured:
    runs: list[Run] = field(default_factory=list)
    # The best time and the output's size, by peer.
    seconds: dict[str, float] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    data_bytes: int = 0

    def fastest_converter(self) -> str:
        return min(peers.converters(self.seconds), key=lambda peer: self.seconds[peer])

    def is_worth_a_try(self, peer: str) -> bool:
        if peer not in self.seconds or peer == peers.KEYED:
            return peer not in self.seconds
        return self.seconds[peer] < OUT_OF_THE_RACE * self.seconds[self.fastest_converter()]


def measure(bench: Bench, file: Input, peer_names: list[str]) -> Measured:
    """Each round runs every program once, so that a slow spell falls on them all."""
    measured = Measured()
    for repeat in range(bench.repeats):
        with bench.scratch() as home:
            measured.runs.append(bench.load(home, file))
            if repeat == 0 and file.loaded_rows:
                bench.expect_rows(home, file.loaded_rows)
                measured.data_bytes = sum(path.stat().st_size for path in home.rglob("*.parquet"))
        for peer in peer_names:
            if peers.can_read(peer, file) and measured.is_worth_a_try(peer):
                with bench.scratch() as folder:
                    seconds = bench.time_peer(peer, file, folder / "out")
                    measured.seconds[peer] = min(seconds, measured.seconds.get(peer, seconds))
                    measured.sizes[peer] = (folder / "out").stat().st_size
    times = {"headgate": min(measured.runs).seconds, **measured.seconds}
    progress(
        f"{file.workload_name}, {file.variant_name}, {megabytes(file.path.stat().st_size)} MB: "
        + ", ".join(f"{name} {seconds:.3f} s" for name, seconds in times.items())
    )
    return measured


def score_speed(bench: Bench, case: str, measured: Measured, at_least: float | None) -> None:
    if peers.converters(measured.seconds):
        peer = measured.fastest_converter()
        bench.score.faster(case, min(measured.runs).seconds, peer, measured.seconds[peer], at_least)


def score_footprint(bench: Bench, files: dict[str, Measured]) -> None:
    """The worst of these files in memory, and in the size of their data."""
    peaks = {name: max(run.peak_bytes for run in m.runs) / 1e6 for name, m in files.items()}
    sizes = {n: m.data_bytes / m.sizes["duckdb"] for n, m in files.items() if "duckdb" in m.sizes}
    for what, figures, limit, unit in (
        ("most memory", peaks, 400, "MB"),
        ("largest data files", sizes, 1.1, "times DuckDB's"),
    ):
        if figures:
            figure, name = max((figure, name) for name, figure in figures.items())
            bench.score.at_most(f"{what} ({name})", figure, limit, unit)


def beside_peers(bench: Bench, case: str, file: Input) -> Measured:
    measured = measure(bench, file, bench.peer_names)
    score_speed(bench, case, measured, at_least=2)
    if keyed := measured.seconds.get(peers.KEYED):
        bench.score.faster(case, min(measured.runs).seconds, peers.KEYED, keyed, at_least=4)
    return measured


def beside_good_rows(bench: Bench, case: str, file: Input, good: Measured | None) -> Measured:
    plain = Input(file.root, file.workload_name, file.table_rows)
    good = good or measure(bench, bench.ready(plain), [])
    bad = measure(bench, file, [])
    bench.score.costs(case, min(bad.runs).seconds, "good rows", min(good.runs).seconds, at_most=3)
    return bad


def files(bench: Bench, workloads: list[str], variants: list[str]) -> list[Input]:
    return [
        bench.input(name, WORKLOADS[name].rows, variant)
        for variant in variants
        for name in workloads
        if WORKLOADS[name].file_format in VARIANTS[variant].formats
    ]


def report(bench: Bench, selected: list[Input]) -> None:
    """Where only plain files were chosen, one of nothing but bad rows is timed too."""
    if selected and all(file.variant_name == "plain" for file in selected):
        selected = [*selected, replace(selected[0], variant_name="all-bad")]
    measured: dict[str, Measured] = {}
    for file in map(bench.ready, selected):
        name = file.workload_name
        case = name if file.variant_name == "plain" else f"{name}, {file.variant_name}"
        if file.loaded_rows:
            measured[case] = beside_peers(bench, case, file)
        else:
            measured[case] = beside_good_rows(bench, case, file, measured.get(name))
    score_footprint(bench, measured)
