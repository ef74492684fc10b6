"""How each type may be spelled, and what is rejected in place of a guess."""

from dataclasses import dataclass
from decimal import Decimal

import pytest


@dataclass
class Rejected:
    """Text that the message must have."""

    cause: str


INTEGER = {"type": "integer"}
NUMBER = {"type": "number"}
DECIMAL = {"type": "number", "format": "decimal", "precision": 6, "scale": 3}
TEXT = {"type": "string"}
DATE = {"type": "string", "format": "date"}
INSTANT = {"type": "string", "format": "date-time"}

CSV = {
    "integer": (
        INTEGER,
        {
            "4611686018427387907": 4611686018427387907,
            "-9223372036854775808": -9223372036854775808,
            " +12.0 ": 12,
            "\u22125": -5,
            "NULL": None,
            "\\N": None,
            '""': None,
            "9223372036854775808": Rejected("64-bit"),
            "1.23457E+11": Rejected("spreadsheet"),
            "1.5": Rejected("not an integer"),
            "12.000": Rejected("`thousandsMark`"),
            "1200.000": 1200,
            "(5)": Rejected("minus in front"),
            "5 kg": Rejected("no unit"),
            '"1,234"': Rejected("`thousandsMark`"),
            "NA": Rejected("`nullValues`"),
        },
    ),
    "grouped integer": (INTEGER | {"thousandsMark": ","}, {"12.000": 12, '"12,000"': 12000}),
    "number": (
        NUMBER,
        {
            "0.1": Decimal("0.1"),
            "-.5e3": -500,
            "53.7330595482546": Decimal("53.7330595482546"),
            "NaN": Rejected("not a number"),
            "-Infinity": Rejected("not a number"),
            "1e999": Rejected("range"),
            '"12,50"': Rejected("`decimalMark`"),
        },
    ),
    "marks": (
        NUMBER | {"decimalMark": ",", "thousandsMark": ".", "nullValues": ["-"]},
        {
            '"1.234.567,5"': Decimal("1234567.5"),
            "1.234": 1234,
            '"12,5"': Decimal("12.5"),
            "-": None,
            "1.5": Rejected("`decimalMark`"),
            "0.123": Rejected("`decimalMark`"),
        },
    ),
    "decimal": (
        DECIMAL,
        {
            "3": Decimal(3),
            "3.075": Decimal("3.075"),
            "-999.9990": Decimal("-999.999"),
            "3.0751": Rejected("`scale`"),
            "1000": Rejected("`precision`"),
        },
    ),
    "boolean": (
        {"type": "boolean"},
        dict.fromkeys(["TRUE", "t", "Yes", "y", "1"], True)
        | dict.fromkeys(["False", "F", "no", "N", "0"], False)
        | {"2": Rejected("not a boolean")},
    ),
    "text": (
        TEXT,
        {"00420": "00420", "NA": "NA", "NULL": "NULL", " a ": " a ", '""': "", "": None}
        | {'5" pipe': '5" pipe', '"a ""b"""': 'a "b"', 'a""b': 'a""b'},
    ),
    "styled text": (TEXT | {"trim": True, "nullValues": ["NA"]}, {" a ": "a", " NA": None}),
    "date": (
        DATE,
        dict.fromkeys(
            ["2024-01-31", "2024/01/31", "31 Jan 2024", '"Jan 31, 2024"', "2024-01-31 00:00:00"],
            "2024-01-31",
        )
        | {
            "01/02/2024": Rejected("`dateFormat`"),
            "2031-02-30": Rejected("not a date"),
            "45322": Rejected("day number"),
            "2024-01-31 09:00": Rejected("time of day"),
        },
    ),
    "date format": (
        DATE | {"dateFormat": "%d/%m/%Y"},
        {
            "01/02/2024": "2024-02-01",
            "2024-01-02": "2024-01-02",
            "01/13/2024": Rejected("%d/%m/%Y"),
        },
    ),
    "instant": (
        INSTANT,
        dict.fromkeys(
            [
                "2031-05-04T01:30:00+05:30",
                "2031-05-04 01:30+0530",
                "2031-05-03 22:00:00+02",
                "2031/05/03 20:00:00.0000000 UTC",
            ],
            "2031-05-03T20:00:00Z",
        )
        | {
            "2031-05-04 01:30": Rejected("`timezone`"),
            "2031-05-04T01:30:00.1234567Z": Rejected("microsecond"),
            "2016-12-31T23:59:60Z": Rejected("leap second"),
        },
    ),
    "time zone": (
        INSTANT | {"timezone": "Europe/Oslo"},
        {
            "2031-05-04 01:30": "2031-05-03T23:30:00Z",
            "2031-01-04 1:30 PM": "2031-01-04T12:30:00Z",
            "2031-01-04T01:30:00Z": "2031-01-04T01:30:00Z",
            "2024-03-31 02:30": Rejected("skipped"),
            "2024-10-27 02:30": Rejected("twice"),
        },
    ),
    "object": (
        {"type": "object"},
        {
            '"{""Red"":1,""red"":4611686018427387907}"': {"Red": 1, "red": 4611686018427387907},
            "{}": {},
            "NULL": None,
            '"{""w"":}"': Rejected("not JSON"),
            "[]": Rejected("object"),
        },
    ),
}

