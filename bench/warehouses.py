"""The three warehouses on loopback. Each takes rows from Headgate, and by its own best means."""

import json
import os
import subprocess
import sys
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import peers
from buckets import new_bucket
from harness import TABLE, Bench, expect
from inputs import Input
from ways import fastest_converter, timed

# isort: split
# Importing `buckets` has put their folder on the path.
import clickhouse_front
from postgres_server import PostgresServer
from s3_server import Bucket, start_seaweed

DESTINATION = "out"


class Warehouse(ABC):
    """It has one table at a time, which either side may fill."""

    peer: str

    def __init__(self, bench: Bench) -> None:
        self.bench = bench

    @abstractmethod
    def clear(self) -> dict[str, Any]:
        """Removes the table, and gives a destination's settings."""

    @abstractmethod
    def rows(self) -> int: ...

    @abstractmethod
    def time_own_load(self, file: Input) -> float:
        """Into a new, empty table with the file's key."""

    def apply(self, folder: Path, contract: Path) -> Path:
        """Gives a new home that delivers its table here."""
        project = {
            "tables": {TABLE: {"contract": str(contract)}},
            "destinations": {DESTINATION: {**self.clear(), "tables": [TABLE]}},
        }
        (folder / "headgate.yaml").write_text(json.dumps(project))
        self.bench.run("apply", folder / "headgate.yaml", "--home", folder / "home")
        return folder / "home"

    def time_run(self, home: Path) -> float:
        return self.bench.run("run", "--home", home).seconds

    def ddl(self, file: Input, dialect: str) -> str:
        arguments = ("--contract", file.contract, "--dialect", dialect, "--table", TABLE)
        return subprocess.check_output([self.bench.binary, "ddl", *arguments], text=True)


class Postgres(Warehouse):
    peer = "psql \\copy"

    def __init__(self, bench: Bench, server: PostgresServer) -> None:
        super().__init__(bench)
        self.server = server
        self.url = server.new_database()

    def sql(self, statement: str) -> str:
        return self.server.psql(self.url, statement)

    def clear(self) -> dict[str, Any]:
        quiet = "SET client_min_messages = warning"
        self.sql(f"{quiet}; DROP SCHEMA public CASCADE; CREATE SCHEMA public; CHECKPOINT")
        return {"url": self.url, "schema": "public"}

    def rows(self) -> int:
        return int(self.sql(f"SELECT count(*) FROM {TABLE}"))

    def time_script(self, *commands: str) -> float:
        return timed(lambda: self.server.psql(self.url, *commands))[0]

    def time_own_load(self, file: Input) -> float:
        self.clear()
        self.sql(self.ddl(file, "postgres"))
        seconds = self.time_script(*self.copy_commands(file))
        expect(f"rows that psql copied of {file.path}", self.rows(), file.loaded_rows)
        return seconds

    def time_own_upsert(self, file: Input) -> float:
        updates = ", ".join(f"{name} = excluded.{name}" for name in file.columns)
        return self.time_script(
            f"CREATE TEMP TABLE staged (LIKE {TABLE})",
            f"\\copy staged FROM {peers.quoted(file.path)} (FORMAT csv, HEADER)",
            f"INSERT INTO {TABLE} TABLE staged "
            f"ON CONFLICT ({', '.join(file.workload.key)}) DO UPDATE SET {updates}",
        )

    def time_own_delete(self, condition: str) -> float:
        return self.time_script(f"DELETE FROM {TABLE} WHERE {condition}")

    @staticmethod
    def copy_commands(file: Input) -> list[str]:
        """Straight into the table, unless one bad row or repeated key would fail that."""
        inflate = {"gzip": "igzip", "zstd": "zstd"}.get(file.variant.compression or "")
        source = peers.quoted(file.path)
        if inflate:
            source = f"PROGRAM '{peers.ENVIRONMENT}/bin/{inflate} -dc {file.path}'"
        if file.workload.file_format == "json":
            return [
                "CREATE TEMP TABLE staged (line jsonb)",
                f"\\copy staged FROM {source} (FORMAT csv, QUOTE e'\\x01', DELIMITER e'\\x02')",
                f"INSERT INTO {TABLE} SELECT r.* "
                f"FROM staged, jsonb_populate_record(NULL::{TABLE}, line) r",
            ]
        if file.loaded_rows == file.rows:
            return [f"\\copy {TABLE} FROM {source} (FORMAT csv, HEADER)"]
        times = [name for name, kind in file.workload.kinds().items() if kind == "date-time"]
        doubtful = times[:1] if file.bad_rows else []
        values = (f"{name}::timestamptz" if name in doubtful else name for name in file.columns)
        checks = [f"pg_input_is_valid({name}, 'timestamptz')" for name in doubtful]
        return [
            f"CREATE TEMP TABLE staged (LIKE {TABLE})",
            *(f"ALTER TABLE staged ALTER {name} TYPE text" for name in doubtful),
            f"\\copy staged FROM {source} (FORMAT csv, HEADER)",
            f"INSERT INTO {TABLE} SELECT {', '.join(values)} FROM staged "
            f"WHERE {' AND '.join(checks) or 'true'} ON CONFLICT DO NOTHING",
        ]


