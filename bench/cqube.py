"""A CSV upload through cQube's API, beside the same file as a native upload."""

import http.client
import json
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path

from harness import Bench, expect, megabytes
from server import Server, serving
from ways import timed

ROWS = 10_000_000
POLL_SECONDS = 0.005
COLUMNS = {
    "date": {"type": "string", "format": "date"},
    "school_id": {"type": "string", "shouldnotnull": True},
    "grade": {"type": "integer", "minimum": 1},
    "present": {"type": "integer", "minimum": 0},
    "enrolled": {"type": "integer", "minimum": 0},
}
ROW = {"type": "object", "properties": COLUMNS, "required": list(COLUMNS)}
DAYS = 28


def write_events(file: Path, rows_a_day: int) -> None:
    events = "".join(
        f"DAY,10000{n * 7919 % 50_000:05},{n % 12 + 1},{n % 41},{n % 13 + 40}\n"
        for n in range(rows_a_day)
    )
    with file.open("w") as out:
        out.write(",".join(COLUMNS) + "\n")
        out.writelines(events.replace("DAY", f"2023-02-{day + 1:02}") for day in range(DAYS))


def poll(loaded_rows: Callable[[], int | None]) -> int:
    """cQube has no request that waits for a load, so neither side uses one."""
    while (rows := loaded_rows()) is None:
        time.sleep(POLL_SECONDS)
    return rows


def define_event(server: Server, name: str, row: Mapping[str, object]) -> None:
    schema = {"properties": {"event": {"type": "array", "items": row}}}
    spec = {"ingestion_type": "event", "event_name": name, "input": schema}
    server.request("POST", "/spec/event", json.dumps(spec).encode())


def send_csv(server: Server, event: str, file: Path) -> int:
    """Gives the rows loaded, once they are committed."""
    part = '--boundary\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n{}'.format
    head = part("ingestion_type", "", "event\r\n") + part("ingestion_name", "", f"{event}\r\n")
    head += part("file", '; filename="a.csv"\r\nContent-Type: text/csv', "")
    tail = "\r\n--boundary--\r\n"
    headers = {
        "Authorization": f"Bearer {server.token}",
        "Content-Type": "multipart/form-data; boundary=boundary",
        "Content-Length": str(len(head) + file.stat().st_size + len(tail)),
    }
    status = f"/ingestion/file-status?filename=a.csv&ingestion_type=event&ingestion_name={event}"

    def loaded_rows() -> int | None:
        (record,) = server.request("GET", status)[0]["response"]
        is_queued = record["file_status"] == "Upload_in_progress"
        return None if is_queued else int(record["processed_data_count"])

    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("POST", "/ingestion/csv", head, headers)
        with file.open("rb") as body:
            connection.sock.sendfile(body)
        connection.send(tail.encode())
        expect("the upload's status", connection.getresponse().status, 200)
    return poll(loaded_rows)


def cqube(server: Server, file: Path) -> Callable[[], int]:
    define_event(server, "attendance", ROW)
    return partial(send_csv, server, "attendance", file)


def native(server: Server, file: Path) -> Callable[[], int]:
    """The same rules, in the same way: durable first, and loaded afterwards."""
    not_blank = {"school_id": {"type": "string", "pattern": r"\S"}}
    server.onboard(
        {"attendance": {**ROW, "primaryKey": [], "properties": {**COLUMNS, **not_blank}}}
    )

    def loaded_rows(number: int) -> int | None:
        (load,) = server.request("GET", f"/v1/loads/{number}")
        return None if load["status"] == "queued" else int(load["loaded"])

    def send() -> int:
        path = "/v1/tables/prod.bench.attendance/files/a_20230301T000000Z.csv"
        (load,) = server.request("PUT", path, file)
        return poll(lambda: loaded_rows(load["load"]))

    return send


def report(bench: Bench) -> None:
    rows_a_day = max(4, round(ROWS * bench.scale / DAYS))

    def once(prepare: Callable[[Server, Path], Callable[[], int]]) -> float:
        with serving(bench) as server:
            seconds, loaded = timed(prepare(server, file))
        expect(f"rows that {prepare.__name__} loaded", loaded, rows_a_day * DAYS)
        return seconds

    with bench.scratch() as folder:
        file = folder / "events.csv"
        write_events(file, rows_a_day)
        case = f"a CSV of {megabytes(file.stat().st_size)} MB, until committed"
        # The first round finds the machine cold, so it is not counted.
        _, *rounds = [(once(cqube), once(native)) for _ in range(bench.repeats + 1)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    # "As fast", to within what two runs of one side differ by.
    bench.score.costs(case, ours, "a native upload", theirs, at_most=1.1)
