"""The ways in from one object in SeaweedFS, each beside DuckDB reading that object."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from buckets import new_bucket, scan_of, time_duckdb, time_load
from harness import TABLE, Bench
from inputs import Input
from pulls import time_run
from ways import Measure, Timing, Way, timed

# isort: split
# Importing `buckets` has put its folder on the path.
from s3_server import Bucket, start_seaweed

# Given the folder in the bucket that holds the file alone.
Ours = Callable[[Bench, Bucket, Input, str], float]

# The ways share these, as each server is set up alike.
_duckdb_seconds: dict[Input, float] = {}


@contextmanager
def from_bucket(ours: Ours, bench: Bench) -> Iterator[Measure]:
    def measure(file: Input) -> Timing:
        key = f"in/{file.path.name}"
        bucket.client.upload_file(str(file.path), bucket.name, key)
        if file not in _duckdb_seconds:
            scan = scan_of(bucket, file, key)
            _duckdb_seconds[file] = time_duckdb(bench, bucket, file, scan).seconds
        seconds = ours(bench, bucket, file, "in/")
        bucket.delete(key)
        return Timing(seconds, "duckdb", _duckdb_seconds[file])

    with new_bucket(start_seaweed) as bucket:
        yield measure


def load(bench: Bench, bucket: Bucket, file: Input, folder: str) -> float:
    return time_load(bench, bucket, file, folder + file.path.name).seconds


def source(bench: Bench, bucket: Bucket, file: Input, folder: str) -> float:
    return time_run(bench, file, {"url": f"{bucket.url}/{folder}"})


def copy(bench: Bench, bucket: Bucket, file: Input, folder: str) -> float:
    """Into the table of the file's contract, with all its checks."""
    file_format = "TYPE = JSON"
    if file.workload.file_format == "csv":
        file_format = "TYPE = CSV PARSE_HEADER = TRUE FIELD_OPTIONALLY_ENCLOSED_BY = '\"'"
    statement = f"""COPY INTO {TABLE} FROM '{bucket.url}/{folder}' FILE_FORMAT = ({file_format})
        MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE ON_ERROR = CONTINUE"""
    with bench.scratch() as scratch:
        project, home = scratch / "headgate.yaml", scratch / "home"
        project.write_text(json.dumps({"tables": {TABLE: {"contract": str(file.contract)}}}))
        bench.run("apply", project, "--home", home)
        status = 3 if file.bad_rows else 0
        seconds, _ = timed(lambda: bench.run("sql", statement, "--home", home, status=status))
        bench.expect_rows(home, file.loaded_rows)
    return seconds


WAYS = [
    Way(name, partial(from_bucket, ours), tries=1)
    for name, ours in {"load-s3": load, "s3": source, "copy": copy}.items()
]
