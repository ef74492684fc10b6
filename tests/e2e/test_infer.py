"""`infer`: the draft, its notes, and that the files load under it unchanged."""

import gzip
import itertools
import json
from decimal import Decimal

import pytest

TEXT = {"type": "string"}
DATE = {"type": "string", "format": "date"}
INSTANT = {"type": "string", "format": "date-time"}


def decimal(precision, scale, **settings):
    shape = {"precision": precision, "scale": scale}
    return {"type": "number", "format": "decimal", **shape, **settings}


def infer_and_load(hg, *files, options=(), status=0):
    """Returns the draft and the notes, once every record has loaded into the table `t`."""
    outcome = hg.run("infer", *files, *options, status=status)
    loads = hg.load("t", *files, contract=hg.write("draft.json", outcome.stdout), status=status)
    if status == 0:
        assert [load["loaded"] for load in loads] == [load["read"] for load in loads]
    return json.loads(outcome.stdout), outcome.stderr


def stored(hg):
    rows = hg.run("--json", "sql", 'SELECT v FROM "t$lineage" ORDER BY _load, _line').exact_rows
    return [row["v"] for row in rows]


def column_of(hg, *cells):
    lines = "".join(f"{at};{cell}\n" for at, cell in enumerate(cells))
    return hg.write("a.csv", "id;v\n" + lines)


@pytest.mark.parametrize(
    ("cells", "schema", "values"),
    [
        (["7", "", "NULL", "-9223372036854775808"], {"type": "integer"}, [7, None, None, -(2**63)]),
        (["0", "1"], {"type": "integer"}, [0, 1]),
        (["10001", "00501"], TEXT, None),
        (["+4712345678", "+4787654321"], TEXT, None),
        (["12E3", "1204"], TEXT, None),
        (["1", "9223372036854775808"], decimal(38, 0), [1, 2**63]),
        (["1" * 39, "2"], TEXT, None),
        (["3", "0.25", "1e-7"], {"type": "number"}, [3, Decimal("0.25"), Decimal("1e-7")]),
        (["1.10", "20.00"], decimal(18, 2), [Decimal("1.1"), 20]),
        (["9007199254740993", "0.5"], decimal(38, 1), [2**53 + 1, Decimal("0.5")]),
        (["12,5", "3"], {"type": "number", "decimalMark": ","}, [Decimal("12.5"), 3]),
        (["1.234,50"], decimal(18, 2, decimalMark=",", thousandsMark="."), [Decimal("1234.5")]),
        (["1,234,567", "8"], {"type": "integer", "thousandsMark": ","}, [1234567, 8]),
        (["Yes", "no"], {"type": "boolean"}, [True, False]),
        (["F", "F"], TEXT, None),
        (["2024-01-31", "1 Feb 2024"], DATE, ["2024-01-31", "2024-02-01"]),
        (["2024-01-31", "2024-02-30"], TEXT, None),
        (
            ["1/2/2024", "31/1/2024"],
            {**DATE, "dateFormat": "%d/%m/%Y"},
            ["2024-02-01", "2024-01-31"],
        ),
        (
            ["1/2/2024", "1/31/2024"],
            {**DATE, "dateFormat": "%m/%d/%Y"},
            ["2024-01-02", "2024-01-31"],
        ),
        (["2024-01-31T10:00:00+01:00"], INSTANT, ["2024-01-31T09:00:00Z"]),
        (["2024-01-31T10:00:00.123456789Z"], TEXT, None),
        (['"{""a"": 1}"', "[]"], {"type": ["object", "array"]}, [{"a": 1}, []]),
        (["{}", "{oops}"], TEXT, None),
    ],
)
def test_a_csv_column_gets_the_narrowest_type_that_changes_nothing(hg, cells, schema, values):
    draft, _ = infer_and_load(hg, column_of(hg, *cells))
    assert draft["properties"]["v"] == schema
    assert stored(hg) == (values or cells)


