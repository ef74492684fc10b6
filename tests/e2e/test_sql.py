"""What `sql` sees, and what it may do."""

import os
import random

import pyarrow.parquet as pq
import pytest

COLUMNS = {"id": {"type": "integer"}, "v": {"type": "string"}}
KEYED = {"type": "object", "primaryKey": ["id"], "properties": COLUMNS}


def send(hg, name, values, table="t", contract=KEYED, **options):
    rows = [{"id": key, "v": value} for key, value in values.items()]
    (entry,) = hg.load(table, hg.write(name, rows), contract=contract, **options)
    return entry["load"]


def contents(hg, *flags, table="t"):
    return {row["id"]: row["v"] for row in hg.sql(f"FROM {table}", *flags)}


@pytest.fixture
def t(hg):
    send(hg, "a.json", {1: "a", 2: "a"})


def test_names_in_full_in_part_and_in_any_case(hg):
    tables = {"t": "local.public.t", "s.t": "local.s.t", "Db.S.T": "db.s.t", "a-b": '"a-b"'}
    for table in tables:
        send(hg, "a.json", {1: table}, table)
    for table, name in tables.items():
        assert contents(hg, table=name.upper()) == {1: table}
    assert contents(hg, table="s.t") == {1: "s.t"}
    assert hg.value("USE db.s; SELECT v FROM t") == "Db.S.T"
    assert hg.value("SELECT v FROM query_table('a' || '-b')") == "a-b"


def test_listing_and_describing(hg, t):
    send(hg, "a.json", {1: "x"}, "db.s.other")
    assert hg.sql("SHOW TABLES") == [{"name": "t"}]
    assert {row["name"] for row in hg.sql("SHOW ALL TABLES")} == {"t", "other", "loads"}
    described = [(row["column_name"], row["column_type"]) for row in hg.sql("DESCRIBE t")]
    assert described == [("id", "BIGINT"), ("v", "VARCHAR")]
    assert (
        hg.value("SELECT count(*) FROM information_schema.columns WHERE table_catalog = 'db'") == 2
    )


def test_an_unknown_table_is_answered_with_those_that_exist(hg, t):
    assert "This home has: t" in hg.run("sql", "FROM typo", status=1).stderr


def test_lineage_rejects_and_ledger(hg):
    hg.write("a.csv", b"id,v,more\n1,a,m\nx,b,\n3,\xe9,\n")
    hg.load("t", "a.csv", contract=KEYED, status=3)
    assert hg.sql("FROM t$lineage") == [
        {"id": 1, "v": "a", "_load": 1, "_file": "a.csv", "_line": 2, "_extra": {"more": "m"}}
    ]
    assert hg.sql("FROM t$rejects") == hg.json("rejects", "t")
    assert [row["record"] for row in hg.sql("FROM t$rejects")] == ["x,b,", r"3,\xE9,"]
    (entry,) = hg.json("loads")
    assert entry.items() <= hg.sql("FROM headgate.loads")[0].items()


def test_an_empty_table_has_its_columns(hg):
    hg.load("t", hg.write("a.csv", "id,v\n"), contract=KEYED)
    assert hg.run("sql", "FROM t; FROM t$lineage; FROM t$rejects", "--csv").stdout.split() == [
        "id,v",
        "id,v,_load,_file,_line,_extra",
        "load,file,line,column,rule,message,record",
    ]


def test_deleted_rows_stay_hidden_under_any_plan(hg):
    generator = random.Random(7)
    model = {}
    for name, count in (("a", 9001), ("b", 5003), ("c", 777), ("d", 13)):
        sent = dict.fromkeys(generator.sample(range(12000), count), name)
        send(hg, f"{name}.json", sent)
        model |= sent
    assert contents(hg) == model
    assert hg.value("SELECT count(*) FROM t") == len(model)
    for name in "abc":
        top = hg.sql(f"FROM t WHERE v = '{name}' ORDER BY id DESC LIMIT 20")
        assert [row["id"] for row in top] == sorted(k for k in model if model[k] == name)[::-1][:20]
    assert hg.value("SELECT count(*) FROM t a JOIN t$lineage b USING (id)") == len(model)
    assert 5 < len(hg.sql("EXPLAIN FROM t")) < 80


def test_deletes_in_a_large_file_beside_small_ones(hg):
    hg.write("big.csv", "id\n" + "".join(f"{key}\n" for key in range(600000)))
    hg.load("t", "big.csv", "--threads", 1, contract=KEYED)
    send(hg, "a.json", {0: "a", 300000: "a", 599999: "a"})
    send(hg, "b.json", {300000: "b"})
    assert hg.value("SELECT [count(*), count(DISTINCT id), count(v)] FROM t") == [600000, 600000, 3]


