"""How `sql` prints values."""

import csv
import io
import random
import struct

import pytest

PRINTED = {
    "sum(9223372036854775807) FROM range(2)": "18446744073709551614",
    "'-170141183460469231731687303715884105728'::HUGEINT": str(-(2**127)),
    "'340282366920938463463374607431768211455'::UHUGEINT": str(2**128 - 1),
    f"'{-(7**90)}'::BIGNUM": str(-(7**90)),
    "0::BIGNUM": "0",
    "18446744073709551615::UBIGINT": "18446744073709551615",
    "(-128)::TINYINT": "-128",
    "-0.05::DECIMAL(4,2)": "-0.05",
    "12::DECIMAL(12,2)": "12.00",
    "12345678901234567890.123456789012345678": "12345678901234567890.123456789012345678",
    "0.1::DOUBLE + 0.2::DOUBLE": "0.30000000000000004",
    "3::DOUBLE": "3.0",
    "1e300": "1e+300",
    "0.1::FLOAT": "0.1",
    "'nan'::DOUBLE": '"NaN"',
    "'-inf'::DOUBLE": '"-Infinity"',
    "true": "true",
    "NULL": "null",
    "''": '""',
    "'a\"\\' || chr(10) || 'é'": r'"a\"\\\né"',
    "DATE '0987-06-05'": '"0987-06-05"',
    "'infinity'::DATE": '"infinity"',
    "TIMESTAMPTZ '2024-01-31 10:00:00+01'": '"2024-01-31T09:00:00Z"',
    "TIMESTAMPTZ '1969-12-31 23:59:59.25Z'": '"1969-12-31T23:59:59.25Z"',
    "TIMESTAMP '1969-12-31 23:59:59.000001'": '"1969-12-31T23:59:59.000001"',
    "TIMESTAMP_NS '2024-01-31 09:00:00.123456789'": '"2024-01-31T09:00:00.123456789"',
    "TIMESTAMP_S '2024-01-31 09:00:00'": '"2024-01-31T09:00:00"',
    "TIME '09:30:00.5'": '"09:30:00.5"',
    "TIMETZ '09:30:00-03:30'": '"09:30:00-03:30"',
    "INTERVAL '14 months 1 day -90 minutes'": '"1 year 2 months 1 day -01:30:00"',
    "INTERVAL 2562047 HOURS": '"2562047:00:00"',
    "INTERVAL 3000001 HOURS": '"125000 days 01:00:00"',
    "{'a': [NULL, to_hours(-3000001)]}": '{"a":[null,"-125000 days -01:00:00"]}',
    "MAP {1: array_value(to_hours(0), to_hours(3000000))}": '{"1":["00:00:00","125000 days"]}',
    "union_value(a := to_hours(3000000))": '"125000 days"',
    "INTERVAL 0 DAY": '"00:00:00"',
    "'f0e1d2c3-0000-4000-8000-00000000000a'::UUID": '"f0e1d2c3-0000-4000-8000-00000000000a"',
    r"'a\xFF'::BLOB": r'"a\\xFF"',
    "'0010000001'::BIT": '"0010000001"',
    "'b'::ENUM('a', 'b')": '"b"',
    "[[1, NULL], NULL, []]": "[[1,null],null,[]]",
    "[1, 2]::INT[2]": "[1,2]",
    "{'d': DATE '2024-01-31', 'j': '[1]'::JSON, 'n': 5::HUGEINT}": (
        '{"d":"2024-01-31","j":[1],"n":5}'
    ),
    "MAP {1: [true], 2: NULL}": '{"1":[true],"2":null}',
    "[union_value(n := 2)::UNION(s TEXT, n INT), union_value(s := 'x'), NULL]": '[2,"x",null]',
    r"""'{ "a b" :' || chr(10) || ' [1.10, "x\\" ] }'""": r'"{ \"a b\" :\n [1.10, \"x\\\\\" ] }"',
    r"""('{ "a b" :' || chr(10) || ' [1.10, "x\\" ] }')::JSON""": r'{"a b":[1.10,"x\\"]}',
    "'[NaN]'::JSON": '"[NaN]"',
}


@pytest.fixture(autouse=True)
def home(hg):
    hg.load(
        "t", hg.write("t.json", [{"a": 1}]), contract={"type": "object", "properties": {"a": {}}}
    )


