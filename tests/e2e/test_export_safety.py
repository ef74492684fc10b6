"""An export neither overwrites other files nor passes for data."""

import pytest

CONTRACT = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 0}}}


@pytest.fixture(autouse=True)
def one_reject(hg):
    hg.load("t", hg.write("a.csv", "n\n1\n-2\n"), contract=CONTRACT, status=3)


def test_only_an_earlier_export_is_overwritten(hg):
    for path in (hg.folder / "a.csv", hg.home / "catalog.sqlite"):
        before = path.read_bytes()
        refusal = hg.run("rejects", "t", "--export", path, status=1)
        assert "not an earlier export" in refusal.stderr
        assert path.read_bytes() == before
    hg.run("rejects", "t", "--export", "-", status=2)
    for _ in range(2):
        assert hg.json("rejects", "t", "--export", "fixes.csv")[0]["rejects"] == 1


@pytest.mark.parametrize("name", ["fixes.csv", "fixes.jsonl"])
def test_an_export_is_replayed_and_never_loaded(hg, name):
    hg.run("rejects", "t", "--export", name)
    hg.write(name, (hg.folder / name).read_bytes().replace(b"-2", b"2"))
    (entry,) = hg.load("t", name, status=1)
    assert "replay --from" in entry["message"]
    hg.run("replay", "t", "--from", name)
    assert hg.sql("FROM t ORDER BY n") == [{"n": 1}, {"n": 2}]