def test_a_deleted_row_cannot_fail_a_query(hg):
    send(hg, "a.json", {1: "not a number", 2: "2"})
    send(hg, "b.json", {3: "nor this", 4: "4"})
    send(hg, "c.json", {1: "1"})
    assert hg.value("SELECT count(*) FROM t WHERE id < 3 AND v::INT > 0") == 2
    send(hg, "d.json", {3: "3"})
    assert hg.value("SELECT count(*) FROM t WHERE v::INT > 0") == 4


def test_a_deleted_row_cannot_fail_a_function_that_duckdb_takes_for_safe(hg):
    rows = dict.fromkeys(range(5000), '{"a": 1}')
    send(hg, "a.json", rows | {7: "not JSON!"})
    send(hg, "b.json", {7: rows[7]})
    conditions = (
        "json_type(v) = 'OBJECT'",
        "v->>'a' = '1'",
        "(v->'a') IS NOT NULL",
        'from_json(v, \'{"a": "INT"}\').a = 1',
        "hamming(v, '12345678') > 0",
        "year(to_timestamp(pow(1e30, length(v) - 8))) = 1970",
    )
    for query in ("SELECT count(*) AS n FROM t WHERE {}", "SELECT count_if({})::INT AS n FROM t"):
        assert hg.sql(";".join(map(query.format, conditions))) == [{"n": 5000}] * len(conditions)
    plan = hg.run("sql", "EXPLAIN SELECT v FROM t WHERE v->>'a' = '1' AND id = 5").stdout
    assert "Filters: field_" in plan


def test_the_test_for_live_rows_takes_any_numbers(hg, t):
    send(hg, "b.json", {1: "b"})
    call = "headgate_is_live({}, (range % 7)::UBIGINT, range * 99999 - 5)"
    found = hg.sql(f"SELECT sum({call.format(0)})::INT AS live FROM t, range(5000)")
    assert found == [{"live": 0}]
    refused = hg.run("sql", f"SELECT {call.format(-1)} FROM t, range(9)", status=1)
    assert "no such scan" in refused.stderr


def test_small_integers_keep_their_values_when_later_ones_leave_their_range(hg):
    generator = random.Random(3)
    numbers = [generator.randrange(-20, 100) for _ in range(300000)]
    numbers[200000::1000] = [generator.randrange(-(2**63), 2**63) for _ in range(100)]
    hg.write("a.csv", "id,n\n" + "".join(f"{key},{n}\n" for key, n in enumerate(numbers)))
    contract = {"type": "object", "properties": {"id": COLUMNS["id"], "n": COLUMNS["id"]}}
    hg.load("t", "a.csv", "--threads", 1, contract=contract)
    assert hg.value("SELECT list(n ORDER BY id) FROM t") == numbers
    (path,) = hg.home.rglob("*.parquet")
    assert pq.read_metadata(path).row_group(0).column(1).has_dictionary_page
    assert pq.read_table(path).sort_by("id")["n"].to_pylist() == numbers


def test_columns_named_like_duckdbs_own(hg):
    names = ("id", "file_row_number", "file_index", "filename", "f", "r", "n", 'it\'s "odd"')
    contract = {**KEYED, "properties": {name: {"type": "integer"} for name in names}}
    rows = [dict.fromkeys(names, 7) | {"id": key} for key in (1, 1, 2)]
    hg.load("t", hg.write("a.json", rows), contract=contract)
    assert hg.sql("FROM t ORDER BY id") == rows[1:]
    assert (
        hg.sql("SELECT * EXCLUDE (_load, _file, _line, _extra) FROM t$lineage ORDER BY id")
        == rows[1:]
    )


def test_contract_versions_and_the_past(hg, t):
    columns = {"id": COLUMNS["id"], "w": {"type": "string", "aliases": ["v"]}, "n": COLUMNS["id"]}
    hg.run("alter", "t", "--contract", hg.write("new.json", {**KEYED, "properties": columns}))
    hg.load("t", hg.write("b.json", [{"id": 2, "w": "b", "n": 5}]))
    send(hg, "c.json", {1: "c"}, "later")
    assert hg.sql("FROM t ORDER BY id") == [
        {"id": 1, "w": "a", "n": None},
        {"id": 2, "w": "b", "n": 5},
    ]
    assert contents(hg, "--as-of", 1) == {1: "a", 2: "a"}
    assert "later" in hg.run("sql", "FROM later", "--as-of", 1, status=1).stderr


def test_as_of_needs_a_load_that_landed(hg, t):
    duplicate = send(hg, "a.json", {1: "a", 2: "a"})
    assert "duplicate" in hg.run("sql", "FROM t", "--as-of", duplicate, status=1).stderr
    assert "99" in hg.run("sql", "FROM t", "--as-of", 99, status=1).stderr


