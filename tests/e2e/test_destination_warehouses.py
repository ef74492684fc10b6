"""What is particular to one warehouse, and what needs no more than one to show."""

import json

import psycopg
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from delivering import (
    INTEGER,
    KEYED,
    KEYLESS,
    TEXT,
    Site,
    numbered,
    only,
    site,  # noqa: F401
    with_columns,
)
from peers.warehouses import ClickHouse, Postgres, Snowflake, to_pem

# ruff: noqa: F811


@only(Postgres)
def test_the_project_file_of_the_manual_delivers_a_table_and_a_view(site):
    hg, env = site.hg, {"REPORTING_URL": site.warehouse.server.new_database()}
    hg.write("orders.json", KEYED)
    project = """
tables:
  orders: {contract: orders.json}
views:
  totals: {key: [n], sql: "SELECT n, count(*) AS orders FROM orders GROUP BY 1"}
destinations:
  reporting: {url: "${REPORTING_URL}", schema: public, tables: [orders, totals]}
"""
    hg.run("apply", hg.write("headgate.yaml", project))
    for rows, totals in [(numbered(range(3)), [(0, 3)]), (numbered([2], n=1), [(0, 2), (1, 1)])]:
        hg.load("orders", hg.write(f"{len(rows)}.jsonl", rows))
        hg.run("run", env=env)
        with psycopg.connect(env["REPORTING_URL"]) as connection:
            assert connection.execute("TABLE totals ORDER BY n").fetchall() == totals
    assert len(hg.json("destination", "verify", "reporting", env=env)) == 2


@only(Postgres)
@pytest.mark.parametrize("contract", [KEYED, KEYLESS], ids=["keyed", "keyless"])
def test_a_resync_leaves_an_open_reader_its_rows_and_a_view_its_table(site, contract):
    site.load(numbered(range(5)), contract=contract)
    site.apply()
    site.run()
    table, view = site.warehouse.table("t"), site.warehouse.table("v")
    site.warehouse.run(f"CREATE VIEW {view} AS TABLE {table}")
    with psycopg.connect(site.warehouse.url) as reader:
        reader.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        assert reader.execute(f"SELECT count(*) FROM {view}").fetchone() == (5,)
        site.load(numbered([9]), "--replace")
        site.command("resync")
        assert reader.execute(f"SELECT count(*) FROM {view}").fetchone() == (5,)
    assert site.warehouse.run(f"SELECT id FROM {view}") == [(9,)]


@only(Postgres)
def test_an_empty_table_has_its_key_again_after_a_large_load(site):
    site.load([], contract=KEYED)
    site.apply()
    site.run()
    site.load(numbered(range(10_000)))
    site.deliver(10_000)
    assert b"FREEZE" in site.warehouse.relay.sent.partition(b"TRUNCATE")[2]
    with pytest.raises(psycopg.errors.UniqueViolation):
        site.warehouse.run(f"INSERT INTO {site.warehouse.table('t')} (id) VALUES (1)")


@only(Postgres)
def test_what_others_do_to_the_table_changes_no_value_silently(site):
    site.load(numbered([1]), contract=KEYED)
    site.apply()
    site.run()
    site.warehouse.run(f"INSERT INTO {site.warehouse.table('t')} (id) VALUES (2)")
    assert "has 2 rows, and should have 1" in site.command("verify", status=1)[0]["message"]
    site.load(numbered([2]))
    site.deliver(2)
    site.warehouse.run(f"ALTER TABLE {site.warehouse.table('t')} ALTER n TYPE float8")
    site.load(numbered([3], n=5))
    assert 'the column "n"' in site.run(status=1).stderr


