"""Homes that earlier versions wrote must open, and take more loads, for good."""

import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"


def versions(hg):
    return {row["id"]: row["v"] for row in hg.sql("SELECT id, v FROM orders")}


@pytest.mark.parametrize("name", ["home-v1"])
def test_an_old_home_still_works(hg, name):
    shutil.copytree(FIXTURES / name, hg.home)
    hg.run("verify")
    assert versions(hg) == {"a": 1, "b": 5, "d": 50}
    assert hg.sql(
        'SELECT gone, price, day, "at", score, tags, _load, _line, _extra'
        " FROM \"orders$lineage\" WHERE id = 'a'"
    ) == [
        {
            "gone": False,
            "price": 12.5,
            "day": "2024-01-31",
            "at": "2024-01-31T09:00:00Z",
            "score": 0.5,
            "tags": [1],
            "_load": 2,
            "_line": 2,
            "_extra": {"note": "extra"},
        }
    ]
    statuses = [load["status"] for load in hg.json("loads")]
    assert statuses == ["loaded", "partial", "partial", "undone", "held", "partial"]
    assert [reject["record"] for reject in hg.json("rejects", "orders")] == ["e,500,,,,,,,"]

    # These find the old keys, tombstone and erasure only if their encodings have not changed.
    (load,) = hg.load("orders", hg.write("new.csv", "id,v\na,2\nb,2\nc,2\nerased,2\n"))
    assert (load["loaded"], load["superseded"]) == (1, 3)
    hg.run("release", 5, status=3)
    hg.run("compact")
    hg.run("verify")
    assert versions(hg) == {"a": 2, "b": 5, "d": 50, "held": 1}
