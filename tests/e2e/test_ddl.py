"""`ddl`. Only DuckDB is at hand to run the statements."""

import json
from datetime import date
from decimal import Decimal

import duckdb
import pytest

AWKWARD = 'it\'s \\ "quoted"; --\n\x1b'
CONTRACT = {
    "title": "Orders",
    "primaryKey": ["id", 'da"y'],
    "orderBy": "at",
    "properties": {
        "id": {"type": "integer", "description": "The shop's number"},
        'da"y': {"type": "string", "format": "date", "default": "2024-01-31"},
        "at": {"type": "string", "format": "date-time", "default": "2024-01-31T10:00:00+01:00"},
        "total": {"type": "number", "format": "decimal", "precision": 12, "scale": 2, "default": 1},
        "ratio": {"type": "number"},
        "paid": {"type": "boolean", "default": False},
        "select": {"type": "string", "default": AWKWARD},
        "doc": {"type": "object", "default": {"a": AWKWARD}},
    },
}


def ddl(hg, dialect, contract=CONTRACT, *args, **options):
    path = hg.write("orders.json", contract)
    return hg.run("ddl", "--contract", path, "--dialect", dialect, *args, **options)


def test_duckdb_makes_the_table_with_its_defaults_key_and_comments(hg):
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.execute(ddl(hg, "duckdb").stdout)
    database.execute("INSERT INTO orders (id) VALUES (1)")
    *row, doc = database.sql('SELECT * REPLACE (epoch("at") AS "at") FROM orders').fetchone()
    assert row == [1, date(2024, 1, 31), 1706691600, Decimal(1), None, False, AWKWARD]
    assert json.loads(doc) == {"a": AWKWARD}
    comments = database.sql("SELECT comment FROM duckdb_columns() WHERE comment IS NOT NULL")
    assert comments.fetchall() == [("The shop's number",)]
    for values in ("(id) VALUES (1)", '(id, "at") VALUES (2, NULL)'):
        with pytest.raises(duckdb.ConstraintException):
            database.execute(f"INSERT INTO orders {values}")


@pytest.mark.parametrize(
    ("dialect", "parts"),
    [
        ("postgres", ['"total" NUMERIC(12, 2) DEFAULT 1.00', 'PRIMARY KEY ("id", "da""y")']),
        ("postgres", ['COMMENT ON COLUMN "sales"."orders"."id" IS \'The shop\'\'s number\';']),
        ("snowflake", ['"doc" VARIANT DEFAULT PARSE_JSON(', '"at" TIMESTAMP_TZ(6) NOT NULL']),
        ("clickhouse", ['"ratio" Nullable(Float64)', 'ENGINE = ReplacingMergeTree("at")']),
    ],
)
def test_each_dialect_has_its_own_words(hg, dialect, parts):
    sql = ddl(hg, dialect, CONTRACT, "--table", "sales.orders").stdout
    assert sql.startswith('CREATE TABLE "sales"."orders" (')
    assert "\x1b" not in sql
    assert [part for part in parts if part not in sql] == []


@pytest.mark.parametrize(
    ("dialect", "name", "column", "phrase"),
    [
        ("postgres", "é" * 32, {}, "at most 63 bytes"),
        ("snowflake", "a" * 256, {}, "at most 255 bytes"),
        ("postgres", "xmin", {}, "system column"),
        ("postgres", "a", {"default": ["\0"]}, "NUL"),
        ("duckdb", "a\x1b", {}, "control character"),
        ("clickhouse", "a", {"type": "string", "format": "date", "default": "9999-12-31"}, "2299"),
    ],
)
def test_what_the_database_would_change_or_refuse_is_refused(hg, dialect, name, column, phrase):
    assert phrase in ddl(hg, dialect, {"properties": {name: column}}, status=2).stderr


def test_a_name_at_the_limit_is_kept_whole(hg):
    assert f'"{"a" * 63}"' in ddl(hg, "postgres", {"properties": {"a" * 63: {}}}).stdout