@only(Postgres)
def test_rows_past_the_limits_of_postgres_are_set_aside(site):
    key = "".join(chr(0x4E00 + (7919 * i) % 20000) for i in range(897)) + "k"
    wide = {f"c{i}": INTEGER for i in range(1100)}
    contract = {**KEYED, "properties": {"id": TEXT, "anything": {}, **wide}}
    rows = [{"id": key}, {"id": key + "k"}, {"id": "wide", **dict.fromkeys(wide, 1)}]
    rows.append({"id": "full", **dict.fromkeys(list(wide)[:990], 1)})
    numbers = ["1e131071", "1e131072", "1e-16383", "1e-16384"]
    lines = [*map(json.dumps, rows), *(f'{{"id":"{it}","anything":[{it}]}}' for it in numbers)]
    site.load("\n".join(lines), contract=contract)
    site.apply()
    site.run(status=3)
    assert sorted(row["line"] for row in site.command("set-aside")) == [2, 3, 6, 8]
    assert site.command("verify")[0]["rows"] == 4


@only(Postgres)
def test_names_that_postgres_would_cut_are_refused(site):
    names = {"x" * 69 + "a": TEXT, "x" * 69 + "b": TEXT}
    site.load(numbered([1]), contract=with_columns(KEYED, **names))
    assert "at most 63 bytes" in site.apply().stdout
    assert "at most 63 bytes" in site.run(status=1).stderr
    refusal = site.hg.run("apply", "headgate.yaml", env=site.warehouse.env, status=2)
    assert "at most 63 bytes" in refusal.stderr


@only(Postgres)
def test_rows_leave_a_table_without_a_key_one_for_one(site):
    rows = [{"id": 1, "x": 0.0, "anything": {"a": 1}}, {"id": 1, "x": -0.0}, {}]
    contract = with_columns(KEYLESS, x={"type": "number"}, anything={})
    site.load([*rows, {"id": 1, "x": 0.0}, {"note": "bystander"}], contract=contract)
    twice = site.load(rows * 2)
    site.apply()
    site.run()
    site.hg.run("undo", twice)
    site.load(numbered([2]))
    site.warehouse.relay.sent.clear()
    site.deliver(6)
    assert b"bystander" not in site.warehouse.relay.sent
    zeros = f"SELECT x::text FROM {site.warehouse.table('t')} WHERE x = 0 ORDER BY 1"
    assert sorted(site.warehouse.run(zeros)) == [("-0",), ("0",), ("0",)]


@only(Postgres)
@pytest.mark.parametrize("options", [(), ("--replace",)], ids=["load", "replace"])
def test_a_row_set_aside_is_told_although_another_is_mended(site, options):
    site.load([{"id": 1, "note": "\0"}], contract=KEYED)
    site.apply()
    site.run(status=3)
    site.load([{"id": 1}, {"id": 2, "note": "\0"}], *options)
    site.run(status=3)
    site.run()


@only(Postgres)
def test_an_erased_key_leaves_the_files_of_a_delivered_view(site):
    site.load([{"id": 1, "note": "private-4711"}, {"id": 2, "note": "public"}], contract=KEYED)
    site.hg.run("sql", "CREATE MATERIALIZED VIEW notes AS SELECT note FROM t")
    site.apply(["notes"])
    site.run()
    assert b"private-4711" in site.warehouse.stored_bytes()
    assert "destination out" in site.hg.run("erase", "t", "--key", "1").stdout
    site.run()
    assert b"private-4711" not in site.warehouse.stored_bytes()


@only(Postgres)
def test_erase_names_every_table_that_is_no_longer_delivered_to(site):
    def unreached(key):
        (report,) = site.hg.json("erase", "t", "--key", key)
        return [place for place in report["unreached"] if "destination" in place]

    def left(schema):
        return (
            f"The warehouse's table {schema}.t, to which the destination out no longer delivers t"
        )

    first, second = site.warehouse.schema, f"{site.warehouse.schema}_next"
    site.load(numbered(range(6)), contract=KEYED)
    site.apply()
    site.run()
    assert unreached(0) == ["The destination out, until its next delivery."]
    site.apply(["other"])
    site.run()
    assert [place.partition(". ")[0] for place in unreached(1)] == [left(first)]
    site.apply()
    site.deliver(numbered(range(2, 6)))
    assert b"row 1" not in site.warehouse.stored_bytes()
    assert len(unreached(2)) == 1

    site.apply(schema=second)
    assert left(first) in unreached(3)[1]
    site.run()
    site.hg.run("apply", site.hg.write("headgate.yaml", {"destinations": {}}))
    assert [place.partition(". ")[0] for place in unreached(4)] == [left(first), left(second)]


