"""What is done to a table beyond a plain load, beside DuckDB doing the like where it can."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import peers
from harness import TABLE, Bench, expect, new_process
from inputs import BAD_VALUE, Input
from peers import duckdb_scan, quoted
from scaling import pieces_of
from shapes import SHAPES

# Takes SQL and the database to run it in, and gives the seconds until its output is synced.
DuckDb = Callable[[str, Path | str], float]


def time_statements(sql: str, database: Path | str) -> float:
    os.sync()
    start = time.perf_counter()
    peers.duckdb_execute(database, sql)
    os.sync()
    return time.perf_counter() - start


@contextmanager
def duckdb_process() -> Iterator[DuckDb]:
    with new_process() as process:
        process.submit(time_statements, "SELECT 1", ":memory:").result()
        yield lambda sql, database: process.submit(time_statements, sql, database).result()


def write_contract(path: Path, file: Input, columns: dict[str, Any], **root: object) -> Path:
    """The file's own contract, with further keywords for some columns and for the table."""
    contract = json.loads(file.contract.read_text()) | root
    for name, keywords in columns.items():
        contract["properties"][name] = contract["properties"].get(name, {}) | keywords
    path.write_text(json.dumps(contract))
    return path


def scan_of(file: Input, path: Path) -> str:
    return duckdb_scan(file).replace(quoted(file.path), quoted(path))


