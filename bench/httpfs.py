"""DuckDB's own program with its httpfs extension, as the peer for buckets and APIs."""

import subprocess
from functools import cache
from pathlib import Path

import peers
from harness import Bench, expect
from inputs import Input
from ways import timed

HTTPFS = Path(__file__).resolve().parent.parent / "build/bench/httpfs"


@cache
def extension() -> Path:
    return next(HTTPFS.rglob("httpfs.duckdb_extension"))


def duckdb(statements: str) -> str:
    """The last line that it prints."""
    script = f"""SET autoinstall_known_extensions = false; SET preserve_insertion_order = false;
        LOAD {peers.quoted(extension())}; {statements}"""
    command = [str(HTTPFS / "bin/duckdb"), "-unsigned", "-bail", "-csv", "-noheader"]
    return subprocess.check_output(command, input=script, text=True).strip().rpartition("\n")[2]


def copy_statement(scan: str, out: Path) -> str:
    return f"COPY (FROM {scan}) TO {peers.quoted(out)} (FORMAT parquet, RETURN_FILES);"


def expect_written(said: str, file: Input) -> None:
    """`said` is what copy_statement() printed. A row with a bad value may have been kept."""
    if (rows := int(said.partition(",")[0])) != file.rows:
        expect("rows that DuckDB wrote", rows, file.rows - file.bad_rows)


def convert(bench: Bench, file: Input, scan: str, set_up: str) -> float:
    """Seconds for the whole process, to Parquet that is not synced."""
    extension()
    with bench.scratch() as folder:
        seconds, said = timed(lambda: duckdb(set_up + copy_statement(scan, folder / "out")))
    expect_written(said, file)
    return seconds
