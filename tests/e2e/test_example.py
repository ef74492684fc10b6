"""The example that the README begins with."""

import shutil
from datetime import UTC, date, datetime

import pyarrow.parquet as pq
import pytest
from conftest import ROOT

CONTRACT = "users/contract.json"


@pytest.fixture(autouse=True)
def example(hg):
    shutil.copytree(ROOT / "examples/users", hg.folder / "users")


@pytest.mark.parametrize(
    "inputs", [["users"], ["users/users.csv", "users/contract.json", "users/users.json"]]
)
def test_both_formats_load_and_the_contract_is_not_taken_for_data(hg, inputs):
    outcome = hg.run("load", "users", *inputs, "--contract", CONTRACT, "--json")
    assert [(row["file"], row["status"], row["loaded"]) for row in outcome.rows] == [
        ("users/users.csv", "loaded", 3),
        ("users/users.json", "loaded", 2),
    ]
    assert "users/contract.json is the contract" in outcome.stderr
    assert hg.sql("FROM users WHERE user_id = 5") == [
        {
            "user_id": 5,
            "name": "fjord",
            "email": "fjord@example.com",
            "birth_date": "1995-09-17",
            "is_active": True,
            "created_at": "2024-05-19T10:00:00Z",
            "last_login": None,
            "profile": {"theme": "dark"},
        }
    ]
    assert hg.value("SELECT count(*) FROM users WHERE profile->>'theme' = 'dark'") == 3


def test_a_second_run_changes_nothing(hg):
    hg.load("users", "users", contract=CONTRACT)
    before = hg.sql("FROM users$lineage ORDER BY user_id")
    again = hg.load("users", "users", contract=CONTRACT)
    assert [row["status"] for row in again] == ["duplicate", "duplicate"]
    assert hg.sql("FROM users$lineage ORDER BY user_id") == before


def test_pyarrow_reads_the_files(hg):
    hg.load("users", "users", contract=CONTRACT)
    files = hg.home.rglob("*.parquet")
    rows = {row["user_id"]: row for path in files for row in pq.read_table(path).to_pylist()}
    assert sorted(rows) == [1, 2, 3, 4, 5]
    assert rows[3]["birth_date"] == date(2000, 2, 29)
    assert rows[3]["created_at"] == datetime(2024, 3, 21, 6, 15, tzinfo=UTC)
    assert rows[5]["last_login"] is None
    assert rows[5]["profile"] == '{"theme":"dark"}'