def arrangements(bench: Bench) -> None:
    """The same rows in many files, or from a redirected one, and under other contracts."""
    file = bench.ready(replace(SHAPES["standard input"].large(bench), variant_name="plain"))
    with bench.scratch() as inputs, duckdb_process() as duckdb:

        def race(
            case: str, given: Path | str, query: str, options: str = "", **root: object
        ) -> None:
            contract = write_contract(inputs / "contract.json", file, {}, **root)
            ours, theirs = [], []
            for _ in range(bench.repeats):
                with bench.scratch() as folder, file.path.open("rb") as redirected:
                    copy = f"COPY ({query}) TO {quoted(folder / 'out')} (FORMAT parquet{options})"
                    theirs.append(duckdb(copy, ":memory:"))
                    arguments = ("--contract", contract, "--home", folder / "home", "--json")
                    run = bench.run("load", TABLE, given, *arguments, stdin=redirected)
                    expect(f"{case}: rows", sum(load["read"] for load in run.lines), file.rows)
                    bench.expect_rows(folder / "home", 2 if "primaryKey" in root else file.rows)
                    ours.append(run.seconds)
            bench.score.faster(case, min(ours), "duckdb", min(theirs), at_least=2)

        for count in (20, 2000):
            pieces = inputs / str(count)
            pieces.mkdir()
            for number, piece in enumerate(pieces_of(file, max(file.rows // count, 100))):
                (pieces / f"{number}.csv").write_bytes(piece)
            case = f"{len(list(pieces.iterdir())):,} files in one command"
            race(case, pieces, f"FROM {scan_of(file, pieces / '*.csv')}")
        rows = f"FROM {duckdb_scan(file)}"
        race("redirected standard input", "-", rows)
        race("orderBy", file.path, rows, orderBy="created_at")
        race("two keys in all", file.path, rows, primaryKey=["is_active"])
        for column, unit in (("created_at", "day"), ("last_login", "month")):
            race(
                f"partitionBy the {unit} of {column}",
                file.path,
                f"SELECT *, date_trunc('{unit}', {column})::DATE AS part {rows}",
                ", PARTITION_BY part",
                partitionBy={"column": column, "transform": unit},
            )


class Repairs:
    """Takes a table with rejects through every repair, and DuckDB's through the like."""

    def __init__(self, bench: Bench, file: Input, folder: Path, duckdb: DuckDb) -> None:
        self.bench, self.file, self.folder, self.duckdb = bench, file, folder, duckdb
        self.home = folder / "home"
        self.load_seconds = bench.load(self.home, file).seconds
        # By step: our seconds, and those of DuckDB or else of our load.
        self.figures: dict[str, tuple[float, str, float]] = {}

    def step(
        self, name: str, *command: str | Path, like: str = "", status: int = 0, **wanted: object
    ) -> list[dict[str, Any]]:
        """`wanted` is what the command's first line must say."""
        os.sync()
        home = () if "--home" in command else ("--home", self.home)
        run = self.bench.run(*command, *home, "--json", status=status)
        expect(name, {field: run.lines[0][field] for field in wanted}, wanted)
        beside = ("its load", self.load_seconds)
        if like:
            beside = ("duckdb", self.duckdb(like, self.folder / "peer.db"))
        self.figures[name] = (run.seconds, *beside)
        return run.lines

    def alter(self, name: str, columns: dict[str, Any], like: str = "", **root: object) -> None:
        contract = write_contract(self.folder / "contract.json", self.file, columns, **root)
        self.step(name, "alter", TABLE, "--contract", contract, like=like)

    def in_parquet(self, name: str, rows: str) -> str:
        return f"COPY ({rows}) TO {quoted(self.folder / name)} (FORMAT parquet)"

    def run(self) -> None:
        file, folder, bad = self.file, self.folder, self.file.bad_rows
        columns = ", ".join(f"{name} {kind}" for name, kind in peers.duckdb_types(file).items())
        create = f"CREATE OR REPLACE TABLE t ({columns}, PRIMARY KEY (user_id))"
        self.duckdb(f"{create}; INSERT INTO t FROM {duckdb_scan(file)}", folder / "peer.db")

        expect("rejects", len(self.step("rejects", "rejects", TABLE)), bad)
        export = folder / "rejects.csv"
        self.step("rejects --export", "rejects", TABLE, "--export", export)
        self.step("replay, all still bad", "replay", TABLE, status=3, rejected=bad)
        export.write_text(export.read_text().replace(f",{BAD_VALUE},", ",2024-01-01T00:00:00Z,"))
        names = ", ".join(file.columns)
        insert = f"INSERT OR REPLACE INTO t SELECT {names} FROM read_csv({quoted(export)})"
        corrected = ("replay", TABLE, "--from", export)
        (replay,) = self.step("replay --from", *corrected, like=insert, loaded=bad)
        self.step("undo a replay", "undo", str(replay["load"]))
        self.bench.expect_rows(self.home, file.loaded_rows)

        rules: dict[str, Any] = {"created_at": {"nullValues": [BAD_VALUE]}}
        self.alter("alter, loosening", rules)
        self.step("replay", "replay", TABLE, loaded=bad)
        rules["email"] = {"maxLength": 200}
        self.alter("alter, tightening", rules, "SELECT count(*) FROM t WHERE length(email) > 200")
        rules["gone"] = {"type": "boolean"}
        self.alter("alter, adding", rules, "ALTER TABLE t ADD gone BOOLEAN", deleteFlag="gone")
        self.change_rows(create)
        self.keep_up()

    def change_rows(self, create: str) -> None:
        file, rows = self.file, self.file.rows
        deletes = self.folder / "deletes_20250601T000000Z.csv"
        deletes.write_text("user_id,gone\n" + "".join(f"{k},true\n" for k in range(0, rows, 10)))
        delete = f"DELETE FROM t WHERE user_id IN (SELECT user_id FROM {quoted(deletes)})"
        self.step("delete a tenth", "load", TABLE, deletes, like=delete, loaded=rows // 10)
        self.bench.expect_rows(self.home, rows - rows // 10)

        plain = self.bench.ready(replace(file, variant_name="plain"))
        refill = f"{create}; INSERT INTO t FROM {duckdb_scan(plain)}"
        later = ("--replace", "--time", "20260101T000000Z")
        (load,) = self.step("--replace", "load", TABLE, plain.path, *later, like=refill)
        self.bench.expect_rows(self.home, rows)
        self.step("undo --replace", "undo", str(load["load"]))
        self.bench.expect_rows(self.home, rows - rows // 10)

    def keep_up(self) -> None:
        rows = self.file.rows - self.file.rows // 10
        unique = "SELECT count(DISTINCT user_id), bit_xor(hash(t)) FROM t"
        self.step("verify", "verify", like=unique, ok=True, rows=rows)
        backup, restored, exported = (self.folder / name for name in ("b", "r", "e"))
        export = f"EXPORT DATABASE {quoted(exported)} (FORMAT parquet)"
        self.step("backup", "backup", backup, like=export)
        restore = f"DROP TABLE t; IMPORT DATABASE {quoted(exported)}"
        self.step("restore", "restore", backup, "--home", restored, like=restore)
        self.bench.expect_rows(restored, rows)

        # A DELETE would leave the row's bytes in DuckDB's file, so the like is to rewrite Parquet.
        stored = f"FROM {quoted(exported / 't.parquet')}"
        erase = self.in_parquet("erased", f"{stored} WHERE user_id <> 1")
        self.step("erase", "erase", TABLE, "--key", "1", like=erase, rows=1)
        compact = self.in_parquet("compacted", f"{stored} WHERE user_id % 10 > 0")
        self.step("compact", "compact", like=compact)
        self.bench.expect_rows(self.home, rows - 1)


def repairs(bench: Bench) -> None:
    shape = SHAPES["10% rejects"]
    with duckdb_process() as duckdb:
        for file in map(bench.ready, (shape.large(bench), shape.small(bench))):
            with bench.scratch() as folder:
                story = Repairs(bench, file, folder, duckdb)
                story.run()
            for name, figures in story.figures.items():
                bench.score.faster(f"{name}, {file.rows:,} rows", *figures)


SUITES: dict[str, Callable[[Bench], None]] = {"arrangements": arrangements, "repairs": repairs}