class ClickHouse(Warehouse):
    peer = "its own INSERT"

    def __init__(self, bench: Bench, port: int) -> None:
        super().__init__(bench)
        self.port = port

    def sql(self, statement: str) -> str:
        login = {
            "X-ClickHouse-User": clickhouse_front.USER,
            "X-ClickHouse-Key": clickhouse_front.PASSWORD,
        }
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST", "/", statement.encode(), login)
            reply = connection.getresponse()
            text = reply.read().decode()
        expect(f"ClickHouse's status with {text[:300]}", reply.status, 200)
        return text

    def clear(self) -> dict[str, Any]:
        self.sql("DROP DATABASE IF EXISTS bench SYNC")
        self.sql("CREATE DATABASE bench")
        login = f"{clickhouse_front.USER}:{clickhouse_front.PASSWORD}"
        return {"url": f"clickhouse://{login}@127.0.0.1:{self.port}/bench"}

    def rows(self) -> int:
        return int(self.sql(f"SELECT count() FROM bench.{TABLE} SETTINGS final = 1"))

    def time_own_upsert(self, file: Input) -> float:
        """The engine reads the file itself, so no byte of it passes through HTTP."""
        statement = f"INSERT INTO bench.{TABLE} {peers.clickhouse_select(file)}"
        return timed(lambda: self.sql(statement))[0]

    def time_own_delete(self, condition: str) -> float:
        return timed(lambda: self.sql(f"DELETE FROM bench.{TABLE} WHERE {condition}"))[0]

    def time_own_load(self, file: Input) -> float:
        self.clear()
        self.sql(self.ddl(file, "clickhouse").replace("CREATE TABLE ", "CREATE TABLE bench."))
        seconds = self.time_own_upsert(file)
        # It may keep a bad row, with a null for its bad value.
        if (rows := self.rows()) != file.loaded_rows + file.bad_rows:
            expect(f"rows that ClickHouse read of {file.path}", rows, file.loaded_rows)
        return seconds


class Snowflake(Warehouse):
    """A stand-in, so only the client's side is timed: up to the files' being in the stage."""

    peer = "Parquet and an upload (no real Snowflake)"

    def __init__(self, bench: Bench, bucket: Bucket) -> None:
        import snowflake_api

        warnings.filterwarnings("ignore", "Arrow output", module="snowflake_engine")
        super().__init__(bench)
        self.bucket = bucket
        self.api = snowflake_api.SnowflakeApi(
            lambda url: bucket.get(url.removeprefix(f"{bucket.url}/"))
        )
        self.key = snowflake_api.to_pem(snowflake_api.private_key())
        self.url = f"snowflake://loader@{snowflake_api.ACCOUNT.lower()}/bench"

    def clear(self) -> dict[str, Any]:
        for name in list(self.api.account.comments):
            self.api.account.run("DROP TABLE " + ".".join(f'"{part}"' for part in name))
        return {
            "url": self.url,
            "endpoint": f"http://127.0.0.1:{self.api.port}",
            "stage": f"{self.bucket.url}/stage",
            "private_key": self.key,
        }

    def apply(self, folder: Path, contract: Path) -> Path:
        home = super().apply(folder, contract)
        setup = self.bench.run("destination", "setup", DESTINATION, "--home", home, "--json")
        self.api.account.run(";".join(line["sql"] for line in setup.lines))
        return home

    def time_run(self, home: Path) -> float:
        before = self.api.seconds_spent
        return super().time_run(home) - float(self.api.seconds_spent - before)

    def rows(self) -> int:
        query = f'SELECT count(*) FROM "BENCH"."PUBLIC"."{TABLE.upper()}"'
        return int(self.api.account.run(query)[1][0][0].as_py())

    def time_own_load(self, file: Input) -> float:
        seconds, converter = fastest_converter(self.bench, file)
        with self.bench.scratch() as folder:
            self.bench.time_peer(converter, file, folder / "out")
            start = time.perf_counter()
            self.bucket.put("converted.parquet", (folder / "out").read_bytes())
            return seconds + time.perf_counter() - start


@contextmanager
def postgres(bench: Bench) -> Iterator[Postgres]:
    with closing(PostgresServer({})) as server:
        yield Postgres(bench, server)


@contextmanager
def clickhouse(bench: Bench) -> Iterator[ClickHouse]:
    """Its engine behind the tests' HTTP front, which ends with its standard input."""
    with bench.scratch() as folder:
        command = [sys.executable, "-P", clickhouse_front.__file__, os.fspath(folder)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as front:
            assert front.stdout
            yield ClickHouse(bench, int(front.stdout.readline()))


@contextmanager
def snowflake(bench: Bench) -> Iterator[Snowflake]:
    with new_bucket(start_seaweed) as bucket:
        warehouse = Snowflake(bench, bucket)
        with closing(warehouse.api):
            yield warehouse
