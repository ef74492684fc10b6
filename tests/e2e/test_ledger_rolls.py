"""Old entries of streams and requests are packed, in either kind of catalog."""

import sqlite3
from contextlib import closing

import psycopg
import pytest
from peers.postgres import postgres_url  # noqa: F401
from peers.s3 import s3  # noqa: F401
from sharing import KEYED, aws, shared  # noqa: F401

ENTRIES = 2100


@pytest.mark.parametrize("kind", ["hg", "shared"])
def test_packed_entries_are_listed_and_verified_as_before(request, kind):
    hg = request.getfixturevalue(kind)

    def in_catalog(sql):
        if kind == "hg":
            with closing(sqlite3.connect(hg.home / "catalog.sqlite")) as database, database:
                return database.execute(sql).fetchall()
        with psycopg.connect(hg.home, options="-c search_path=headgate") as database:
            cursor = database.execute(sql)
            return cursor.fetchall() if cursor.description else []

    names = [hg.write(f"in/{n:04}.jsonl", [{"id": n % 1000, "v": n}]) for n in range(ENTRIES)]
    hg.load("t", *names, contract=KEYED)
    # As if they had come through pipes, long ago.
    in_catalog("UPDATE loads SET path = '', arrived_at = id")
    in_catalog("UPDATE commits SET made_at = id")
    before = hg.json("loads", "t")

    assert hg.json("compact")[0]["rows_dropped"] == ENTRIES - 1000
    assert in_catalog("SELECT count(*) FROM loads") == [(ENTRIES - 2048,)]
    assert in_catalog("SELECT sum(length(entries)) FROM ledger_rolls")[0][0] < 50 * 2048
    assert hg.json("loads", "t") == before
    assert hg.json("loads", "--last", "60") == before[-60:]
    assert hg.sql("SELECT _file FROM t$lineage WHERE id = 500") == [{"_file": "in/1500.jsonl"}]
    assert "before the table's history begins" in hg.run("undo", "7", status=1).stderr
    assert hg.json("erase", "t", "--key", "500")[0]["rows"] == 1
    hg.run("verify")