@pytest.mark.parametrize(
    ("cells", "phrase"),
    [
        (["01/02/2024", "03/04/2024"], '"%d/%m/%Y" or "%m/%d/%Y"'),
        (["1,234", "5"], "decimalMark or thousandsMark"),
        (["1", "2", "Total"], "sums the others"),
        (["1", "NA"], '"nullValues": ["NA"]'),
    ],
)
def test_what_the_data_cannot_decide_stays_text_with_a_note(hg, cells, phrase):
    draft, notes = infer_and_load(hg, column_of(hg, *cells))
    assert phrase in notes
    assert phrase in draft["properties"]["v"]["$comment"]
    assert stored(hg) == cells


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("id;v\n1;1.234\n2;12.500\n", "taken for the decimal mark"),
        ("1,2.5,x\n2,3.5,y\n", "put a header above it"),
        ("Sales, Q1, 2024\nid,name,qty\n1,a,5\n", "is a title"),
    ],
)
def test_a_reading_that_may_be_wrong_is_noted(hg, text, phrase):
    assert phrase in hg.run("infer", hg.write("a.csv", text)).stderr
    assert phrase not in hg.run("infer", hg.write("b.csv", "id;v\n1;1.234\n2;12.5\n")).stderr


def test_a_point_is_in_doubt_beside_decimal_commas(hg):
    draft, notes = infer_and_load(hg, hg.write("a.csv", "price;v\n1,5;1.234\n"))
    assert draft["properties"]["v"]["type"] == "string"
    assert "1.234" in notes


@pytest.mark.parametrize(
    ("options", "zone", "hour"),
    [((), "UTC", "10"), (("--timezone", "Europe/Oslo"), "Europe/Oslo", "09")],
)
def test_the_zone_of_local_times_is_written_out(hg, options, zone, hour):
    draft, notes = infer_and_load(hg, column_of(hg, "2024-01-31 10:00"), options=options)
    assert draft["properties"]["v"] == {**INSTANT, "timezone": zone}
    assert ("UTC is assumed" in notes) == (not options)
    assert stored(hg) == [f"2024-01-31T{hour}:00:00Z"]


@pytest.mark.parametrize(
    ("values", "schema"),
    [
        ([1, None], {"type": "integer"}),
        (["7", "8"], TEXT),
        ([True, True], {"type": "boolean"}),
        (["2024-01-31"], DATE),
        ([{"a": [1]}], {"type": "object"}),
        ([7, "7"], {"type": ["string", "number"]}),
        ([10**40 + 1], {}),
    ],
)
def test_json_values_keep_their_types(hg, values, schema):
    draft, _ = infer_and_load(hg, hg.write("a.json", [{"v": value} for value in values]))
    assert draft["properties"]["v"] == schema
    assert stored(hg) == values


def test_the_last_row_of_a_large_file_counts_at_any_thread_count(hg):
    rows = "".join(f"{at},{at},{at % 7},x{at}\n" for at in range(150_000))
    name = hg.write("a.csv.gz", gzip.compress(f"id,zip,qty,ref\n{rows}5,00501,,y\n".encode()))
    draft, _ = infer_and_load(hg, name)
    assert draft["properties"]["zip"] == TEXT
    assert draft["primaryKey"] == ["ref"]
    assert draft["required"] == ["id", "zip", "ref"]
    assert json.loads(hg.run("infer", name, "--threads", 1).stdout) == draft


@pytest.mark.parametrize(
    ("files", "key"),
    [
        (["name,id\na,1\nb,2\n"], ["id"]),
        (["order_id,line,qty\n1,1,5\n1,2,5\n"], ["order_id", "line"]),
        (["id,qty\n1,5\n", "id,qty\n1,6\n"], None),
        (["id,qty\n1,5\n,6\n"], None),
        ([",city,qty\n0,Oslo,5\n1,Oslo,5\n"], None),
        (["id,qty\n1,5\n 1,6\n"], None),
        (["id,qty\n1,5\n2,5\n", "qty\n"], None),
    ],
)
def test_a_key_is_unique_across_all_files(hg, files, key):
    draft, _ = infer_and_load(hg, *(hg.write(f"{at}.csv", text) for at, text in enumerate(files)))
    assert draft.get("primaryKey") == key


