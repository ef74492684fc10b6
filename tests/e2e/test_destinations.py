"""What every warehouse must do. Each test runs against PostgreSQL, ClickHouse and Snowflake."""

import itertools
import json

import pytest
from conftest import EFFORT
from delivering import (
    DATE,
    INSTANT,
    INTEGER,
    KEYED,
    KEYLESS,
    TEXT,
    Site,
    numbered,
    site,  # noqa: F401
    with_columns,
)
from peers.relay import Cut
from serving import until

# ruff: noqa: F811


def decimal(precision, scale):
    return {"type": "number", "format": "decimal", "precision": precision, "scale": scale}


#: Each column's schema, and its values as JSON text.
EDGES = {
    "integer": (INTEGER, ["-9223372036854775808", "9223372036854775807", "0", "-1"]),
    "double": (
        {"type": "number"},
        ["1.7976931348623157e308", "5e-324", "0.1", "-0.30000000000000004", "1e22", "-0.0"],
    ),
    "whole": (decimal(38, 0), ["9" * 38, "-" + "9" * 38, "0", "10000", "100000000"]),
    "fraction": (decimal(38, 37), ["9." + "9" * 37, "-0." + "0" * 36 + "1", "0", "1"]),
    "money": (decimal(12, 2), ["9999999999.99", "-0.01", "0", "12345.6", "10000.00"]),
    "small": (decimal(5, 4), ["9.9999", "-0.0001", "1"]),
    "flag": ({"type": "boolean"}, ["true", "false"]),
    "text": (
        TEXT,
        map(json.dumps, ["", " ", "\\N", "a\tb\r\n'\";", "\\u0000", "é😀", "x" * 70000]),
    ),
    "day": (DATE, ['"1900-01-01"', '"2299-12-31"', '"1969-12-31"', '"2000-01-01"']),
    "at": (
        INSTANT,
        [
            '"1900-01-01T00:00:00Z"',
            '"2299-12-31T23:59:59.999999Z"',
            '"1969-12-31T23:59:59.999999Z"',
            '"2031-05-04T01:30:00+05:30"',
        ],
    ),
    "anything": (
        {},
        ['{"z":1,"Z":[1.50,null],"a":{"\\u00e9":"\\\\u0000"}}', "[]", '""', "4611686018427387907"],
    ),
}


def test_edge_values_of_every_type(site):
    values = {name: list(texts) for name, (_, texts) in EDGES.items()}
    columns = {"id": INTEGER} | {name: schema for name, (schema, _) in EDGES.items()}

    def lines(first):
        for row in range(8):
            cells = (f'"{name}":{texts[row]}' for name, texts in values.items() if row < len(texts))
            yield "{" + ",".join([f'"id":{first + row}', *cells]) + "}\n"

    site.load("".join(lines(0)), contract={**KEYED, "properties": columns})
    site.apply()
    site.deliver(8)
    site.load("".join(lines(3)))
    site.deliver(11)
    (line,) = site.command("verify")
    assert line["ok"] and line["rows"] == line["warehouse_rows"] == 11
    assert line["checksum"] == line["warehouse_checksum"]


def test_names_that_need_quoting(site):
    names = ["select", 'say "hi"', "Mixed Case", "a.b", "größe", "1st", "it's;--", "%s $1 {}"]
    columns = {name: {**TEXT, "description": "a 'b' \\ ;"} for name in names}
    contract = {"type": "object", "primaryKey": names[:2], "properties": columns}
    site.load([dict.fromkeys(names, "one")], table="order-by", contract=contract)
    site.apply(["order-by"])
    site.run()
    site.load([dict.fromkeys(names, "one") | {"a.b": "two"}], table="order-by")
    site.run()
    assert site.remote("order-by") == [["one"] * 3 + ["two"] + ["one"] * 4]
    site.command("verify")


def test_a_keyed_table_follows_every_change(site):
    contract = {**with_columns(KEYED, gone={"type": "boolean"}), "deleteFlag": "gone"}
    site.load(numbered(range(5)), contract=contract)
    site.apply()
    site.deliver(numbered(range(5)))
    site.load(numbered([4, 5], n=1))
    last = site.load([*numbered([5, 6], n=2), {"id": 0, "gone": True}])
    site.deliver(numbered([1, 2, 3]) + numbered([4], n=1) + numbered([5, 6], n=2))
    site.hg.run("undo", last)
    site.deliver(numbered(range(4)) + numbered([4, 5], n=1))
    site.load(numbered([3, 9], n=3), "--replace")
    site.deliver(numbered([3, 9], n=3))


def test_a_key_alone_removes_a_row_that_has_required_columns(site):
    site.load(numbered([1]), contract={**KEYED, "required": ["n", "note"]})
    last = site.load(numbered([2]))
    site.apply()
    site.run()
    site.hg.run("undo", last)
    site.deliver(numbered([1]))


def test_a_table_without_a_key_follows_every_change(site):
    rows = numbered([1, 1, 2])
    site.load(rows, contract=KEYLESS)
    site.apply()
    site.deliver(rows)
    site.load(rows)
    site.deliver(rows * 2)
    last = site.load(rows)
    site.deliver(rows * 3)
    site.hg.run("undo", last)
    site.deliver(rows * 2)
    site.load(numbered([8]), "--replace")
    site.deliver(numbered([8]))


