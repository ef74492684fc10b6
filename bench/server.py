"""Starts `headgate serve` for a suite and talks to it; and a plain server, to time beside it."""

import http.client
import json
import os
import re
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from harness import Bench, expect

LARGE_ROWS = 3_000_000
SMALL_ROWS = 100


def contract(key: list[str]) -> dict[str, object]:
    columns = {"id": {"type": "integer"}, "note": {"type": "string"}}
    return {"type": "object", "primaryKey": key, "properties": columns}


def small_name(number: int) -> str:
    return f"f{number:06}_20250101T000000Z.csv"


def small_file(number: int) -> bytes:
    keys = range(number * SMALL_ROWS, (number + 1) * SMALL_ROWS)
    return ("id,note\n" + "".join(f"{key},row {key}\n" for key in keys)).encode()


@dataclass
class Server:
    home: Path
    port: int
    token: str
    pid: int
    pg_url: str = ""

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def fetch(
        self, method: str, path: str, body: bytes | Path | None = None, content_type: str = ""
    ) -> bytes:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            headers = {"Authorization": f"Bearer {self.token}"}
            if content_type:
                headers["Content-Type"] = content_type
            if isinstance(body, Path):
                headers["Content-Length"] = str(body.stat().st_size)
                connection.request(method, path, headers=headers)
                with body.open("rb") as file:
                    connection.sock.sendfile(file)
            else:
                connection.request(method, path, body, headers)
            reply = connection.getresponse()
            text = reply.read()
        expect(f"{path}: {text[:200]!r} is a success", reply.status < 300, True)
        return text

    def request(
        self, method: str, path: str, body: bytes | Path | None = None, content_type: str = ""
    ) -> list[Any]:
        """The objects of a reply in JSON or JSON Lines."""
        text = self.fetch(method, path, body, content_type)
        return [json.loads(line) for line in text.splitlines()]

    def onboard(self, contracts: dict[str, object]) -> list[Any]:
        """The tables are `prod.bench.NAME`."""
        request = {"product": "bench", "source_envs": ["prod"], "deploy_env": "prod"}
        wanted = {**request, "app": "bench", "table_name": "{table}", "tables": contracts}
        return self.request("POST", "/v1/onboard", json.dumps(wanted).encode())

    def upload(self, table: str, name: str, body: bytes | Path, waits: bool = True) -> int:
        """Gives the rows loaded, once they are committed."""
        path = f"/v1/tables/prod.bench.{table}/files/{name}?wait={waits}"
        (load,) = self.request("PUT", path, body)
        while load["status"] == "queued":
            (load,) = self.request("GET", f"/v1/loads/{load['load']}?wait=true")
        return int(load["loaded"])

    def sql(self, query: str) -> list[Any]:
        return self.request("POST", "/v1/sql", json.dumps({"sql": query}).encode())

    def rows(self, table: str) -> int:
        return int(self.sql(f"SELECT count(*) AS n FROM prod.bench.{table}")[0]["n"])

    def memory_bytes(self) -> int:
        """Resident, but for the files that it maps."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) * 1024


@contextmanager
def serving_home(
    bench: Bench,
    home: Path | str,
    *options: str,
    env: Mapping[str, str] | None = None,
    launcher: Sequence[str] = (),
) -> Iterator[Server]:
    """It is listening, and its token is the admin's. `launcher` is such as `taskset -c 0`."""
    token = bench.run("token", "create", "admin", "--home", home, "--json").lines[0]["token"]
    command = [*launcher, str(bench.binary), "serve", "--listen=127.0.0.1:0", f"--home={home}"]
    with subprocess.Popen(
        [*command, *options, "--json"], stdout=subprocess.PIPE, env={**os.environ, **(env or {})}
    ) as process:
        try:
            assert process.stdout
            said = json.loads(process.stdout.readline())
            port = int(said["url"].rpartition(":")[2])
            yield Server(Path(home), port, token, process.pid, said.get("pg_url", ""))
        finally:
            process.terminate()


@contextmanager
def serving(bench: Bench) -> Iterator[Server]:
    with bench.scratch() as home, serving_home(bench, home) as server:
        yield server


@contextmanager
def plain_server(folder: Path) -> Iterator[Server]:
    """The least that a server can do: add the body of `PUT /NAME` to that file, and sync it."""

    class Receiver(BaseHTTPRequestHandler):
        def do_PUT(self) -> None:
            left = int(self.headers["Content-Length"])
            block = memoryview(bytearray(min(left, 1 << 20)))
            with (folder / Path(self.path).name).open("ab", buffering=0) as output:
                while left:
                    left -= output.write(block[: self.rfile.readinto(block[:left])])
                os.fsync(output.fileno())
            self.send_response_only(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.serve_forever, args=(0.05,)).start()
        try:
            yield Server(folder, receiver.server_port, "none", os.getpid())
        finally:
            receiver.shutdown()