@only(Postgres)
def test_two_tables_never_share_one_name(site):
    site.load(numbered([1]), table="a.t", contract=KEYED)
    site.load(numbered([2]), table="b.t", contract=KEYED)
    site.apply(["*.t"])
    assert "already takes local.a.t" in site.run(status=1).stderr
    site.command("resync", status=1)
    assert site.remote("a.t") == site.local("a.t")


@only(Postgres)
def test_a_restored_home_and_a_table_made_anew_are_sent_whole(site):
    site.load(numbered([1]), contract=KEYED)
    site.apply()
    site.run()
    site.hg.run("backup", "copy")
    site.load(numbered([2]))
    site.run()
    restored = Site(site.hg.at("restored"), site.warehouse)
    restored.hg.run("restore", "copy")
    restored.load(numbered([3, 4]), contract=KEYED)
    restored.deliver(3)
    restored.hg.run("drop", "t")
    restored.load(numbered([5]), contract=with_columns(KEYLESS, extra=TEXT))
    restored.deliver(1)


@only(ClickHouse)
def test_a_keyed_table_is_a_view_of_one_replacing_table(site):
    site.load(numbered([1]), contract=KEYED)
    site.apply()
    site.run()
    site.command("resync")
    assert site.warehouse.tables("engine = 'View'") == ["t"]
    assert (
        len(site.warehouse.tables("engine = 'ReplacingMergeTree' AND name != '_headgate_progress'"))
        == 1
    )
    assert len(site.warehouse.tables()) == 3


@only(ClickHouse)
def test_a_wrong_password_is_told_and_not_shown(site):
    site.load(numbered([1]), contract=KEYED)
    site.apply()
    url = site.warehouse.env["WAREHOUSE_URL"]
    site.warehouse.env["WAREHOUSE_URL"] = url.replace(site.warehouse.secret, "wrong-4711")
    said = site.run(status=1).stderr
    assert "Authentication failed" in said and "wrong-4711" not in said


def stand_in(site):
    return site.warehouse.stand_in or pytest.skip("it needs the stand-in's help")


@only(Snowflake)
def test_slow_and_refused_requests_run_once(site):
    site.load(numbered([1]), contract=KEYLESS)
    site.apply()
    stand_in(site).obstacles = [429, 202, 202, 429, None, 503, None, 502]
    site.deliver(1)
    assert stand_in(site).obstacles == []


@only(Snowflake)
def test_only_the_registered_key_is_let_in(site):
    site.load(numbered([1]), contract=KEYED)
    site.apply()
    env = site.warehouse.env
    env["WAREHOUSE_KEY"] = to_pem(rsa.generate_private_key(65537, 2048))
    assert "JWT token is invalid" in site.run(status=1).stderr

    file = site.hg.write("key.p8", to_pem(site.warehouse.key, "open sesame"))
    env["PHRASE"] = "open sesame"
    site.apply(private_key=None, private_key_file=file, private_key_passphrase="${PHRASE}")
    site.deliver(1)
    env["PHRASE"] = "wrong"
    assert "passphrase is wrong" in site.run(status=1).stderr


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ({"url": "mysql://127.0.0.1/db"}, "postgresql://"),
        ({"tables": []}, "list the tables"),
        ({"reader": ["analyst"]}, "readers"),
        ({"warehouse": "small"}, "no such setting"),
        ({"url": "snowflake://me@account"}, "stage"),
    ],
)
def test_a_wrong_entry_is_refused(hg, entry, complaint):
    entry = {"url": "postgresql://127.0.0.1/db", "tables": ["t"], **entry}
    project = hg.write("headgate.yaml", {"destinations": {"out": entry}})
    assert complaint in hg.run("apply", project, status=2).stderr
