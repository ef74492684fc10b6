"""Snowflake's statements and its dialect of queries."""

import datetime
import gzip

import psycopg
import pytest
from analysts import new_analyst
from staging import EXTERNAL_TABLE, PIPE, key_of, sales, set_up, values

# A query and its answer read best side by side.
# ruff: noqa: E501

DOCUMENTS = """WITH t(id, v) AS (VALUES
  (1, '{"a":{"order":"x\\"y","n":10.5,"B":null},"l":[3,{"k":4}],"s p":"7"}'::JSON),
  (2, '{"a":{"order":"z","n":9},"l":[]}'::JSON))"""


@pytest.fixture
def fleet(hg):
    hg.write("in/" + key_of("a"), sales(1, 12345678901234567890))
    hg.run("sql", set_up(f"file://{hg.folder}/in") + EXTERNAL_TABLE + PIPE)


def check_all(hg, cases):
    """Each query gives one row, and all run as one script."""
    rows = values(hg.sql(";".join(cases)))
    assert dict(zip(cases, rows, strict=True)) == cases


def test_paths_casts_and_functions(hg, fleet):
    cases = {
        "SELECT v:a.order, v:a.order::STRING, v:a.b, v:a.B::TEXT, v:l[1].k, v:\"s p\"::INT + 1, "
        "v['a']['n']::NUMBER FROM t WHERE id = 1": ('x"y', 'x"y', None, None, 4, 8, 11),
        "SELECT sum(v:a.n), max(v:a.n), count(*) FROM t WHERE v:a.order IN ('z', 'x\"y')": (19.5, 10.5, 2),
        "SELECT id FROM t WHERE v:a.n > 10.2 AND v:a.order LIKE 'x%' AND 'z' <> v:a.order": (1,),
        "SELECT v:a.n AS n FROM t ORDER BY n LIMIT 1": (9,),
        "SELECT v:a AS a, a:n, total: id + 1, same: id FROM t WHERE id = 2": ({"order": "z", "n": 9}, 9, 3, 2),
        "SELECT list(f.index ORDER BY f.index), sum(f.value:k), list(f.path ORDER BY f.path) FROM t, "
        "LATERAL FLATTEN(input => v:l) f": ([0, 1], 4, ["[0]", "[1]"]),
        "SELECT count(*), count(f.value) FROM t, TABLE(FLATTEN(v, PATH => 'l', OUTER => TRUE)) f": (3, 2),
        "SELECT key, value::STRING FROM t, LATERAL FLATTEN(v:a) WHERE value = 'z'": ("order", "z"),
        "SELECT to_date('20240131'), to_date('01/31/2024'), try_to_date(''), "
        "to_date('31.01.2024', 'DD.MM.YYYY'), to_timestamp_ntz(1706691600123)::TEXT": (
            "1970-08-23", "2024-01-31", None, "2024-01-31", "2024-01-31 09:00:00.123"),
        "SELECT count(try_to_date(x)), count(try_to_timestamp(x)) FROM (VALUES ('b'), ('2024-01-31')) u(x)": (1, 1),
        "SELECT iff(true, split_part('a,b', ',', 0), ''), split_part('a,b', '', 1), "
        "split_part('a,b', ',', -1), concat('a', NULL), split('a,b', ',')[0]::TEXT": ("a", "a,b", "b", None, "a"),
        "SELECT dateadd(month, 1, DATE '2024-01-31'), datediff(day, '2024-01-01', '2024-01-31'), "
        "to_char(DATE '2024-01-31', 'YYYY/MM'), nvl(parse_json('{}'):a, 'none'), "
        "array_size(parse_json('[1]')), object_construct('a', 1, 'b', NULL)": (
            "2024-02-29", 30, "2024/01", "none", 1, {"a": 1}),
        "SELECT object_construct('a', v:a, 'B', v:a.B, 'no', v:no, NULL, 1, 's', '[]'), object_construct() "
        "FROM t WHERE id = 1": ({"a": {"order": 'x"y', "n": 10.5, "B": None}, "B": None, "s": "[]"}, {}),
    }  # fmt: skip
    check_all(hg, {f"{DOCUMENTS} {query}": row for query, row in cases.items()})


def test_plain_queries_keep_their_meaning(hg, fleet):
    check_all(
        hg,
        {
            f"{DOCUMENTS} SELECT n: id, id: v.a.n, (v->'a'->'order')::TEXT FROM u: t WHERE u.id = 2": (2, 9, '"z"'),
            "SELECT split_part('a,b', ',', 0), concat('a', NULL), 7 // 2, @ -1, '\\'": ("", "a", 3, 1, "\\"),
            "SELECT [1, 2, 3][a:b], {a: b}, list_transform([1], lambda x: x + a), flatten([[1]]) "
            "FROM (VALUES (1, 2)) t(a, b)": ([1, 2], {"a": 2}, [2], [1]),
            "CREATE TEMP MACRO nvl(a, b) AS 'mine'; SELECT nvl(1, 2)": ("mine",),
        },
    )  # fmt: skip