def grid(*sizes):
    """A row for each combination of values, after a column that never varies."""
    header = ",".join(f"c{at}" for at in range(len(sizes)))
    rows = itertools.product(*(range(size) for size in sizes))
    return f"same,{header}\n" + "".join(f"x,{','.join(map(str, row))}\n" for row in rows)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (grid(20, 1, 30), ["c0", "c2"]),
        (grid(50, 60, 70), ["c0", "c1", "c2"]),
        (grid(50, 60, 70) + "x,0,0,0\n", None),
        (grid(20, 30) + "x,99,\n", None),
        (grid(5, 5, 5, 5), None),
        ("a,b\n" + "".join(f"{at // 2},{at % 499}\n" for at in range(998)), None),
    ],
    ids=["two", "three", "last row repeats", "null", "four", "unique by chance"],
)
def test_a_composite_key_is_unique_and_not_by_chance(hg, text, key):
    draft, _ = infer_and_load(hg, hg.write("a.csv", text))
    assert draft.get("primaryKey") == key


def test_files_of_both_formats_share_columns(hg):
    csv = hg.write("a.csv", "Monthly report\n\nOrder ID,paid,_line\n1,1,a\n2,0,b\n")
    records = hg.write("b.jsonl", [{"order_id": 3, "PAID": True, "note": "x"}])
    draft, notes = infer_and_load(hg, csv, records)
    assert draft["properties"] == {
        "order_id": {"type": "integer"},
        "PAID": {"type": "boolean"},
        "source_line": {**TEXT, "aliases": ["_line"]},
        "note": TEXT,
    }
    assert "fileFormat" not in draft
    assert "_line" in notes
    assert hg.value('SELECT count(_extra) FROM "t$lineage"') == 0


def test_the_character_set_is_never_guessed(hg):
    name = hg.write("a.csv", "id,v\n1,café\n".encode("cp1252"))
    assert "--encoding" in hg.run("infer", name, status=3).stderr
    header = hg.write("b.csv", "id,Größe\n1,2\n".encode("cp1252"))
    assert "--encoding" in hg.run("infer", header, status=1).stderr
    assert "not a character set" in hg.run("infer", name, "--encoding", "ansi", status=2).stderr
    draft, _ = infer_and_load(hg, name, options=("--encoding", "windows-1252"))
    assert draft["encoding"] == "windows-1252"
    assert stored(hg) == ["café"]


def test_records_that_no_contract_takes_are_named(hg):
    _, notes = infer_and_load(hg, hg.write("a.json", '{"v":1}\n{oops\n{"v":2}\n'), status=3)
    assert "1 of 3 records would be rejected. The first is on line 2" in notes
    assert stored(hg) == [1, 2]


@pytest.mark.parametrize(
    ("name", "content", "phrase"),
    [
        ("a.csv", "Qty,qty\n1,2\n", "twice"),
        ("a.csv", "", "no header"),
        ("a.json", "[1, 2]", "no record has a field"),
        ("a.json", "{'v': 1}\n", "The first is on line 1"),
        ("a.json", [{f"k{at}": 1} for at in range(2001)], "2,000 columns"),
    ],
    ids=["repeated name", "empty", "no objects", "not JSON", "too wide"],
)
def test_a_file_with_no_usable_columns_fails(hg, name, content, phrase):
    assert phrase in hg.run("infer", hg.write(name, content), status=1).stderr


@pytest.mark.parametrize("name", ["congress.csv", "zipcodes.csv", "earthquakes.json"])
def test_public_files_load_under_their_drafts(hg, shared_data, name):
    draft, _ = infer_and_load(hg, shared_data / "public" / name)
    if name == "congress.csv":
        assert draft["primaryKey"] == ["congress", "bioguide_id"]
    if name == "zipcodes.csv":
        assert draft["primaryKey"] == ["zip_code"]
        assert hg.value("SELECT count(*) FROM t WHERE zip_code LIKE '0%'") == 3256
