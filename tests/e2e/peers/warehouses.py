"""The three warehouses behind one face, each with a fresh schema, for tests of destinations.

Snowflake is a stand-in, unless these name a real account: HEADGATE_TEST_SNOWFLAKE_URL (with a
database, warehouse and role), _KEY_FILE, _STAGE (its s3:// URL) and _READER (a role).
"""

import atexit
import functools
import gzip
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from base64 import b64encode
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from hashlib import sha256
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import jwt
import psycopg
from cryptography.hazmat.primitives import serialization
from peers import clickhouse_front, postgres, s3, snowflake_api
from peers.relay import Relay
from peers.snowflake_api import private_key, to_pem


def exact(text):
    return json.loads(text, parse_float=Decimal)


def quote(name):
    return '"' + name.replace('"', '""') + '"'


class Warehouse:
    """`settings` and `env` are the destination's. Headgate reaches it through `relay`."""

    #: Whether a JSON column's values come back as text.
    has_json_text = True

    def __init__(self, port):
        self.schema = f"test_{secrets.token_hex(4)}"
        self.relay = Relay(port) if port else None
        self.settings = {"url": "${WAREHOUSE_URL}", "schema": self.schema}

    def close(self):
        if self.relay:
            self.relay.close()

    def prepare(self, hg):
        """What an administrator does once the destination is defined."""

    def fold(self, name):
        return name

    def column(self, name):
        return quote(self.fold(name))

    def table(self, name, schema=None):
        return f"{self.column(schema or self.schema)}.{self.column(name)}"

    def create_table(self, name):
        """As somebody else would, with the row (7)."""
        self.run(f"CREATE SCHEMA IF NOT EXISTS {self.table(name).rpartition('.')[0]}")
        self.run(f"CREATE TABLE {self.table(name)} ({self.column('id')} BIGINT)")
        self.run(f"INSERT INTO {self.table(name)} VALUES (7)")

    def drop_table(self, name):
        self.run(f"DROP TABLE {self.table(name)}")

    def tamper(self, name, column):
        """Adds one to a column of integers."""
        self.run(f"UPDATE {self.table(name)} SET {self.column(column)} = {self.column(column)} + 1")


class Postgres(Warehouse):
    name = "postgres"
    has_json_text = False
    change_signs = rebuild_signs = (b"_headgate_progress VALUES", b"COMMIT")

    def __init__(self):
        self.server = postgres.shared_server()
        super().__init__(self.server.port)
        self.url = self.server.url()
        self.secret = urlsplit(self.url).password
        relayed = self.url.replace(f":{self.server.port}/", f":{self.relay.port}/")
        self.env = {"WAREHOUSE_URL": relayed + "?options=-cTimeZone%3DXYZ-5:30"}
        self.connection = psycopg.connect(self.url, autocommit=True)

    def close(self):
        self.connection.close()
        super().close()

    def run(self, sql):
        cursor = self.connection.execute(sql)
        return cursor.fetchall() if cursor.description else None

    def rows(self, name, schema=None):
        found = self.run(f"SELECT row_to_json(_row)::text FROM {self.table(name, schema)} _row")
        return [exact(text) for (text,) in found]

    def new_reader(self):
        self.run(f"CREATE ROLE {(role := f'reader_{secrets.token_hex(4)}')}")
        return role

    def may_read(self, role, name, schema=None):
        in_schema = f"has_schema_privilege('{role}', '{schema or self.schema}', 'USAGE')"
        in_table = f"has_table_privilege('{role}', '{self.table(name, schema)}', 'SELECT')"
        return self.run(f"SELECT {in_schema} AND {in_table}") == [(True,)]

    def stored_bytes(self):
        """The files of the schema's tables and indexes."""
        self.run("CHECKPOINT")
        paths = self.run(
            "SELECT pg_relation_filepath(oid) FROM pg_class "
            f"WHERE relnamespace = '{self.schema}'::regnamespace"
        )
        return b"".join((self.server.data / path).read_bytes() for (path,) in paths)