def test_external_tables(hg, fleet):
    use = "USE SCHEMA fleet.telemetry;"
    assert list(hg.sql(f"{use} SELECT * FROM raw")[0]) == ["VALUE", "DAY", "KIND"]
    query = "SELECT * EXCLUDE value, METADATA$FILENAME FROM raw WHERE METADATA$FILE_ROW_NUMBER = 2"
    assert values(hg.sql(use + query)) == [("2026-03-01", "sale", key_of("a"))]
    query = "SELECT max($1:transaction.amount::NUMBER) FROM @landing/till-feed"
    assert hg.value(use + query) == 12345678901234567890

    hg.write("in/c/a.csv", "1,x\n2,\n")
    script = """CREATE EXTERNAL TABLE c (id INT AS (VALUE:c1::INT)) LOCATION = @landing/c
        FILE_FORMAT = (TYPE = CSV); ALTER EXTERNAL TABLE c REFRESH; SELECT * FROM c ORDER BY id"""
    assert values(hg.sql(use + script)) == [({"c1": "1", "c2": "x"}, 1), ({"c1": "2"}, 2)]

    hg.write("in/" + key_of("b", day=2), gzip.compress(b"{}\n{oops\n"))
    failed = hg.run("sql", "SELECT count(*) FROM fleet.telemetry.raw", status=1)
    assert f"{key_of('b', day=2)}: line 2" in failed.stderr
    hg.write("in/till-feed/stray", "{}")
    assert "till-feed/stray" in hg.run("sql", "FROM fleet.telemetry.raw", status=1).stderr


def test_pieces_show_describe_and_drop(hg, fleet):
    again = hg.run(
        "sql", set_up(f"file://{hg.folder}/in").replace("CREATE", "// once more\ncreate")
    )
    assert again.stderr.count("already exists") == 3
    other = "CREATE FILE FORMAT fleet.telemetry.gz TYPE = CSV"
    assert "OR REPLACE" in hg.run("sql", other, status=1).stderr

    def names(what):
        return [row["name"] for row in hg.sql(what)]

    kinds = ["PIPES", "STAGES", "FILE FORMATS", "EXTERNAL TABLES", "TABLES LIKE 'f%'", "DATABASES"]
    script = ";".join(f"SHOW {kind}" for kind in kinds)
    assert names(script) == ["FEED", "LANDING", "GZ", "RAW", "FEED", "FLEET"]
    assert names("USE DATABASE other; SHOW PIPES") == []
    assert names("DESC TABLE fleet.telemetry.raw") == ["VALUE", "DAY", "KIND"]
    assert names("LIST @fleet.telemetry.landing/till") == [f"{hg.folder}/in/{key_of('a')}"]
    assert names(f"DROP PIPE IF EXISTS none; DROP DATABASE fleet; {script}") == []
    assert hg.json("tables") == []


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("CREATE FILE FORMAT f TYPE = AVRO", "AVRO"),
        ("CREATE FILE FORMAT f TYPE = JSON STRIP_NULL_VALUES = TRUE", "STRIP_NULL_VALUES"),
        ("CREATE STAGE s URL = 'azure://a/b'", "azure"),
        ("CREATE STAGE s URL = 's3://b' STORAGE_INTEGRATION = i", "STORAGE_INTEGRATION"),
        ("CREATE TABLE t (id INT AUTOINCREMENT)", "AUTOINCREMENT"),
        ("COPY INTO t FROM @s PURGE = TRUE", "PURGE"),
        ("COPY INTO t FROM (SELECT $1 FROM @s WHERE $1 > 1)", "WHERE"),
        ("CREATE PIPE p AS COPY INTO t FROM @s FORCE = TRUE", "FORCE"),
    ],
)
def test_what_we_lack_is_refused_by_name(hg, statement, named):
    message = hg.run("sql", f"CREATE DATABASE d; {statement}", status=1).stderr
    assert named in message
    assert "not supported" in message


def test_remote_callers_and_credentials(hg, fleet, serve):
    server = serve()
    token = server.token("shop", read="fleet.telemetry.raw", write="fleet.telemetry.feed")
    count = "SELECT count(VALUE:transaction) AS n FROM fleet.telemetry.raw"
    assert server.sql(count, token=token) == [{"n": 2}]
    server.sql(count, token=server.token("other"), status=400)
    for statement in [
        "CREATE STAGE s URL = 'file:///etc'",
        "LIST @fleet.telemetry.landing",
        "SELECT $1 FROM @fleet.telemetry.landing",
        "COPY INTO fleet.telemetry.feed FROM @fleet.telemetry.landing",
        "DROP PIPE fleet.telemetry.feed",
    ]:
        server.sql(statement, token=token, status=403)

    stage = "STAGE s URL = 's3://b' CREDENTIALS = (AWS_KEY_ID = 'k' AWS_SECRET_KEY = 'hush')"
    scripts = [f"CREATE {stage}; DESC STAGE s; SHOW STAGES", f"CRAETE {stage}", f"CREATE ' {stage}"]
    replies = [server.post("/v1/sql", {"sql": script}, status=None) for script in scripts]
    assert [reply.status for reply in replies] == [200, 400, 400]
    audit = hg.run("sql", "FROM headgate.audit").stdout
    assert "s3://b" in audit
    assert "hush" not in audit + server.log + "".join(reply.text for reply in replies)


