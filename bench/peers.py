"""The programs that Headgate is timed beside.

Every peer is given the column types and may reorder rows. None of them checks the contract, and
only duckdb-keyed keeps the key unique. Each is imported only in the process that runs it.
"""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from inputs import BAD_VALUE, Input

ENVIRONMENT = Path(__file__).resolve().parent.parent / "build/env"

#                 DuckDB       ClickHouse
TYPES = {
    "integer": ("BIGINT", "Int64"),
    "number": ("DOUBLE", "Float64"),
    "decimal": ("DECIMAL({precision}, {scale})", "Decimal({precision}, {scale})"),
    "boolean": ("BOOLEAN", "Bool"),
    "string": ("VARCHAR", "String"),
    "object": ("JSON", "String"),
    "array": ("JSON", "String"),
    "date": ("DATE", "Date32"),
    "date-time": ("TIMESTAMP", "DateTime64(6, 'UTC')"),
}


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def sql_types(file: Input, dialect: int) -> dict[str, str]:
    kinds, columns = file.workload.kinds(), file.workload.columns
    return {name: TYPES[kinds[name]][dialect].format_map(columns[name][0]) for name in file.columns}


def duckdb_types(file: Input) -> dict[str, str]:
    return sql_types(file, 0)


def duckdb_scan(file: Input) -> str:
    arguments = f"{quoted(file.path)}, columns={duckdb_types(file)}"
    if file.bad_rows:
        arguments += ", ignore_errors=true"
    if file.workload.file_format == "json":
        return f"read_json({arguments}, format='newline_delimited')"
    return f"""read_csv({arguments}, header=true, auto_detect=false, escape='"')"""


def duckdb_execute(database: Path | str, statements: str) -> None:
    import duckdb

    with duckdb.connect(database, config={"preserve_insertion_order": False}) as db:
        db.execute(f"SET enable_progress_bar = false; {statements}")


def run_duckdb(file: Input, out: Path) -> None:
    duckdb_execute(":memory:", f"COPY (FROM {duckdb_scan(file)}) TO {quoted(out)} (FORMAT parquet)")


def run_duckdb_keyed(file: Input, out: Path) -> None:
    columns = ", ".join(f'"{name}" {kind}' for name, kind in duckdb_types(file).items())
    duckdb_execute(
        out,
        f"CREATE TABLE IF NOT EXISTS t ({columns}, PRIMARY KEY ({', '.join(file.workload.key)}));"
        f" INSERT OR REPLACE INTO t FROM {duckdb_scan(file)}",
    )


def read_pyarrow(file: Input) -> Any:
    import pyarrow as pa
    from pyarrow import csv

    types = {
        "integer": pa.int64(),
        "number": pa.float64(),
        "boolean": pa.bool_(),
        "date": pa.date32(),
        "date-time": pa.timestamp("us", "UTC"),
    }
    columns = {name: types.get(kind, pa.string()) for name, kind in file.workload.kinds().items()}
    for name, (schema, _) in file.workload.columns.items():
        if "precision" in schema:
            columns[name] = pa.decimal128(schema["precision"], schema["scale"])
    convert = csv.ConvertOptions(column_types=columns)
    if file.bad_rows:
        # It cannot skip a row for its value, so it is told which value to take for null.
        convert.null_values = ["", BAD_VALUE]
    parse = csv.ParseOptions(newlines_in_values=file.workload.has_line_breaks)
    return csv.read_csv(file.path, parse_options=parse, convert_options=convert)


def run_pyarrow(file: Input, out: Path) -> None:
    from pyarrow import parquet

    parquet.write_table(read_pyarrow(file), out)


def clickhouse_select(file: Input) -> str:
    types = sql_types(file, 1)
    select = "*"
    if file.variant.quote_all:
        # It cannot parse a Bool in quotes.
        booleans = [name for name, kind in types.items() if kind == "Bool"]
        types |= dict.fromkeys(booleans, "String")
        select += " REPLACE (" + ", ".join(f"`{n}` = 'true' AS `{n}`" for n in booleans) + ")"
    columns = ", ".join(f"`{name}` Nullable({kind})" for name, kind in types.items())
    layout = "JSONEachRow" if file.workload.file_format == "json" else "CSVWithNames"
    settings = "date_time_input_format='best_effort'"
    settings += ", output_format_parquet_compression_method='snappy'"
    if file.variant.quote_all:
        settings += """, format_csv_null_representation='""'"""
    if file.bad_rows:
        settings += f", input_format_allow_errors_num={file.rows}"
    source = f"file({quoted(file.path)}, {layout}, $${columns}$$)"
    return f"SELECT {select} FROM {source} SETTINGS {settings}"


def run_clickhouse(file: Input, out: Path) -> None:
    import chdb

    chdb.query(f"INSERT INTO FUNCTION file({quoted(out)}, Parquet) {clickhouse_select(file)}")


KEYED = "duckdb-keyed"
PEERS: dict[str, Callable[[Input, Path], None]] = {
    "duckdb": run_duckdb,
    "pyarrow": run_pyarrow,
    "clickhouse": run_clickhouse,
    KEYED: run_duckdb_keyed,
}


def converters(names: Iterable[str]) -> list[str]:
    return [name for name in names if name != KEYED]


def can_read(peer: str, file: Input) -> bool:
    # pyarrow cannot keep a JSON object as text.
    return peer != "pyarrow" or file.workload.file_format == "csv"


def time_once(peer: str, file: Input, out: Path) -> float:
    """Seconds for the conversion and a sync of its output."""
    start = time.perf_counter()
    PEERS[peer](file, out)
    with out.open("rb") as written:
        os.fsync(written.fileno())
    return time.perf_counter() - start


def time_process(peer: str, file: Input, out: Path) -> float:
    """Seconds for the same in a new interpreter, which imports only that peer."""
    program = "import peers, pickle, sys; peers.time_once(*pickle.load(sys.stdin.buffer))"
    job = pickle.dumps((peer, file, out))
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", program], input=job, cwd=Path(__file__).parent, check=True
    )
    return time.perf_counter() - start


def count_rows(peer: str, out: Path) -> int:
    import duckdb

    with duckdb.connect(out if peer == KEYED else ":memory:") as db:
        table = "t" if peer == KEYED else f"read_parquet({quoted(out)})"
        return int(db.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0])