@functools.cache
def clickhouse_port():
    folder = tempfile.mkdtemp(prefix="headgate-clickhouse-")
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    command = [sys.executable, "-P", clickhouse_front.__file__, folder]
    front = subprocess.Popen(command, env={**os.environ, "TZ": "Asia/Kolkata"}, **pipes)
    atexit.register(lambda: (front.kill(), front.wait(), shutil.rmtree(folder)))
    return int(front.stdout.readline())


class ClickHouse(Warehouse):
    name = "clickhouse"
    secret = clickhouse_front.PASSWORD
    change_signs = (b"insert_deduplication_token",)
    rebuild_signs = (b"EXCHANGE TABLES",)

    def __init__(self):
        super().__init__(clickhouse_port())
        login = f"{clickhouse_front.USER}:{self.secret}"
        self.env = {"WAREHOUSE_URL": f"clickhouse://{login}@127.0.0.1:{self.relay.port}"}

    def run(self, sql):
        connection = HTTPConnection("127.0.0.1", clickhouse_port())
        login = {"X-ClickHouse-User": clickhouse_front.USER, "X-ClickHouse-Key": self.secret}
        connection.request("POST", "/?date_time_output_format=iso", sql.encode(), login)
        reply = connection.getresponse()
        text = reply.read().decode()
        connection.close()
        assert reply.status == 200, text
        return text

    def rows(self, name, schema=None):
        text = self.run(f"SELECT * FROM {self.table(name, schema)} FORMAT JSONEachRow")
        return [exact(line) for line in text.split("\n") if line]

    def tables(self, condition="1"):
        where = f"database = '{self.schema}' AND {condition}"
        return self.run(f"SELECT name FROM system.tables WHERE {where}").split()

    def create_table(self, name):
        self.run(f"CREATE DATABASE IF NOT EXISTS {self.schema}")
        self.run(f"CREATE TABLE {self.table(name)} ENGINE = Log AS SELECT toInt64(7) AS id")

    def tamper(self, name, column):
        (stored,) = self.tables(f"startsWith(name, '_headgate_{name}_')")
        update = f"UPDATE {column} = {column} + 1 WHERE 1 SETTINGS mutations_sync = 1"
        self.run(f"ALTER TABLE {self.table(stored)} {update}")

    new_reader = Postgres.new_reader

    def may_read(self, role, name, schema=None):
        where = f"role_name = '{role}' AND database = '{schema or self.schema}'"
        return name in self.run(f"SELECT table FROM system.grants WHERE {where}").split()

    def stored_bytes(self):
        """All rows of all tables, the beaten and the deleted too."""
        return str([self.rows(name) for name in self.tables()]).encode()