def test_a_zero_byte_in_a_string(hg):
    hg.write("in/a.csv", "a\0b\n")
    script = f"""CREATE TABLE t (a VARCHAR); CREATE STAGE s URL = 'file://{hg.folder}/in';
        COPY INTO t FROM (SELECT replace($1, '\\0', '-') FROM @s)"""
    hg.run("sql", script)
    assert hg.value("FROM t") == "a-b"
    query = "SELECT iff(true, parse_json('{}')[E'\\0'], NULL)"
    assert "zero byte" in hg.run("sql", query, status=1).stderr


def test_rewriting_does_not_grow_as_a_power(hg, fleet):
    query = "SELECT day FROM fleet.telemetry.raw"
    for _ in range(30):
        query = f"SELECT day FROM fleet.telemetry.raw WHERE day IN ({query})"
    # A view is refused once its query has been rewritten, so DuckDB need not plan it.
    refused = hg.run("sql", f"CREATE MATERIALIZED VIEW v AS {query}", status=1)
    assert "a view of an external table" in refused.stderr
    swollen = "div0(1, " * 15 + "1" + ")" * 15
    query = "SELECT " + ", ".join([swollen] * 200)
    assert "Split it up" in hg.run("sql", query, status=1).stderr


def test_a_qualified_value_keeps_its_name(hg, fleet):
    query = "SELECT r.value, f.key FROM fleet.telemetry.raw r, LATERAL FLATTEN(r.value) f LIMIT 1"
    assert list(hg.sql(query)[0]) == ["VALUE", "KEY"]


def test_a_script_may_begin_by_dropping_what_never_was(hg):
    kinds = ("TABLE", "EXTERNAL TABLE", "PIPE", "STAGE", "FILE FORMAT")
    script = "".join(f"DROP {kind} IF EXISTS a.b.c;" for kind in kinds) + "CREATE DATABASE a"
    assert hg.run("sql", script).stderr.count("does not exist") == len(kinds)


def test_the_dialect_over_the_postgresql_endpoint(hg, fleet, serve):
    hg.run("sql", "COPY INTO fleet.telemetry.feed (event) FROM @fleet.telemetry.landing")
    server = serve("--pg-listen", "127.0.0.1:0")
    with new_analyst(server, read=["fleet.*.*"]).connect() as connection:
        for table, column in [("raw", "VALUE"), ("feed", "event")]:
            query = f"""SELECT {column}:transaction.result::VARCHAR AS jpg_result, count(*)
                FROM fleet.telemetry.{table} WHERE {column}:transaction.result = %s GROUP BY 1"""
            assert connection.execute(query, ["ok"], prepare=True).fetchall() == [("ok", 2)]
            query = f"""SELECT {column}:transaction.amount::float AS n FROM fleet.telemetry.{table}
                WHERE {column}:transaction.amount::float < %s"""
            assert connection.execute(query, [2]).fetchall() == [(1,)]
        count = "SELECT count(*) FROM fleet.telemetry.raw WHERE day = %s"
        day = [datetime.date(2026, 3, 9)]
        assert connection.execute(count, day, prepare=True).fetchall() == [(0,)]
        hg.write("in/" + key_of("new", day=9), sales(1))
        assert connection.execute(count, day, prepare=True).fetchall() == [(1,)]
        for refused in (
            "SELECT $1 FROM @fleet.telemetry.landing",
            "DROP TABLE fleet.telemetry.feed",
        ):
            with pytest.raises(psycopg.Error):
                connection.execute(refused)
    with new_analyst(server).connect() as connection, pytest.raises(psycopg.errors.UndefinedTable):
        connection.execute("SELECT VALUE:transaction AS t FROM fleet.telemetry.raw")


def test_materialized_views(hg, fleet):
    script = """USE SCHEMA fleet.telemetry;
        CREATE MATERIALIZED VIEW v KEY (result) AS SELECT event:transaction.result::TEXT AS result,
            count(*) AS n FROM feed GROUP BY 1;
        COPY INTO feed (event) FROM @landing; REFRESH MATERIALIZED VIEW v; FROM v;
        DROP MATERIALIZED VIEW v"""
    assert hg.sql(script)[-1] == {"result": "ok", "n": 2}
    assert len(hg.json("tables")) == 1
