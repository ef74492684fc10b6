"""Backups, restores and homes that move."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

CONTRACT = {
    "type": "object",
    "primaryKey": ["id"],
    "maxRejected": 1,
    "properties": {"id": {"type": "integer"}, "v": {"type": "integer"}},
}
ROWS = "SELECT id, v FROM t ORDER BY id"


@pytest.fixture(autouse=True)
def history(hg):
    """Two loads that compaction has merged, and a third that is held."""
    hg.load("t", hg.write("a.csv", "id,v\n1,1\n2,1\nx,1\n"), contract=CONTRACT, status=3)
    hg.load("t", hg.write("b.csv", "id,v\n2,2\n"))
    hg.load("t", hg.write("c.csv", "id,v\n3,3\nx,3\ny,3\n"), status=1)
    hg.run("compact")


def assert_is_whole(hg):
    hg.run("verify")
    assert hg.sql(ROWS) == [{"id": 1, "v": 1}, {"id": 2, "v": 2}]
    assert hg.load("t", "b.csv")[0]["status"] == "duplicate"
    hg.run("undo", 2)
    hg.run("release", 3, status=3)
    assert hg.sql(ROWS) == [{"id": 1, "v": 1}, {"id": 2, "v": 1}, {"id": 3, "v": 3}]
    assert len(hg.json("rejects", "t")) == 3


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_restored_home_has_the_rows_ledger_history_and_held_loads(hg):
    hg.run("backup", "backups/monday")
    backup = contents(hg.folder / "backups/monday")
    shutil.rmtree(hg.home)
    hg.run("restore", "backups/monday")
    assert_is_whole(hg)
    assert contents(hg.folder / "backups/monday") == backup


def test_a_moved_home_works(hg):
    hg.home.rename(hg.folder / "it's [moved] *é")
    assert_is_whole(hg.at("it's [moved] *é"))


def test_nothing_is_overwritten(hg):
    hg.run("backup", "copy")
    assert "not empty" in hg.run("backup", "copy", status=1).stderr
    assert "not empty" in hg.run("restore", "copy", status=1).stderr
    assert "no finished backup" in hg.at("new").run("restore", ".", status=1).stderr
    assert_is_whole(hg)


def test_damage_is_not_copied(hg):
    hg.run("backup", "copy")
    damaged = next((hg.folder / "copy/tables/1").iterdir())
    damaged.write_bytes(damaged.read_bytes()[::-1])
    assert damaged.name in hg.at("new").run("restore", "copy", status=1).stderr
    assert not list((hg.folder / "new").iterdir())


def test_a_backup_beside_loads_and_compaction_is_of_one_moment(hg):
    def keep_loading():
        for version in range(10, 25):
            hg.load("t", hg.write(f"{version}.csv", f"id,v\n1,{version}\n2,{version}\n"))
            hg.run("compact")

    hg.load("t", hg.write("9.csv", "id,v\n1,9\n2,9\n"))
    with ThreadPoolExecutor() as pool:
        loading = pool.submit(keep_loading)
        for number in range(8):
            hg.run("backup", f"copy{number}")
            hg.run("verify")
        loading.result()
    for copy in (hg.at(f"copy{number}") for number in range(8)):
        copy.run("verify")
        newest = int(copy.json("loads")[-1]["file"].removesuffix(".csv"))
        assert copy.sql(ROWS) == [{"id": 1, "v": newest}, {"id": 2, "v": newest}]
