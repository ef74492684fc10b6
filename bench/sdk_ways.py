"""The Python package: files, dicts and data frames in, and Arrow out.

Both sides run in a process of their own, which has imported its libraries and read its data before
the clock starts.
"""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import peers
from harness import Bench, expect, new_process
from inputs import Input
from producer_ways import Site, fits_drop_folder, on_site
from ways import FIFTIETH, Measure, Timing, Way, is_plain_file, timed

sys.path.append(str(Path(__file__).resolve().parent.parent / "sdk/python"))
from headgate import Client


def upload(site: Site, file: Input) -> Timing:
    table, _ = site.new_table(file)
    ours, _ = timed(lambda: Client(site.server.url, site.server.token).upload(table, file.path))
    site.check(table, file)
    return site.beside_upload(ours, file, [file.path])


@lru_cache(1)
def typed_rows(file: Input) -> Any:
    """As an Arrow table, in which objects and arrays are nested values."""
    import duckdb

    with duckdb.connect() as db:
        db.execute(f"SET TimeZone = 'UTC'; CREATE TABLE t AS FROM {peers.duckdb_scan(file)}")
        columns = []
        for name, kind in peers.duckdb_types(file).items():
            value = f'"{name}"::TIMESTAMPTZ' if kind == "TIMESTAMP" else f'"{name}"'
            if kind == "JSON":
                shape = db.execute(f"SELECT json_group_structure({value}) FROM t").fetchall()[0][0]
                value = f"from_json({value}, $${shape}$$)"
            columns.append(f'{value} AS "{name}"')
        return db.sql(f"SELECT {', '.join(columns)} FROM t").to_arrow_table()


def send_both(
    url: str, token: str, table: str, file: Input, out: Path, as_frame: bool
) -> tuple[float, float]:
    """Seconds for `send`, and for pyarrow to write the same data as Parquet, given its schema."""
    import pandas
    import pyarrow
    from pyarrow import parquet

    typed = typed_rows(file)
    data = typed.to_pandas(types_mapper=pandas.ArrowDtype) if as_frame else typed.to_pylist()
    convert = pyarrow.Table.from_pandas if as_frame else pyarrow.Table.from_pylist
    ours, _ = timed(lambda: Client(url, token).send(table, data))
    theirs, _ = timed(lambda: parquet.write_table(convert(data, schema=typed.schema), out))
    expect("rows that pyarrow wrote", parquet.read_metadata(out).num_rows, file.rows)
    return ours, theirs


def send(process: ProcessPoolExecutor, site: Site, file: Input, as_frame: bool) -> Timing:
    table, _ = site.new_table(file)
    with site.bench.scratch() as folder:
        job = (site.server.url, site.server.token, table, file, folder / "out", as_frame)
        ours, theirs = process.submit(send_both, *job).result()
        theirs += site.plain_upload([folder / "out"])
    site.check(table, file)
    return Timing(ours, "pyarrow, upload", theirs)


def query_both(url: str, token: str, table: str, file: Input, out: Path) -> tuple[float, float]:
    """Seconds for `query`, and for DuckDB to give the same rows from Parquet, in process."""
    import duckdb
    from pyarrow import parquet

    ours, rows = timed(lambda: Client(url, token).query(f"FROM {table}"))
    expect("rows that the query gave", rows.num_rows, file.loaded_rows)
    parquet.write_table(rows, out)
    with duckdb.connect() as db:
        theirs, rows = timed(
            lambda: db.sql(f"FROM read_parquet({peers.quoted(out)})").to_arrow_table()
        )
    expect("rows that DuckDB gave", rows.num_rows, file.loaded_rows)
    return ours, theirs


def query(process: ProcessPoolExecutor, site: Site, file: Input) -> Timing:
    table, _ = site.new_table(file)
    site.server.request("PUT", f"/v1/tables/{table}/files/{file.path.name}?wait=true", file.path)
    site.check(table, file)
    with site.bench.scratch() as folder:
        job = (site.server.url, site.server.token, table, file, folder / "out")
        ours, theirs = process.submit(query_both, *job).result()
        theirs += site.plain_upload([folder / "out"])
    return Timing(ours, "upload of Parquet, duckdb", theirs)


@contextmanager
def in_process(measure: Callable[..., Timing], bench: Bench) -> Iterator[Measure]:
    with new_process() as process, on_site(partial(measure, process), bench) as on_input:
        yield on_input


def has_typed_rows(file: Input) -> bool:
    """A bad value has no place in a typed column."""
    return is_plain_file(file) and not file.bad_rows


WAYS = [
    Way("sdk-file", partial(on_site, upload), carries=fits_drop_folder),
    Way("sdk-dicts", partial(in_process, partial(send, as_frame=False)), FIFTIETH, has_typed_rows),
    Way("sdk-frame", partial(in_process, partial(send, as_frame=True)), FIFTIETH, has_typed_rows),
    Way("sdk-query", partial(in_process, query), carries=has_typed_rows),
]
