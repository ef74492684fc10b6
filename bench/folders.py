"""Folders as sources: how fast `run` drains a backlog of small files."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from harness import TABLE, Bench, expect
from server import SMALL_ROWS, contract, small_file, small_name

BACKLOG_FILES = 100_000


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
    """Once each, since so many files make a steady figure."""
    with bench.scratch() as store:
        originals = [store / small_name(n) for n in range(round(BACKLOG_FILES * bench.scale))]
        for number, original in enumerate(originals):
            original.write_bytes(small_file(number))
        for case, key, is_onboarded in [
            ("a drop folder, keyed", ["id"], True),
            ("a drop folder, no key", [], True),
            ("a plain folder, keyed", ["id"], False),
        ]:
            rate = len(originals) / drain(bench, originals, key, is_onboarded)
            bench.score.at_least(
                f"{len(originals):,} files in {case}", rate, 2000, "files a second"
            )


SUITES: dict[str, Callable[[Bench], None]] = {"backlog": backlog}
