"""The operations that a producer needs."""

import io
import json
import os
import ssl
import tempfile
import uuid
from contextlib import ExitStack
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from time import monotonic, sleep
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import quote

from .naming import upload_name
from .records import json_lines
from .results import Load, Reject, from_json
from .transport import Body, Transport

if TYPE_CHECKING:
    import pyarrow

_RECORDS_IN_MEMORY_BYTES_MAX = 32 << 20


def _part(text: str) -> str:
    return quote(text, safe="")


def _load_path(load: Load | int) -> str:
    return f"/v1/loads/{load.load if isinstance(load, Load) else int(load)}"


class Client:
    """One application's way in to a server. Threads may share it.

    `url` and `token` default to $HEADGATE_URL and $HEADGATE_TOKEN. A request that meets a busy or
    absent server is sent again for `retry_for` seconds, and never lands twice. `timeout` bounds
    each wait for the server. A refusal raises HeadgateError; what became of rows is in the Load.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 600,
        retry_for: float = 60,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        url = url or os.environ.get("HEADGATE_URL") or "http://127.0.0.1:8650"
        token = token or os.environ.get("HEADGATE_TOKEN")
        if not token:
            raise ValueError("give a token, or set HEADGATE_TOKEN")
        self._transport = Transport(url, token.strip(), timeout, retry_for, tls)

    def upload(
        self,
        to: str,
        file: str | os.PathLike[str] | bytes | IO[bytes],
        *,
        name: str | None = None,
        time: datetime | None = None,
        wait: bool = True,
    ) -> Load:
        """Sends a CSV or JSON file to a table, or to the drop folder with that id.

        `name` is needed for bytes; its extension says the format. `time` is the rows' place in the
        order: by default the stamp in the name, or else its arrival. Without `wait`, the load is
        `queued` and durable.
        """
        with ExitStack() as stack:
            if isinstance(file, str | os.PathLike):
                file = stack.enter_context(Path(file).open("rb"))
            elif isinstance(file, bytes):
                file = io.BytesIO(file)
            own_name = name or Path(str(getattr(file, "name", ""))).name
            sent_name, is_made_up = upload_name(own_name, time)
            path = f"{self._path_of(to)}/files/{_part(sent_name)}?wait={str(wait).lower()}"
            if is_made_up and not time:
                # A stamp has whole seconds, so it would lose to records sent just before.
                path += "&by_arrival=true"
            load = from_json(Load, self._transport.request("PUT", path, Body(file)))
        return self._first_attempt(load) if is_made_up else load

    def send(self, table: str, records: object, *, key: str | None = None) -> Load:
        """Commits records as one load: mappings, or a pandas, Polars or Arrow table.

        With a `key` of your own, sending them again within 7 days is a `duplicate`.
        """
        headers = {
            "Content-Type": "application/x-ndjson",
            "Idempotency-Key": key or uuid.uuid4().hex,
        }
        with tempfile.SpooledTemporaryFile(_RECORDS_IN_MEMORY_BYTES_MAX) as text:
            for lines in json_lines(records):
                text.write(lines)
            text.seek(0)
            path = f"/v1/tables/{_part(table)}/records"
            load = from_json(Load, self._transport.request("POST", path, Body(text), headers))
        return load if key else self._first_attempt(load)

    def load(self, load: Load | int) -> Load:
        """A load as it stands now."""
        return from_json(Load, self._transport.request("GET", _load_path(load)))

    def wait(self, load: Load | int, timeout: float | None = None) -> Load:
        """A load once it is no longer queued. Raises TimeoutError after `timeout` seconds."""
        start = monotonic()
        while (entry := self.load(load)).status == "queued":
            waited = monotonic() - start
            if timeout is not None and waited >= timeout:
                raise TimeoutError(f"load {entry.load} is still queued, and will be loaded")
            sleep(min(0.01 + waited / 10, 1))
        return entry

    def rejects(self, load: Load | int) -> list[Reject]:
        """A load's rejects that are still open, in file order."""
        lines = self._transport.request("GET", f"{_load_path(load)}/rejects").splitlines()
        return [from_json(Reject, line) for line in lines]

    def query(self, sql: str) -> "pyarrow.Table":
        """The result of the last statement that has one. It needs pyarrow."""
        import pyarrow
        import pyarrow.ipc

        reply = pyarrow.BufferReader(self._run(sql, "application/vnd.apache.arrow.stream"))
        table = pyarrow.table({})
        while reply.tell() < reply.size():
            table = pyarrow.ipc.open_stream(reply).read_all()
        return table

    def query_rows(self, sql: str) -> list[dict[str, Any]]:
        """The same without pyarrow, as JSON values; numbers with a fraction are Decimal."""
        lines = self._run(sql, "application/x-ndjson").splitlines()
        rows: list[dict[str, Any]] = json.loads(b"[%b]" % b",".join(lines), parse_float=Decimal)
        return rows

    def _run(self, sql: str, accepted: str) -> bytes:
        body = Body(io.BytesIO(json.dumps({"sql": sql}).encode()))
        headers = {"Content-Type": "application/json", "Accept": accepted}
        return self._transport.request("POST", "/v1/sql", body, headers, is_repeatable=False)

    def _path_of(self, target: str) -> str:
        if "." not in target:
            folders = self._transport.request("GET", "/v1/folders").splitlines()
            if any(json.loads(folder)["folder_id"] == target for folder in folders):
                return f"/v1/folders/{_part(target)}"
        return f"/v1/tables/{_part(target)}"

    def _first_attempt(self, load: Load) -> Load:
        """Under a name of our own, a duplicate is of an attempt whose reply was lost."""
        return self.load(load.duplicate_of) if load.duplicate_of else load
