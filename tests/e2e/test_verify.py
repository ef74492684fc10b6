"""`verify` must name each kind of damage, so each is done on purpose."""

import sqlite3
from contextlib import closing

import pytest

CONTRACT = {
    "type": "object",
    "primaryKey": ["id"],
    "properties": {"id": {"type": "integer"}, "v": {"type": "integer"}},
}


@pytest.fixture
def home(hg):
    hg.load("t", hg.write("a.csv", "id,v\n1,1\n2,1\nx,1\n"), contract=CONTRACT, status=3)
    hg.load("t", hg.write("b.csv", "id,v\n2,2\n"))
    hg.run("verify")
    return hg.home


def change_catalog(home, script):
    with closing(sqlite3.connect(home / "catalog.sqlite")) as catalog:
        catalog.executescript(script)


def complaint(hg):
    outcome = hg.run("verify", status=1)
    return outcome.stdout + outcome.stderr


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        ("DELETE FROM deletes; UPDATE files SET deleted_rows = 0", "live but superseded"),
        ("UPDATE files SET deleted_rows = 0", "deleted rows disagree"),
        ("UPDATE deletes SET positions = substr(positions, 2)", "the deletes of file"),
        ("DELETE FROM files WHERE load_min = 2", "deleted but should be live"),
        ("DELETE FROM files WHERE load_min = 2", "load 2 wrote 1 rows, but 0 are stored"),
        ("DELETE FROM files WHERE kind = 'rejects'", "load 1 rejected 1 rows, but 0 are stored"),
        ("DELETE FROM loads WHERE id = 2", "load 2 is not in the ledger"),
        ("UPDATE loads SET rows_read = 9 WHERE id = 1", "load 1 read 9 rows"),
        ("UPDATE contracts SET contract = replace(contract, 'v', 'w')", "contract of"),
        ("DELETE FROM commits WHERE id = 2", "missing commits"),
    ],
)
def test_damage_to_the_catalog_is_named(hg, home, damage, expected):
    change_catalog(home, damage)
    assert expected in complaint(hg)


def test_a_damaged_catalog_page_is_named(hg, home):
    change_catalog(home, "PRAGMA wal_checkpoint(TRUNCATE)")
    with (home / "catalog.sqlite").open("r+b") as catalog:
        catalog.seek(-4096, 2)
        catalog.write(b"\xff" * 64)
    assert "catalog.sqlite is damaged" in complaint(hg)


def test_every_missing_or_short_file_is_named(hg, home):
    missing, short, *_ = (home / "tables/1").glob("*.parquet")
    missing.unlink()
    short.write_bytes(short.read_bytes()[:10])
    found = complaint(hg)
    assert f"{missing.name} is missing" in found
    assert f"{short.name} is damaged: it has 10 bytes" in found


def test_repair_rebuilds_indexes(hg, home):
    missing, *damaged = (home / "tables/1").glob("*.index")
    missing.unlink()
    for path in damaged:
        path.write_bytes(b"damaged")
    assert f"{missing.name} is missing" in complaint(hg)
    assert hg.run("verify", "--repair").stderr.count("Rebuilt") == 1 + len(damaged)


def test_a_newer_format_is_refused_and_left_alone(hg, home):
    change_catalog(home, "PRAGMA user_version = 1000")
    before = (home / "catalog.sqlite").read_bytes()
    for command in (["tables"], ["load", "t", "a.csv", "--contract", "contract.json"]):
        assert "newer Headgate" in hg.run(*command, status=1).stderr
    assert (home / "catalog.sqlite").read_bytes() == before
