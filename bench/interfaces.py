"""Every way in and out, on every shape that it can carry, small and large."""

import re
import statistics
from collections.abc import Collection

import apis
import bucket_ways
import follower_ways
import producer_ways
import query_ways
import remote_files
import sdk_ways
import streams
from harness import Bench, print_table, progress
from inputs import Input
from scoreboard import duration
from shapes import SHAPES, Shape
from ways import Measure, Timing, Way

WAYS = {
    way.name: way
    for way in (
        *producer_ways.WAYS,
        *sdk_ways.WAYS,
        *bucket_ways.WAYS,
        *remote_files.WAYS,
        *streams.WAYS,
        *apis.WAYS,
        *follower_ways.WAYS,
        *query_ways.WAYS,
    )
}
SIZES = ("small", "large")

# By shape.
Timings = dict[str, Timing]


def input_of(bench: Bench, way: Way, shape: Shape, size: str) -> Input:
    if size == "small":
        return shape.small(bench)
    return bench.input(shape.workload, round(shape.large_rows * way.large_share), shape.variant)


def best_of(bench: Bench, way: Way, measure: Measure, file: Input) -> Timing:
    tries = [measure(bench.ready(file)) for _ in range(min(bench.repeats, way.tries))]
    theirs, peer = min((timing.theirs, timing.peer) for timing in tries)
    return Timing(min(timing.ours for timing in tries), peer, theirs)


def time_way(
    bench: Bench, way: Way, shapes: Collection[str], sizes: Collection[str]
) -> dict[str, Timings]:
    """By size."""
    timings: dict[str, Timings] = {size: {} for size in sizes}
    with way.start(bench) as measure:
        for size in sizes:
            for shape in shapes:
                if way.carries(file := input_of(bench, way, SHAPES[shape], size)):
                    timing = timings[size][shape] = best_of(bench, way, measure, file)
                    times = f"{duration(timing.ours)}; {timing.peer} {duration(timing.theirs)}"
                    progress(f"{way.name}, {shape}, {size}: {times}")
    return timings


def score(bench: Bench, way: Way, size: str, timings: Timings) -> None:
    ratios = sorted((timing.ratio, shape) for shape, timing in timings.items())
    if not ratios:
        return
    target = way.at_least if size == "large" else None
    for rank, (_, shape) in (("worst", ratios[0]), ("median", statistics.median_low(ratios))):
        timing = timings[shape]
        case = f"{way.name}, {size}: {rank} ({shape})"
        bench.score.faster(case, timing.ours, timing.peer, timing.theirs, target)


def print_grid(size: str, shapes: Collection[str], ways: dict[str, Timings]) -> None:
    """A row for each shape, and a last one that names the peers."""

    def cell(timing: Timing | None) -> str:
        return f"{timing.ratio:.2f}" if timing else ""

    def peers(timings: Timings) -> str:
        return " / ".join(sorted({timing.peer for timing in timings.values()}))

    rows = [{"Shape": s, **{way: cell(t.get(s)) for way, t in ways.items()}} for s in shapes]
    rows.append({"Shape": "Beside", **{way: peers(timings) for way, timings in ways.items()}})
    print_table(f"Times as fast as the peer, on {size} inputs", rows)


def report(bench: Bench, ways: list[str], pattern: str, sizes: list[str]) -> None:
    shapes = [name for name in SHAPES if re.search(pattern, name)]
    grids: dict[str, dict[str, Timings]] = {size: {} for size in sizes}
    try:
        for name in ways:
            for size, timings in time_way(bench, WAYS[name], shapes, sizes).items():
                grids[size][name] = timings
                score(bench, WAYS[name], size, timings)
    finally:
        for size, grid in grids.items():
            if grid:
                print_grid(size, shapes, grid)