def test_each_type_as_json(hg):
    script = ";".join(f"SELECT (SELECT {value}) AS v" for value in PRINTED)
    lines = hg.run("sql", script, "--json").stdout.splitlines()
    assert dict(zip(PRINTED, lines, strict=True)) == {
        value: f'{{"v":{text}}}' for value, text in PRINTED.items()
    }


def test_every_type_that_duckdb_has_prints_at_its_extremes(hg):
    least, greatest, nulls = hg.sql("FROM test_all_types()")
    assert (least["bigint"], greatest["uhugeint"]) == (-(2**63), 2**128 - 1)
    assert greatest["large_enum"] == "enum_69999"
    assert greatest["date"].endswith("5881580-07-10")
    assert set(nulls.values()) == {None}


def test_doubles_read_back_the_same(hg):
    generator = random.Random(1)
    doubles = [
        struct.unpack("d", struct.pack("Q", generator.getrandbits(62)))[0] for _ in range(500)
    ]
    assert hg.value(f"SELECT {[repr(x) for x in doubles]}::DOUBLE[]") == doubles


def test_csv_keeps_null_and_the_empty_text_apart(hg):
    query = """SELECT NULL AS "a,b", '' AS e, 'x"y' || chr(10) AS q, 1.50 AS d, [1, 2] AS l"""
    text = hg.run("sql", query, "--csv").stdout
    assert text == '"a,b",e,q,d,l\n,"","x""y\n",1.50,"[1,2]"\n'
    assert list(csv.reader(io.StringIO(text)))[1] == ["", "", 'x"y\n', "1.50", "[1,2]"]


def test_a_table_aligns_by_width_on_screen(hg):
    query = (
        "FROM (VALUES ('東京', 5, NULL), ('e' || chr(769), 1000, 'a' || chr(9))) t(city, n, note)"
    )
    assert hg.run("sql", query).stdout.splitlines() == [
        "city     n  note",
        "----  ----  ----",
        "東京     5  NULL",
        "e\u0301     1000  a\\t",
    ]


def test_columns_of_one_name_all_appear(hg):
    assert list(hg.sql("SELECT 1 AS a, 2 AS a, 3 AS a_1")[0].values()) == [1, 2, 3]


def test_a_result_with_no_rows_keeps_its_header(hg):
    query = "FROM t WHERE false"
    assert [hg.run("sql", query, flag).stdout for flag in ("--csv", "--json")] == ["a\n", ""]


@pytest.mark.parametrize(("flags", "header_lines"), [((), 2), (("--csv",), 1), (("--json",), 0)])
def test_a_long_result_is_whole(hg, flags, header_lines):
    lines = hg.run("sql", "FROM range(50000)", *flags).stdout.splitlines()[header_lines:]
    assert [int(line.strip('{"range:} ')) for line in lines] == list(range(50000))


def test_rows_that_grow_much_longer_stay_whole_and_in_order(hg):
    query = "SELECT repeat('\"', if(range % 3000 > 2800, 60000, 1)) || range AS v FROM range(9000)"
    wanted = ['"' * (60000 if n % 3000 > 2800 else 1) + str(n) for n in range(9000)]
    assert [row["v"] for row in hg.sql(query)] == wanted
    lines = hg.run("sql", query, "--csv").stdout.splitlines()
    assert lines[1:] == ['"' + text.replace('"', '""') + '"' for text in wanted]


def test_a_type_that_cannot_be_printed_says_what_to_do(hg):
    assert "Cast it" in hg.run("sql", "SELECT 1::VARIANT", status=2).stderr


def test_the_host_zone_and_locale_change_nothing(hg):
    query = """SELECT t, t::DATE AS day, t::TEXT AS text, year(t) AS year, 1234.5::DOUBLE AS n
               FROM (SELECT TIMESTAMPTZ '2024-01-31 23:30:00' AS t)"""
    assert hg.sql(query, env={"TZ": "Asia/Bangkok", "LC_ALL": "th_TH.UTF-8"}) == [
        {
            "t": "2024-01-31T23:30:00Z",
            "day": "2024-01-31",
            "text": "2024-01-31 23:30:00+00",
            "year": 2024,
            "n": 1234.5,
        }
    ]
