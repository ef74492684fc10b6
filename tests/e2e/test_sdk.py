"""The Python package."""

import http.client
import json
import re
import shutil
import subprocess
import sys
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import pandas
import pyarrow
import pytest
from conftest import ROOT
from headgate import Client, HeadgateError, LoadError, records
from orders import keyed, plain
from teams import GOOD, NAME, ONE_BAD, ids, onboard


def test_uploads_get_names_of_their_own(hg, serve):
    server = serve()
    team = onboard(server)
    client = Client(server.url, team.token)
    moment = datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC)
    file = hg.folder / hg.write("day 1.JSONL", [{"id": 1}])
    names = {client.upload(team.table, file, time=moment).file for _ in range(3)}
    assert len(names) == 3
    assert all(re.fullmatch(r"day 1-\w+_20240506T070809Z\.json", name) for name in names)

    stamped = hg.folder / hg.write(NAME, ONE_BAD)
    queued = client.upload(team.folder_id, stamped, wait=False)
    assert (queued.status, queued.file) == ("queued", NAME)
    with pytest.raises(LoadError, match="1 of 2 rows rejected"):
        client.wait(queued).raise_for_status()
    assert [(it.line, it.column, it.record) for it in client.rejects(queued)] == [
        (3, "total", "4,-1")
    ]
    assert client.upload(team.folder_id, stamped).duplicate_of == queued.id
    with pytest.raises(ValueError, match="name="):
        client.upload(team.table, b"id\n1\n")
    with pytest.raises(HeadgateError, match="401") as refusal:
        Client(server.url, "hg_wrong").load(queued)
    assert refusal.value.status == 401


def test_uploads_and_records_win_in_the_order_of_sending(serve):
    server = serve()
    team = onboard(server)
    client = Client(server.url, team.token)
    for total, waits in enumerate([True, False] * 3):
        assert client.send(team.table, {"id": 1, "total": 99}).loaded == 1
        sent = client.upload(team.table, b"id,total\n1,%d\n" % total, name="a.csv", wait=waits)
        assert client.wait(sent).loaded == 1


def test_a_lost_reply_doubles_nothing(serve, monkeypatch):
    server = serve()
    team = onboard(server, contract=plain(primaryKey=[]))
    client = Client(server.url, team.token)
    getresponse = http.client.HTTPConnection.getresponse
    losses = []

    def lose_some(connection):
        reply = getresponse(connection)
        if losses:
            reply.close()
            raise losses.pop()
        return reply

    monkeypatch.setattr(http.client.HTTPConnection, "getresponse", lose_some)
    losses += [ConnectionResetError(), TimeoutError()]
    assert client.upload(team.table, GOOD.encode(), name="a.csv").loaded == 2
    losses.append(ConnectionResetError())
    assert client.send(team.table, [{"id": 3}]).loaded == 1
    assert ids(server, team) == [1, 2, 3]
    assert len(server.get("/v1/loads?status=duplicate").rows) == 3

    server.stop()
    with pytest.raises(HeadgateError, match="no whole reply"):
        Client(server.url, team.token, retry_for=0.1).send(team.table, [{"id": 4}])


def test_frames_arrive_exactly_and_come_back_as_arrow(serve):
    server = serve()
    columns = {
        "price": {"type": "number", "format": "decimal", "precision": 30, "scale": 2},
        "day": {"type": "string", "format": "date"},
        "at": {"type": "string", "format": "date-time"},
        "share": {"type": "number"},
    }
    team = onboard(server, contract=keyed(columns))
    client = Client(server.url, team.token)
    full = {
        "id": 2**62 + 1,
        "price": Decimal("1234567890123456789012.34"),
        "day": date(2024, 1, 31),
        "at": datetime(2024, 1, 31, 9, 0, 0, 5, tzinfo=UTC),
        "share": 0.1,
        "note": 'é\n"',
    }
    rows = [{**dict.fromkeys(full), "id": 1}, full]
    query = f"SELECT {', '.join(f'o.{name}' for name in full)} FROM {team.table} o ORDER BY id"
    frame = pandas.DataFrame(rows)
    for data in (rows, frame, frame.set_index("id"), pyarrow.Table.from_pylist(rows)):
        assert client.send(team.table, data).raise_for_status().loaded == 2
        assert client.query(f"SELECT 1; {query}").to_pylist() == rows
    assert client.query_rows(query)[1]["price"] == full["price"]
    assert client.send(team.table, {"id": 2, "share": float("nan")}).rejected == 1
    assert client.send(team.table, [{"id": 2, "note": "\ud800"}, {"id": 3}]).rejected == 1
    with pytest.raises(HeadgateError, match="400"):
        client.query("FROM nothing")


def written(data):
    """Each line, with numbers exact and times as the instants that they spell."""
    lines = b"".join(records.json_lines(data)).split(b"\n")
    assert lines.pop() == b""
    rows = [json.loads(line, parse_float=Decimal) for line in lines]
    for row in rows:
        row.update({name: pandas.Timestamp(row[name]) for name in ("at", "naive") if row[name]})
    return rows


def test_a_frame_is_written_as_its_rows_would_be(monkeypatch):
    oslo = pyarrow.timestamp("us", "Europe/Oslo")
    moments = [datetime(2024, 7, 1, 9, 0, 0, 5), None, datetime(1969, 12, 31, 23, 59, 59)]
    table = pyarrow.table(
        {
            'a "name"': [-(2**63), 2**62 + 1, 0],
            "text": ["".join(map(chr, range(128))), "é\u2028𝄞\\n", ""],
            "few": pyarrow.array(["null", None, 'x"y']).dictionary_encode(),
            "double": [0.1, 1e300, None],
            "float": pyarrow.array([0.1, -0.0, 3], pyarrow.float32()),
            "exact": [Decimal("12345678901234567890.000000001"), Decimal("1e-9"), None],
            "flag": [True, None, False],
            "day": [date(1, 1, 1), date(2024, 2, 29), None],
            "at": pyarrow.array(moments, oslo),
            "naive": moments,
            "nested": [{"a": [Decimal("1.10")], "b": "\n"}, None, {"a": [], "b": None}],
            "lists": [[["a", None], []], None, [None, ['"']]],
            "nothing": [None] * 3,
        }
    )
    # Long enough for several slices, which begin within a chunk.
    table = pyarrow.concat_tables([table] * 1500).combine_chunks().slice(1)
    monkeypatch.setattr("headgate.frames._CELLS_AT_ONCE", 1)
    expected = written(table.to_pylist())
    assert expected[2]["text"] == table["text"][2].as_py()
    assert expected[2]["exact"] == Decimal("12345678901234567890.000000001")
    frame = table.slice(0, 3).to_pandas()
    for name in ("nested", "lists"):
        frame[name] = table[name][:3].to_pylist()
    assert written(table) == expected
    assert written(frame) == expected[:3]
    monkeypatch.setattr(records, "find_spec", lambda _: None)
    assert written(frame) == expected[:3]


def test_the_wheel_builds_with_its_types(tmp_path):
    source = shutil.copytree(ROOT / "sdk/python", tmp_path / "source")
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    (wheel,) = source.glob("dist/headgate-*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"headgate/py.typed", "headgate/client.py"} <= set(archive.namelist())