def test_compaction_sends_nothing(site):
    site.load(numbered(range(3)), contract=KEYED)
    site.load(numbered(range(2, 5), n=1))
    site.apply()
    site.run()
    assert site.hg.json("compact")[0]["files_merged"] > 1
    relay = needs_relay(site)
    relay.sent.clear()
    site.deliver(numbered([0, 1]) + numbered([2, 3, 4], n=1))
    assert relay.sent and not any(word in relay.sent for word in (b"INSERT", b"COPY"))
    site.load(numbered([0], n=2))
    site.deliver(numbered([0], n=2) + numbered([1]) + numbered([2, 3, 4], n=1))


@pytest.mark.parametrize("contract", [KEYED, KEYLESS], ids=["keyed", "keyless"])
def test_an_erased_key_leaves_no_trace(site, contract):
    site.load([{"id": 1, "note": "private-4711"}, {"id": 2, "note": "public"}], contract=contract)
    site.apply()
    site.run()
    assert b"private-4711" in site.warehouse.stored_bytes()
    site.hg.run("erase", "t", "--key", "id=1")
    site.deliver([{"id": 2, "note": "public"}])
    assert b"private-4711" not in site.warehouse.stored_bytes()


def test_contract_changes_are_followed(site):
    first = with_columns(KEYED, total=decimal(5, 2), spare=TEXT) | {"required": ["n"]}
    site.load([{"id": 1, "n": 1, "note": "a", "total": 1.5, "city": "Oslo"}], contract=first)
    site.apply()
    site.deliver(1)
    columns = {
        "id": INTEGER,
        "n": INTEGER,
        "remark": {**TEXT, "aliases": ["note"], "description": "Renamed"},
        "total": decimal(20, 2),
        "city": TEXT,
        "rank": {**INTEGER, "default": 3},
    }
    site.alter({**KEYED, "properties": columns, "required": ["rank"]})
    site.load([{"id": 2, "total": 123456789012}])
    site.deliver(2)
    assert site.remote()[0] == [1, 1, "a", 1.5, "Oslo", 3]
    site.command("verify")


def test_another_table_of_that_name_is_left_alone_and_stops_no_other(site):
    site.load(numbered([1]), table="a", contract=KEYED)
    site.load(numbered([1]), contract=KEYED)
    site.apply(["a", "t"])
    site.warehouse.create_table("a")
    assert "did not create" in site.run(status=1).stderr
    assert site.remote() == [[1, 0, "row 1"]]
    site.command("resync", "a", status=1)

    site.warehouse.drop_table("t")
    site.warehouse.create_table("t")
    site.load(numbered([2]))
    site.run(status=1)
    for name in ("a", "t"):
        assert [list(row.values()) for row in site.warehouse.rows(name)] == [[7]]
        site.warehouse.drop_table(name)
    site.deliver(numbered([1, 2]))


def test_another_home_takes_a_table_over_only_by_resync(site):
    site.load(numbered([1]), contract=KEYED)
    site.apply()
    site.run()
    other = Site(site.hg.at("other"), site.warehouse)
    other.load(numbered([5, 6]), contract=with_columns(KEYLESS, extra=TEXT))
    other.apply()
    assert "destination resync out" in other.run(status=1).stderr
    assert site.remote() == [[1, 0, "row 1"]]
    other.command("resync")
    assert other.remote() == [[5, 0, "row 5", None], [6, 0, "row 6", None]]


def test_a_table_made_later_is_created_filled_and_granted(site):
    reader, schema = site.warehouse.new_reader(), site.warehouse.schema
    table = f"prod.{schema}.invoices"
    site.apply(["prod.*.*"], schema=None, readers=[reader])
    site.run()
    site.load(numbered([1, 2]), table=table, contract=KEYED)
    site.run()
    assert site.remote(table) == [[1, 0, "row 1"], [2, 0, "row 2"]]
    site.command("resync")
    assert site.warehouse.may_read(reader, "invoices")
    site.apply(["prod.*.*"], schema=None)
    site.run()
    assert not site.warehouse.may_read(reader, "invoices")


#: A column, and a value that the warehouse cannot hold there.
MISFITS = {
    "postgres": [("note", "a\0b"), ("anything", {"a": "\0"})],
    "clickhouse": [("day", "1899-12-31"), ("at", "2300-01-01T00:00:00Z")],
    "snowflake": [("day", "0000-12-31"), ("anything", [10**40 + 1])],
}


