"""What the suites and ways of sources share."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from folders import apply_source
from harness import Bench
from inputs import ALL_WORKLOADS, Input
from shapes import SHAPES


def json_twin(file: Input) -> str:
    return file.workload_name.replace("_csv", "_json")


def has_records(file: Input) -> bool:
    """Messages and replies are JSON. A CSV shape goes as that, unless it is a shape in JSON too."""
    twin = json_twin(file)
    is_covered = twin != file.workload_name and any(s.workload == twin for s in SHAPES.values())
    return twin in ALL_WORKLOADS and not is_covered and not file.variant.piped


def as_records(bench: Bench, file: Input) -> Input:
    """The same rows as plain JSON Lines."""
    variant = "plain" if file.variant.compression else file.variant_name
    return bench.ready(replace(file, workload_name=json_twin(file), variant_name=variant))


def time_run(
    bench: Bench,
    file: Input,
    source: dict[str, Any],
    just_before: Callable[[], None] = lambda: None,
) -> float:
    """The whole `run` process, on a new home whose one source has the file's rows."""
    with bench.scratch() as folder:
        home = apply_source(bench, folder, file.contract, source)
        os.sync()
        just_before()
        seconds = bench.run("run", "--home", home, status=3 if file.bad_rows else 0).seconds
        bench.expect_rows(home, file.loaded_rows)
    return seconds
