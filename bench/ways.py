"""A way is one interface, in or out, with its fastest fair peer. `interfaces` times them all."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import peers
from harness import Bench
from inputs import Input

# Shares of a shape's large size. There are few, so that ways share their inputs.
QUARTER = 0.25
FIFTIETH = 0.02


@dataclass(frozen=True)
class Timing:
    """Seconds. Of several tries, each side's best counts."""

    ours: float
    peer: str
    theirs: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


# Times each side once, from an empty table, and checks the rows. The file is in the page cache.
Measure = Callable[[Input], Timing]


def is_file(file: Input) -> bool:
    return not file.variant.piped


def is_plain_file(file: Input) -> bool:
    return is_file(file) and not file.variant.compression


@dataclass(frozen=True)
class Way:
    # One word, for --ways.
    name: str
    # Starts what the way needs, once for all shapes and sizes.
    start: Callable[[Bench], AbstractContextManager[Measure]]
    large_share: float = QUARTER
    carries: Callable[[Input], bool] = is_file
    # At each input, unless --repeats asks for fewer.
    tries: int = 2
    # The ratio that every large input is to reach.
    at_least: float | None = None


def timed[T](work: Callable[[], T]) -> tuple[float, T]:
    """What others have written is synced first, so that it is not on this clock."""
    os.sync()
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


_fastest: dict[Input, tuple[float, str]] = {}


def fastest_converter(bench: Bench, file: Input) -> tuple[float, str]:
    """Its seconds from this local file to synced Parquet, and its name. Ways share the answer."""

    def once(peer: str) -> tuple[float, str]:
        with bench.scratch() as folder:
            return bench.time_peer(peer, file, folder / "out"), peer

    if file not in _fastest:
        able = [peer for peer in peers.converters(peers.PEERS) if peers.can_read(peer, file)]
        first = min(map(once, [peer for peer in able if peer in bench.peer_names] or able))
        _fastest[file] = min([first, *(once(first[1]) for _ in range(bench.repeats - 1))])
    return _fastest[file]