JSON = {
    "integer": (
        INTEGER,
        {"7.0": 7, "1e3": 1000, '"7"': Rejected("string"), "7.5": Rejected("not an integer")}
        | {"9223372036854775808": Rejected("64-bit"), "true": Rejected("boolean")},
    ),
    "text": (
        TEXT,
        {'""': "", "null": None, '"\\ud83d\\ude00\\n"': "😀\n", "7": Rejected("number")},
    ),
    "decimal": (DECIMAL, {"3075e-3": Decimal("3.075"), "3.0751": Rejected("`scale`")}),
    "date": (DATE, {'"2024-01-31"': "2024-01-31", '"31 Jan 2024"': Rejected("not a date")}),
    "instant": (
        INSTANT,
        {
            '"2031-05-04 01:30:00.5+05:30"': "2031-05-03T20:00:00.5Z",
            '"2031-05-04T01:30:00"': Rejected("`timezone`"),
            '""': Rejected("not a timestamp"),
        },
    ),
    "any": (
        {},
        {
            '{"tags":{"Red":1,"red":2}}': {"tags": {"Red": 1, "red": 2}},
            "[4611686018427387907]": [4611686018427387907],
            '"text"': "text",
        },
    ),
}


def check(hg, name, content, schema, cases):
    contract = {"type": "object", "properties": {"id": INTEGER, "v": schema}}
    zone = {"TZ": "America/Denver"}
    hg.load("t", hg.write(name, content), contract=contract, status=None, env=zone)
    stored = hg.run("--json", "sql", "SELECT id, v FROM t", env=zone).exact_rows
    values = {row["id"]: row["v"] for row in stored}
    messages = iter(hg.json("rejects", "t"))
    for number, (written, expected) in enumerate(cases.items()):
        if isinstance(expected, Rejected):
            assert number not in values, written
            reject = next(messages)
            assert reject["column"] == "v", written
            assert expected.cause in reject["message"], written
        else:
            assert values.get(number, "rejected") == expected, written


@pytest.mark.parametrize("kind", CSV)
def test_csv_cells(hg, kind):
    schema, cases = CSV[kind]
    lines = "".join(f"{number},{cell}\n" for number, cell in enumerate(cases))
    check(hg, "t.csv", "id,v\n" + lines, schema, cases)


@pytest.mark.parametrize("kind", JSON)
def test_json_values(hg, kind):
    schema, cases = JSON[kind]
    lines = "".join(f'{{"id":{number},"v":{value}}}\n' for number, value in enumerate(cases))
    check(hg, "t.json", lines, schema, cases)


def test_a_late_fraction_keeps_its_digits(hg):
    contract = {"type": "object", "properties": {"v": DECIMAL}}
    hg.load("t", hg.write("t.csv", "v\n" + "3\n" * 5000 + "3.075\n"), contract=contract)
    assert hg.value("SELECT sum(v)::VARCHAR FROM t") == "15003.075"


def test_empty_quotes_are_null_where_every_cell_is_quoted(hg):
    contract = {"type": "object", "properties": {"id": INTEGER, "v": TEXT}}
    hg.load("t", hg.write("t.csv", 'id,v\n"1",""\n2,""\n'), contract=contract)
    assert hg.sql("SELECT v FROM t ORDER BY id") == [{"v": None}, {"v": ""}]


def test_json_is_kept_as_sent(hg):
    sent = '{ "b": 1.50, "a": "\\u00e9" }'
    contract = {"type": "object", "properties": {"v": {"type": "object"}}}
    hg.load("t", hg.write("t.json", f'{{"v": {sent}}}\n'), contract=contract)
    assert hg.value("SELECT '' || v::VARCHAR FROM t") == sent