def test_a_row_that_cannot_be_held_is_set_aside(site):
    site.load(numbered(range(3)), contract=with_columns(KEYED, day=DATE, at=INSTANT, anything={}))
    site.apply()
    site.run()
    (first, one), (second, other) = MISFITS[site.warehouse.name]
    load = site.load([{"id": 0, first: one}, {"id": 3}, {"id": 4, second: other}])
    assert "destination set-aside out" in site.run(status=3).stderr
    assert [row[:3] for row in site.remote()] == [[1, 0, "row 1"], [2, 0, "row 2"], [3, None, None]]
    listed = [(row["load"], row["line"], row["column"]) for row in site.command("set-aside")]
    assert sorted(listed) == [(load, 1, first), (load, 3, second)]
    assert site.job()["rows_set_aside"] == site.command("verify")[0]["rows_set_aside"] == 2

    site.load(numbered([0, 4]))
    site.deliver([*numbered([0, 1, 2, 4]), {"id": 3}])
    assert site.command("set-aside") == []
    assert site.job()["rows_set_aside"] == 0


def test_verify_finds_a_changed_value_and_resync_mends_it(site):
    site.load(numbered(range(2500)), contract=KEYED)
    site.apply()
    site.command("verify", status=1)
    site.run()
    site.load(numbered([2500]))
    assert site.command("verify")[0]["commits_behind"] == 1
    site.warehouse.tamper("t", "n")
    (line,) = site.command("verify", status=1)
    assert line["rows"] == line["warehouse_rows"] == 2500 and "other values" in line["message"]
    site.command("resync")
    assert site.command("verify")[0]["rows"] == 2501


def needs_relay(site):
    return site.warehouse.relay or pytest.skip("a real account's connections cannot be cut")


def interrupt(site, signs, is_after, kills, must=True):
    """Runs, and cuts the connection or kills the process at a request. Says whether that came."""
    relay, started, hits = needs_relay(site), [], []

    def hit():
        hits.append(True)
        if kills:
            until(lambda: started)[0].kill()

    relay.cut = Cut(list(signs), is_after, hit)
    started.append(site.hg.start("run", env=site.warehouse.env))
    started[0].communicate(timeout=120)
    relay.cut = None
    assert hits or not must
    return bool(hits)


@pytest.mark.parametrize("contract", [KEYED, KEYLESS], ids=["keyed", "keyless"])
def test_cuts_and_kills_around_the_commit_lose_and_double_nothing(site, contract):
    site.load(numbered([0]), contract=contract)
    site.apply()
    site.run()
    cases = [(is_after, kills) for is_after in (False, True) for kills in (False, True)]
    sent = numbered([0])
    for step, (is_after, kills) in enumerate(cases, 1):
        site.load(numbered([0, step], n=step))
        interrupt(site, site.warehouse.change_signs, is_after, kills)
        site.load(numbered([-step]))
        sent += numbered([0, step], n=step) + numbered([-step])
        site.deliver(list({row["id"]: row for row in sent}.values()) if contract is KEYED else sent)


def test_a_load_that_is_undone_after_a_lost_reply_goes(site):
    site.load(numbered([0]), contract=KEYED)
    site.apply()
    site.run()
    load = site.load(numbered([0, 1], n=1))
    interrupt(site, site.warehouse.change_signs, is_after=True, kills=True)
    site.hg.run("undo", load)
    site.deliver(numbered([0]))


def test_an_interrupted_replace_shows_the_old_rows_or_the_new(site):
    site.load(numbered(range(40)), contract=KEYED)
    site.apply()
    site.run()
    old = site.remote()
    assert len(old) == 40
    site.load(numbered(range(30, 45), n=1), "--replace")
    interrupt(site, site.warehouse.rebuild_signs, is_after=False, kills=True)
    assert site.remote() == old
    interrupt(site, site.warehouse.rebuild_signs, is_after=True, kills=True)
    assert site.remote() == [[number, 1, f"row {number}"] for number in range(30, 45)]
    site.deliver(numbered(range(30, 45), n=1))


def test_an_outage_shows_delays_no_load_and_ends_by_itself(site, serve):
    relay = needs_relay(site)
    site.load(numbered([1]), contract=KEYED)
    site.apply()
    server = serve(env=site.warehouse.env)
    until(lambda: "headgate_destination_lag_seconds" in server.get("/metrics").text)
    relay.is_down = True
    site.load(numbered([2]))
    job = until(lambda: (job := site.job())["error"] and job["lag_seconds"] > 0 and job)
    assert site.warehouse.secret not in server.log + json.dumps(job)
    relay.is_down = False
    until(lambda: not site.job()["error"])
    assert site.job()["lag_seconds"] == 0
    assert site.remote() == [[1, 0, "row 1"], [2, 0, "row 2"]]


@pytest.mark.skipif(EFFORT == 1, reason="set HEADGATE_LONG_TESTS to 2 or more")
@pytest.mark.parametrize("options", [(), ("--replace",)], ids=["load", "replace"])
@pytest.mark.parametrize("contract", [KEYED, KEYLESS], ids=["keyed", "keyless"])
def test_a_kill_after_any_request_loses_and_doubles_nothing(site, contract, options):
    site.load(numbered([0]), contract=contract)
    site.apply()
    site.run()
    for request in itertools.count(1):
        site.load(numbered([0, request], n=request), *options)
        was_killed = interrupt(site, [b""] * request, is_after=True, kills=True, must=False)
        site.load(numbered([-request]))
        site.run()
        assert site.remote() == site.local(), request
        if not was_killed:
            break
    assert request > 3
