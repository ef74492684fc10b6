"""Snowflake's SQL on gzip objects in SeaweedFS: COPY and an external table, beside DuckDB."""

from pathlib import Path

from buckets import (
    SMALL_OBJECTS,
    SMALL_OBJECTS_ROWS,
    TRIES,
    Cost,
    cost_of,
    new_bucket,
    put_in_parts,
    score,
    secret_for,
    time_duckdb,
)
from harness import TABLE, Bench, expect
from httpfs import duckdb
from inputs import Input

# isort: split
# Importing `buckets` has put its folder on the path.
from s3_server import Bucket, start_seaweed

SET_UP = """
    CREATE FILE FORMAT gz TYPE = JSON COMPRESSION = GZIP;
    CREATE STAGE landing URL = '{url}' FILE_FORMAT = gz;
    CREATE EXTERNAL TABLE raw (part INT AS substr(METADATA$FILENAME, 4, 5))
        PARTITION BY (part) LOCATION = @landing/in/ FILE_FORMAT = gz;
    CREATE TABLE {table} (event VARIANT, part INT)"""
COPY = f"COPY INTO {TABLE} FROM (SELECT $1, substr(METADATA$FILENAME, 4, 5)::INT FROM @landing/in/)"
TOTAL = "SELECT sum(round(100 * amount) * length(outcome))::BIGINT AS total FROM ({} GROUP BY 1)"
OUR_QUERY = TOTAL.format(
    "SELECT VALUE:payload.result::VARCHAR AS outcome, sum(VALUE:payload.total) AS amount FROM raw"
)


def report(bench: Bench) -> None:
    file = bench.ready(bench.input("events_json", SMALL_OBJECTS_ROWS))
    objects = max(1, round(SMALL_OBJECTS * bench.scale))
    with new_bucket(start_seaweed) as bucket:
        put_in_parts(bucket, file, objects, compresses=True)
        copies, queries = [], []
        for _ in range(min(bench.repeats, TRIES)):
            with bench.scratch() as home:
                bench.query(home, SET_UP.format(url=bucket.url, table=TABLE))
                copies.append(copy(bench, bucket, home, file))
                queries.append(query(bench, bucket, home))
    score(bench, f"COPY of {objects:,} gzip objects", copies, 2)
    score(bench, "a query on them as an external table", queries, 1)


def copy(bench: Bench, bucket: Bucket, home: Path, file: Input) -> tuple[Cost, Cost]:
    """DuckDB writes the same two columns to Parquet."""
    ours = cost_of(lambda: bench.query(home, COPY))
    bench.expect_rows(home, file.rows)
    scan = f"""(SELECT json AS event, substr(parse_filename(filename), 1, 5)::BIGINT AS part
        FROM read_ndjson_objects('{bucket.url}/in/*.gz'))"""
    return ours, time_duckdb(bench, bucket, file, scan)


def query(bench: Bench, bucket: Bucket, home: Path) -> tuple[Cost, Cost]:
    """DuckDB is told the two fields that it needs, so it infers nothing."""
    scan = f"""read_json('{bucket.url}/in/*.gz', format = 'newline_delimited',
        columns = {{payload: 'STRUCT(result VARCHAR, total DOUBLE)'}})"""
    statement = TOTAL.format(
        f"SELECT payload.result AS outcome, sum(payload.total) AS amount FROM {scan}"
    )
    totals: list[str] = []

    def ask_headgate() -> None:
        totals.append(str(bench.query(home, OUR_QUERY).lines[0]["total"]))

    ours = cost_of(ask_headgate)
    theirs = cost_of(lambda: totals.append(duckdb(secret_for(bucket) + statement)))
    expect("the total", int(totals[0]), int(totals[1]))
    return ours, theirs