class Snowflake(Warehouse):
    name = "snowflake"
    change_signs = rebuild_signs = (b"COPY INTO",)

    def __init__(self):
        self.stand_in = None
        if url := os.environ.get("HEADGATE_TEST_SNOWFLAKE_URL"):
            super().__init__(None)
            pem = Path(os.environ["HEADGATE_TEST_SNOWFLAKE_KEY_FILE"]).read_bytes()
            self.key = serialization.load_pem_private_key(pem, None)
            self.settings["stage"] = os.environ["HEADGATE_TEST_SNOWFLAKE_STAGE"]
            self.env = {}
        else:
            self.bucket = s3.shared_server(s3.start_moto).new_bucket()
            self.stand_in = snowflake_api.SnowflakeApi(self.read_object)
            super().__init__(self.stand_in.port)
            url = f"snowflake://loader@{snowflake_api.ACCOUNT.lower()}/analytics?role=loader"
            self.key = private_key()
            self.settings["stage"] = f"{self.bucket.url}/stage"
            self.settings["endpoint"] = f"http://127.0.0.1:{self.relay.port}"
            self.env = dict(self.bucket.env)
        self.url = urlsplit(url)
        self.secret = to_pem(self.key).split("\n")[5]
        self.settings["private_key"] = "${WAREHOUSE_KEY}"
        self.env |= {"WAREHOUSE_URL": url, "WAREHOUSE_KEY": to_pem(self.key)}

    def close(self):
        if self.stand_in:
            self.stand_in.close()
        else:
            self.run(f"DROP SCHEMA IF EXISTS {self.table('t').rpartition('.')[0]}")
        super().close()

    def read_object(self, url):
        try:
            return self.bucket.get(url.removeprefix(f"{self.bucket.url}/"))
        except self.bucket.client.exceptions.NoSuchKey:
            return None

    def prepare(self, hg):
        if self.stand_in:
            self.stand_in.account.run(hg.run("destination", "setup", "out", env=self.env).stdout)

    def fold(self, name):
        return name.upper() if name.isascii() and name.isidentifier() else name

    def table(self, name, schema=None):
        return f"{self.column(self.url.path.strip('/'))}.{super().table(name, schema)}"

    def token(self):
        subject = f"{self.url.hostname.partition('.')[0]}.{self.url.username}".upper()
        form = (serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
        fingerprint = b64encode(sha256(self.key.public_key().public_bytes(*form)).digest()).decode()
        now = int(time.time())
        claims = {"iss": f"{subject}.SHA256:{fingerprint}", "sub": subject}
        return jwt.encode({**claims, "iat": now, "exp": now + 600}, self.key, "RS256")

    def call(self, path, body=None):
        if self.stand_in:
            connection = HTTPConnection("127.0.0.1", self.stand_in.port)
        else:
            connection = HTTPSConnection(f"{self.url.hostname}.snowflakecomputing.com")
        headers = {"Authorization": f"Bearer {self.token()}", "User-Agent": "headgate-tests/1"}
        headers |= dict.fromkeys(("Content-Type", "Accept"), "application/json")
        connection.request("POST" if body else "GET", f"/api/v2/statements{path}", body, headers)
        reply = connection.getresponse()
        content = reply.read()
        connection.close()
        assert reply.status == 200, content
        return json.loads(
            gzip.decompress(content) if reply.headers["Content-Encoding"] else content
        )

    def run(self, sql):
        context = {name: value.upper() for name, value in parse_qsl(self.url.query)}
        reply = self.call(f"?requestId={uuid.uuid4()}", json.dumps({"statement": sql, **context}))
        metadata, rows = reply["resultSetMetaData"], reply["data"]
        for partition in range(1, len(metadata["partitionInfo"])):
            rows += self.call(f"/{reply['statementHandle']}?partition={partition}")["data"]
        columns = metadata["rowType"]
        return [
            {c["name"]: self.decode(c["type"], cell) for c, cell in zip(columns, row, strict=True)}
            for row in rows
        ]

    @staticmethod
    def decode(kind, cell):
        if cell is None or kind in ("text", "variant"):
            return cell
        if kind == "date":
            return str(date(1970, 1, 1) + timedelta(int(cell)))
        if kind == "timestamp_tz":
            micros = int(Decimal(cell.split()[0]) * 10**6)
            return str(datetime.fromtimestamp(0, UTC) + timedelta(microseconds=micros))
        return cell == "true" if kind == "boolean" else Decimal(cell)

    def rows(self, name, schema=None):
        return self.run(f"SELECT * FROM {self.table(name, schema)}")

    def new_reader(self):
        if not self.stand_in:
            return os.environ["HEADGATE_TEST_SNOWFLAKE_READER"]
        return f"reader_{secrets.token_hex(4)}"

    def may_read(self, role, name, schema=None):
        if not self.stand_in:
            grants = self.run(f"SHOW GRANTS ON TABLE {self.table(name, schema)}")
            return any(grant["grantee_name"] == role.upper() for grant in grants)
        parts = tuple(part.strip('"') for part in self.table(name, schema).split("."))
        needed = {("USAGE", parts[:1]), ("USAGE", parts[:2]), ("SELECT", parts)}
        return {(*grant, role.upper()) for grant in needed} <= self.stand_in.account.grants

    def stored_bytes(self):
        """The stand-in's tables; and nothing may be left in the stage."""
        if not self.stand_in:
            return str(self.rows("t")).encode()
        assert self.bucket.keys() == []
        names = [name[-1] for name in self.stand_in.account.comments]
        return str([self.rows(name) for name in names]).encode()