def test_a_script_reads_one_snapshot(hg, t):
    script = "SELECT repeat('x', 1000000) AS filler; SELECT count(*) AS n FROM t"
    with hg.start("sql", script, "--json") as reader:
        reader.stdout.peek(1)
        send(hg, "b.json", {3: "b"})
        hg.run("compact")
        assert reader.stdout.read().endswith(b'{"n":2}\n')


def test_a_damaged_table_fails_only_its_own_queries(hg, t):
    lost = list(hg.home.rglob("*.parquet"))
    send(hg, "a.json", {1: "fine"}, "other")
    for path in lost:
        path.unlink()
    assert hg.value("SELECT v AS t FROM other") == "fine"
    for query in ("FROM t", "SELECT count(*) FROM t"):
        assert lost[0].name in hg.run("sql", query, status=1).stderr


def test_other_partitions_are_not_read(hg):
    contract = {"type": "object", "required": ["v"], "partitionBy": "v", "properties": COLUMNS}
    send(hg, "a.json", {1: "a", 2: "b"}, contract=contract)
    (path,) = [p for p in hg.home.rglob("*.parquet") if pq.read_table(p)["v"][0].as_py() == "b"]
    pages = path.stat().st_size - pq.read_metadata(path).serialized_size - 12
    with path.open("r+b") as file:
        file.seek(4)
        file.write(b"\xff" * pages)
    assert hg.value("SELECT id FROM t WHERE v = 'a'") == 1
    hg.run("sql", "FROM t", status=1)


@pytest.mark.parametrize("name", ['it\'s "x"', "v=1/id=2", "a*", "[a]?\\b", os.fsdecode(b"\xe9")])
def test_homes_with_awkward_paths(hg, name):
    send(hg.at("ab"), "a.json", {9: "neighbour"})
    send(hg.at(name), "a.json", {1: "a", 2: "a"})
    send(hg.at(name), "b.json", {2: "b"})
    assert contents(hg.at(name)) == {1: "a", 2: "b"}


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t VALUES (3, 'c')",
        "WITH x AS (SELECT 1) UPDATE t SET v = 'c'",
        "DELETE FROM t",
        "MERGE INTO t USING (SELECT 1 AS id) USING (id) WHEN MATCHED THEN DELETE",
        "DROP TABLE t",
        "DROP VIEW t",
        "ALTER TABLE t ADD COLUMN c INT",
        "CREATE TABLE u AS FROM t",
        "CREATE VIEW u AS FROM t",
        "DELETE FROM headgate.loads",
    ],
)
def test_writes_are_refused(hg, t, statement):
    assert "SQL only reads" in hg.run("sql", statement, status=1).stderr


def test_a_script_cannot_leave_its_transaction_or_install(hg, t):
    assert "read-only" in hg.run("sql", "COMMIT; CREATE TABLE u (a INT)", status=1).stderr
    assert "never installed" in hg.run("sql", "INSTALL './none.duckdb_extension'", status=1).stderr
    assert hg.value("SELECT current_setting('autoinstall_known_extensions')") is False


def test_scripts(hg, t):
    script = """\ufeff-- a comment; with a semicolon
        CREATE TEMP TABLE scratch AS FROM t; /* nested /* ; */ ; */
        INSERT INTO scratch VALUES (3, 'c');;
        SELECT count(*) AS "a;b" FROM scratch;
        SELECT 'it''s;' AS a, $x$ ';$$ $x$ AS b, e'\\';' AS c;
        SELECT nothing;
        SELECT 'not reached'"""
    outcome = hg.run("sql", "-f", hg.write("q.sql", script), "--json", status=1)
    assert outcome.rows == [{"a;b": 3}, {"a": "it's;", "b": " ';$$ ", "c": "';"}]
    assert "line 6" in outcome.stderr
    assert hg.value("-", stdin="SELECT 1") == 1
    assert hg.value("-- note\nSELECT 2") == 2


def test_a_failure_after_the_first_rows_is_reported(hg, t):
    query = "SELECT CASE WHEN range = 900000 THEN error('late') END FROM range(1000000)"
    assert "late" in hg.run("sql", query, "--csv", status=1).stderr


def test_spilling_leaves_nothing_behind(hg, t):
    scratch = hg.folder / "scratch"
    scratch.mkdir()
    before = set(hg.folder.iterdir())
    script = """SET memory_limit = '30MB';
        CREATE TEMP TABLE big AS SELECT hash(range) AS h FROM range(6000000);
        SELECT min(path) FROM duckdb_temporary_files()"""
    assert hg.value(script, env={"TMPDIR": str(scratch)}).startswith(str(scratch))
    assert set(hg.folder.iterdir()) == before
    assert not list(scratch.iterdir())
