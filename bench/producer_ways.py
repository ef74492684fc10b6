"""The ways in that a producer has: folders, HTTP, `--url` and cQube's upload."""

import itertools
import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cqube
from folders import apply_source
from harness import Bench, expect
from inputs import Input
from server import Server, plain_server, serving
from ways import Measure, Timing, Way, fastest_converter, is_file, is_plain_file, timed

BATCH_BYTES = 1_000_000
POLL_SECONDS = 0.001
_numbers = itertools.count()


@dataclass
class Site:
    """Headgate's server, and the plain one of its peer."""

    bench: Bench
    server: Server
    plain: Server

    def new_table(self, file: Input) -> tuple[str, Path]:
        """Its name, and its drop folder."""
        (made,) = self.server.onboard({f"t{next(_numbers)}": json.loads(file.contract.read_text())})
        return made["table"], Path(made["path"])

    def check(self, table: str, file: Input) -> None:
        (health,) = self.server.request("GET", f"/v1/status?table={table}")[0]["tables"]
        counted = self.server.sql(f"SELECT count(*) AS n FROM {table}")[0]["n"]
        found = (counted, health["open_rejects"])
        expect(f"rows and rejects of {file.path}", found, (file.loaded_rows, file.bad_rows))
        # The archive would otherwise come to hold every input several times.
        for copy in self.server.home.glob("archive/*/*/*"):
            copy.unlink()

    def plain_upload(self, bodies: Sequence[bytes | Path]) -> float:
        seconds, _ = timed(lambda: [self.plain.request("PUT", "/copy", body) for body in bodies])
        (self.plain.home / "copy").unlink()
        return seconds

    def beside_upload(self, ours: float, file: Input, bodies: Sequence[bytes | Path]) -> Timing:
        converting, peer = fastest_converter(self.bench, file)
        return Timing(ours, f"upload, {peer}", self.plain_upload(bodies) + converting)


@contextmanager
def on_site(measure: Callable[[Site, Input], Timing], bench: Bench) -> Iterator[Measure]:
    with serving(bench) as server, bench.scratch() as folder, plain_server(folder) as plain:
        yield partial(measure, Site(bench, server, plain))


def fits_drop_folder(file: Input) -> bool:
    return is_file(file) and file.variant.compression != "zstd"


def drop(site: Site, file: Input) -> Timing:
    """From being renamed in until it has left for the archive, which follows the commit."""
    table, folder = site.new_table(file)
    draft, dropped = site.server.home / file.path.name, folder / file.path.name
    os.link(file.path, draft)
    # A new folder is watched only once its job has had a turn.
    while site.server.request("GET", f"/v1/status?table={table}")[0]["jobs"][0]["status"] == "idle":
        time.sleep(0.005)

    def work() -> None:
        draft.rename(dropped)
        deadline = time.monotonic() + 60
        while dropped.exists() and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)

    ours, _ = timed(work)
    site.check(table, file)
    theirs, peer = fastest_converter(site.bench, file)
    return Timing(ours, peer, theirs)


@contextmanager
def folder_source(bench: Bench) -> Iterator[Measure]:
    """The whole `run` process. The file is new, so it is spared the wait to settle."""

    def measure(file: Input) -> Timing:
        with bench.scratch() as folder:
            (folder / "in").mkdir()
            os.link(file.path, folder / "in" / file.path.name)
            home = apply_source(bench, folder, file.contract, {"url": "in", "settle": "0s"})
            os.sync()
            ours = bench.run("run", "--home", home, status=3 if file.bad_rows else 0).seconds
            bench.expect_rows(home, file.loaded_rows)
        theirs, peer = fastest_converter(bench, file)
        return Timing(ours, peer, theirs)

    yield measure


def upload(site: Site, file: Input) -> Timing:
    table, _ = site.new_table(file)
    path = f"/v1/tables/{table}/files/{file.path.name}?wait=true"
    ours, _ = timed(lambda: site.server.request("PUT", path, file.path))
    site.check(table, file)
    return site.beside_upload(ours, file, [file.path])


def batches(file: Input) -> list[bytes]:
    """Whole records, of about BATCH_BYTES. Those of a CSV file each have its header."""
    is_csv = file.workload.file_format == "csv"
    made = []
    with file.path.open("rb") as lines:
        header = lines.readline() if is_csv else b""
        while batch := lines.read(BATCH_BYTES) + lines.readline():
            while is_csv and batch.count(b'"') % 2:
                batch += lines.readline()
            made.append(header + batch)
    return made


def records(site: Site, file: Input) -> Timing:
    """Each batch is durable before the next is sent, on both sides."""
    table, _ = site.new_table(file)
    bodies = batches(file)
    kind = "text/csv" if file.workload.file_format == "csv" else "application/x-ndjson"
    send = partial(site.server.request, "POST", f"/v1/tables/{table}/records", content_type=kind)
    ours, _ = timed(lambda: [send(body) for body in bodies])
    site.check(table, file)
    return site.beside_upload(ours, file, bodies)


def remote_load(site: Site, file: Input) -> Timing:
    """The whole `load --url` process."""
    table, _ = site.new_table(file)
    os.environ["HEADGATE_TOKEN"] = site.server.token
    load = partial(site.bench.run, "load", "--url", site.server.url, table)
    status = 3 if file.bad_rows else 0
    os.sync()
    if file.variant.piped:
        with subprocess.Popen(["cat", file.path], stdout=subprocess.PIPE) as cat:
            ours = load("-", status=status, stdin=cat.stdout).seconds
    else:
        ours = load(file.path, status=status).seconds
    site.check(table, file)
    return site.beside_upload(ours, file, [file.path])


def cqube_upload(site: Site, file: Input) -> Timing:
    name = f"t{next(_numbers)}"
    contract = json.loads(file.contract.read_text())
    # A spec with the same columns as another is refused.
    row = {"type": "object", "properties": {**contract["properties"], name: {"type": "string"}}}
    cqube.define_event(site.server, name, row | {"required": contract["required"]})
    ours, _ = timed(lambda: cqube.send_csv(site.server, name, file.path))
    site.check(f"cqube.events.{name}", file)
    return site.beside_upload(ours, file, [file.path])


def fits_cqube(file: Input) -> bool:
    """Events have no key."""
    return is_plain_file(file) and file.workload.file_format == "csv" and not file.superseded_rows


WAYS = [
    Way("drop", partial(on_site, drop), carries=fits_drop_folder),
    Way("folder", folder_source),
    Way("upload", partial(on_site, upload), carries=fits_drop_folder),
    Way("records", partial(on_site, records), carries=is_plain_file),
    Way("load-url", partial(on_site, remote_load), carries=lambda _: True),
    Way("cqube", partial(on_site, cqube_upload), carries=fits_cqube),
]
