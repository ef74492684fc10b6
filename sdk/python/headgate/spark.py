"""Spread a backfill over Spark's executors, each of which runs `headgate load`."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from .results import HeadgateError, Load, from_json

_STAMPED = re.compile(r"_\d{8}T\d{6}Z[^/]*$")


@dataclass(frozen=True)
class _Loader:
    table: str
    program: str
    env: dict[str, str]
    threads: int | None

    def __call__(self, task: tuple[str, str]) -> list[Load]:
        file, time = task
        command = [self.program, "load", "--json"]
        if not _STAMPED.search(file):
            command += ["--time", time]
        if self.threads:
            command += ["--threads", str(self.threads)]
        done = subprocess.run(
            [*command, "--", self.table, file],
            env={**os.environ, **self.env},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        loads = [from_json(Load, line) for line in done.stdout.splitlines()]
        is_explained = any(load.status in ("failed", "held", "ignored") for load in loads)
        # What is wrong with a file is in its entry. Anything else is for Spark to try again.
        if done.returncode not in (0, 3) and not (done.returncode == 1 and is_explained):
            said = done.stderr.decode(errors="replace").strip()
            raise HeadgateError(f"{file}: exit status {done.returncode}. {said}")
        return loads


def backfill(
    spark: Any,
    table: str,
    files: Iterable[str | os.PathLike[str]],
    *,
    home: str | os.PathLike[str],
    program: str | os.PathLike[str] = "headgate",
    env: Mapping[str, str] | None = None,
    threads: int | None = 1,
    tasks: int | None = None,
) -> list[Load]:
    """Loads `files` into an existing table, and returns their ledger entries in that order.

    The table ends as one `load` of the same list would leave it. A file that has landed is a
    `duplicate`, so a task, or the whole call, may be repeated. Every executor needs this package,
    `program`, and access to `home` and the files; `env` adds to its environment.
    """
    if isinstance(files, str):
        raise TypeError("`files` is a list of files, not one name.")
    names = [os.fspath(file) for file in files]
    # One time for all that is in a folder would take the place of its files' own stamps.
    for name in names:
        if name.endswith("/") or "*" in name or Path(name).is_dir():
            raise ValueError(f"{name} is a folder or a pattern. List its files.")
    # Of two rows with one key, the later file's must win, whichever executor is faster.
    start = datetime.now(timezone.utc)
    work = [
        (name, (start + timedelta(microseconds=place)).isoformat())
        for place, name in enumerate(names)
    ]
    if not work:
        return []
    # Arguments show in the list of processes, and the home's URL may hold a password.
    variables = {**(env or {}), "HEADGATE_HOME": os.fspath(home)}
    loader = _Loader(table, os.fspath(program), variables, threads)
    context = spark.sparkContext
    slices = tasks or min(len(work), 4 * context.defaultParallelism)
    loads: list[Load] = context.parallelize(work, slices).flatMap(loader).collect()
    return loads
