"""A stand-in for Snowflake's SQL API on loopback. It checks the token and executes the SQL."""

import base64
import functools
import gzip
import hashlib
import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
import pyarrow
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from snowflake_engine import Account, SqlError

ACCOUNT = "TESTORG-TESTACCOUNT"
PARTITION_ROWS = 1000
TYPES = {
    "DOUBLE": "real",
    "BOOLEAN": "boolean",
    "VARCHAR": "text",
    "DATE": "date",
    "TIMESTAMP WITH TIME ZONE": "timestamp_tz",
    "JSON": "variant",
}


@functools.cache
def private_key():
    return rsa.generate_private_key(65537, 2048)


def to_pem(key, passphrase=None):
    protection = serialization.NoEncryption()
    if passphrase:
        protection = serialization.BestAvailableEncryption(passphrase.encode())
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8)
    return key.private_bytes(*form, protection).decode()


def cells_of(kind, values):
    """As the API writes them: all are strings, with days and seconds since 1970 for times."""
    if kind == "date":
        values = values.cast(pyarrow.int32())
    if kind == "timestamp_tz":
        values = values.cast(pyarrow.int64())

    def write(value):
        if kind == "timestamp_tz":
            seconds, micros = divmod(abs(value), 10**6)
            return f"{'-' * (value < 0)}{seconds}.{micros:06}000 1440"
        return str(value).lower() if kind == "boolean" else str(value)

    return [None if value is None else write(value) for value in values.to_pylist()]


class Statement:
    """Runs when it is made."""

    def __init__(self, account, request):
        self.handle = str(uuid.uuid4())
        self.error = None
        count = int(request.get("parameters", {}).get("MULTI_STATEMENT_COUNT", "1"))
        try:
            description, table = account.run(request["statement"], count)
        except SqlError as error:
            self.error = error
            return
        self.columns = [{"name": c[0], "type": TYPES.get(str(c[1]), "fixed")} for c in description]
        cells = (cells_of(column["type"], table[at]) for at, column in enumerate(self.columns))
        rows = list(zip(*cells, strict=True))
        starts = range(0, len(rows), PARTITION_ROWS)
        self.partitions = [rows[start : start + PARTITION_ROWS] for start in starts] or [[]]

    def reply(self, partition=0):
        if self.error:
            return 422, {"code": self.error.code, "message": str(self.error)}
        if partition:
            return 200, {"data": self.partitions[partition]}
        metadata = {
            "rowType": self.columns,
            "partitionInfo": [{"rowCount": len(rows)} for rows in self.partitions],
        }
        body = {"code": "090001", "statementHandle": self.handle, "data": self.partitions[0]}
        return 200, {**body, "resultSetMetaData": metadata}


class SnowflakeApi:
    """`account` is for an administrator.

    `obstacles` are the statuses with which to answer the next calls: 202 and 502 follow a submitted
    statement's run, and any other takes the place of the run.
    """

    def __init__(self, read_object):
        self.account = Account(read_object)
        self.obstacles = []
        self.seconds_spent = 0.0
        self._by_handle = {}
        self._by_request = {}
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.api = self
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def accepts(self, authorization):
        try:
            token = authorization.removeprefix("Bearer ")
            account, user = jwt.decode(token, options={"verify_signature": False})["sub"].split(".")
            key = base64.b64decode(self.account.public_keys[user])
            fingerprint = base64.b64encode(hashlib.sha256(key).digest()).decode()
            issuer = f"{ACCOUNT}.{user}.SHA256:{fingerprint}"
            public_key = serialization.load_der_public_key(key)
            claims = jwt.decode(token, public_key, ["RS256"], issuer=issuer)
            return account == ACCOUNT and 0 < claims["exp"] - claims["iat"] <= 3600
        except (jwt.InvalidTokenError, KeyError, ValueError):
            return False

    def answer(self, path, query, body):
        with self._lock:
            obstacle = self.obstacles.pop(0) if self.obstacles else None
            if obstacle not in (None, 202, 502):
                return obstacle, {"message": "Try again later."}
            statement = self._submit(query, body) if body else self._by_handle[path.split("/")[-1]]
        if obstacle:
            return obstacle, {"code": "333334", "statementHandle": statement.handle}
        return statement.reply(int(query.get("partition", 0)))

    def _submit(self, query, body):
        request_id = uuid.UUID(query["requestId"])
        statement = self._by_request.get(request_id)
        if not statement or statement.error or query.get("retry") != "true":
            start = time.perf_counter()
            statement = Statement(self.account, json.loads(body))
            self.seconds_spent += time.perf_counter() - start
        self._by_request[request_id] = self._by_handle[statement.handle] = statement
        return statement


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        if len(body) < size:
            return
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if not url.path.startswith("/api/v2/statements") or not self.headers["User-Agent"]:
            status, reply = 400, {"message": "Bad request."}
        elif not self.server.api.accepts(self.headers.get("Authorization", "")):
            status, reply = 401, {"code": "390144", "message": "JWT token is invalid."}
        else:
            status, reply = self.server.api.answer(url.path, query, body)
        content = json.dumps(reply).encode()
        self.send_response(status)
        if "partition" in query:
            content = gzip.compress(content)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass
