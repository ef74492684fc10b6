"""Real files, against answers computed with Python's csv and json."""

import csv
import json

import pyarrow.parquet as pq


def load(hg, shared_data, name, status=0):
    path = shared_data / "public" / name
    (entry,) = hg.load("t", path, contract=path.with_suffix(".contract.json"), status=status)
    return entry["read"], entry["loaded"], entry["rejected"]


def read_by_pyarrow(hg, column):
    tables = (pq.read_table(path) for path in hg.home.rglob("*.parquet"))
    return [
        v for table in tables if column in table.schema.names for v in table[column].to_pylist()
    ]


def test_congress(hg, shared_data):
    assert load(hg, shared_data, "congress.csv") == (29120, 29120, 0)
    assert hg.sql("SELECT sum(age_days) AS days, min(birthday) AS born FROM t") == [
        {"days": 571502906, "born": "1835-06-10"}
    ]
    assert sum(read_by_pyarrow(hg, "age_days")) == 571502906
    assert min(read_by_pyarrow(hg, "birthday")).isoformat() == "1835-06-10"


def test_zip_codes_keep_their_zeros(hg, shared_data):
    assert load(hg, shared_data, "zipcodes.csv") == (42049, 42049, 0)
    assert hg.value("SELECT count(*) FROM t WHERE zip_code LIKE '0%'") == 3256
    with (shared_data / "public/zipcodes.csv").open(newline="") as file:
        sent = sorted(row["zip_code"] for row in csv.DictReader(file))
    assert sorted(read_by_pyarrow(hg, "zip_code")) == sent


def test_earthquakes(hg, shared_data):
    assert load(hg, shared_data, "earthquakes.json", status=3) == (1707, 1663, 44)
    assert hg.value("SELECT sum(properties.sig::BIGINT) FROM t") == 104666
    assert sum(json.loads(text)["sig"] for text in read_by_pyarrow(hg, "properties")) == 104666
    rejects = hg.json("rejects", "t")
    assert {row["rule"] for row in rejects} == {"minimum"}
    assert all(json.loads(row["record"])["properties"]["mag"] < 0 for row in rejects)
