"""The ways from a file to a warehouse and to Iceberg, and seeding."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

import iceberg
import warehouses
from harness import TABLE, Bench, expect, new_process
from inputs import Input
from warehouses import Warehouse
from ways import Measure, Timing, Way, fastest_converter, is_file


@contextmanager
def to_warehouse(
    start: Callable[[Bench], AbstractContextManager[Warehouse]], bench: Bench
) -> Iterator[Measure]:
    """`load` and then `run`, which also creates the table there."""

    def measure(file: Input) -> Timing:
        with bench.scratch() as folder:
            home = warehouse.apply(folder, file.contract)
            ours = bench.load(home, file).seconds + warehouse.time_run(home)
        expect(f"rows delivered of {file.path}", warehouse.rows(), file.loaded_rows)
        return Timing(ours, warehouse.peer, warehouse.time_own_load(file))

    with start(bench) as warehouse:
        yield measure


@contextmanager
def to_iceberg(bench: Bench) -> Iterator[Measure]:
    def measure(file: Input) -> Timing:
        (ours,) = iceberg.time_headgate(bench, process, file)
        (theirs,) = iceberg.time_pyiceberg(bench, process, file)
        return Timing(ours, "pyiceberg", theirs)

    with new_process() as process:
        iceberg.warm_up(bench, process)
        yield measure


@contextmanager
def seeding(bench: Bench) -> Iterator[Measure]:
    def measure(file: Input) -> Timing:
        with bench.scratch() as folder:
            (folder / "seeds").mkdir()
            os.link(file.path, folder / f"seeds/public.{TABLE}{''.join(file.path.suffixes)}")
            project = {
                "environment": "bench",
                "tables": {TABLE: {"contract": str(file.contract)}},
                "datasets": {"local": {"seeding": {"s3Location": "seeds"}}},
            }
            (folder / "headgate.yaml").write_text(json.dumps(project))
            home = folder / "home"
            bench.run("apply", folder / "headgate.yaml", "--home", home)
            os.sync()
            run = bench.run("seed", "local", "--home", home, status=3 if file.bad_rows else 0)
            bench.expect_rows(home, file.loaded_rows)
        theirs, peer = fastest_converter(bench, file)
        return Timing(run.seconds, peer, theirs)

    yield measure


def is_any(_file: Input) -> bool:
    return True


WAYS = [
    Way("postgres", partial(to_warehouse, warehouses.postgres), carries=is_any, tries=1),
    Way("clickhouse", partial(to_warehouse, warehouses.clickhouse), carries=is_any, tries=1),
    Way("snowflake", partial(to_warehouse, warehouses.snowflake), carries=is_any, tries=1),
    Way("iceberg", to_iceberg, carries=is_any, tries=1),
    Way("seed", seeding, carries=is_file, tries=1),
]
