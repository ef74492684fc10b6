"""Erasing a key."""

import sqlite3
from contextlib import closing

import pytest
from orders import ANY_TOTAL, alter, counts, keyed, open_rejects, places_with, plain, send, table
from serving import until

SECRET = "zq-secret-4711"
TEXT_KEY = {"id": {"type": "string"}}


def places_with_secret(hg):
    return places_with(hg, SECRET)


def send_history(hg):
    first = f"id,total,note\n{SECRET},1,home of {SECRET}\nkept,1,\n"
    send(hg, "a.csv", first, contract=keyed(TEXT_KEY))
    send(hg, "b.csv", f"id,total\n{SECRET},2\nkept,2\n{SECRET},-2\nbad,-2\n", status=3)
    send(hg, "c.json", [{"id": SECRET, "gone": True}, {"id": SECRET, "total": "x"}], status=3)
    send(hg, "d_29990101T000000Z.csv", f"id,total\n{SECRET},4\nheld,4\n", status=1)
    send(hg, "e.csv", f"{SECRET},5\n", status=1)
    hg.run("compact")


def test_no_trace_remains_and_the_rest_of_history_does(hg):
    send_history(hg)
    assert places_with_secret(hg)
    (report,) = hg.json("erase", "t", "--key", SECRET)
    assert (report["rows"], report["rejects"]) == (4, 2)
    assert "Backups" in report["unreached"][0]
    assert "a.csv" in report["unreached"][1]
    assert places_with_secret(hg) == []
    assert (table(hg), open_rejects(hg)) == ([("kept", 2)], [(2, 5)])
    assert table(hg, "id, total", "--as-of", 1) == [("kept", 1)]
    hg.run("verify")


def test_the_audit_log_loses_the_queries_that_named_the_key(hg, serve):
    send(hg, "a.csv", f"id\n{SECRET}\n42\n", contract=keyed(TEXT_KEY))
    server = serve()
    for query in (f"SELECT '{SECRET}'", "FROM t WHERE id = '42'", "SELECT 42"):
        server.sql(query)
    until(lambda: len(hg.sql("FROM headgate.audit WHERE action = 'sql'")) == 3)
    server.stop()
    hg.run("erase", "t", "--key", SECRET, "--key", "42")
    subjects = [entry["subject"] for entry in hg.json("audit") if entry["action"] == "sql"]
    assert sorted(subjects) == ["(It named an erased key.)"] * 2 + ["SELECT 42"]
    assert places_with_secret(hg) == []


def test_nothing_brings_the_key_back(hg):
    send_history(hg)
    hg.run("erase", "t", "--key", f"id={SECRET}")
    late = send(hg, "late.csv", f"id,total\n{SECRET},7\n{SECRET},-7\nnew,7\n", status=3)
    assert counts(late) == ("partial", 1, 1, 1)
    assert counts(hg.json("release", 4)[0]) == ("loaded", 1, 0, 1)
    correction = [{"_load": 2, "_ordinal": 4, "id": SECRET, "total": 1}]
    hg.run("replay", "t", "--from", hg.write("fix.json", correction))
    hg.run("undo", 3)
    hg.run("undo", 2)
    alter(hg, keyed({**TEXT_KEY, **ANY_TOTAL}))
    hg.run("replay", "t")
    assert table(hg) == [("held", 4), ("kept", 1), ("new", 7)]
    assert places_with_secret(hg) == []
    hg.run("verify")


def test_rejects_whose_key_is_unreadable_are_listed(hg):
    send(hg, "a.json", '{"id": 7}\n{"id": 7, oops\n{"id": 77, oops\n', contract=keyed(), status=3)
    (report,) = hg.json("erase", "t", "--key", 7)
    assert "2 rejects" in report["unreached"][-1]
    assert report["unreached"][-1].endswith("appears in load 1 line 2.")


def test_a_key_of_several_columns_is_matched_whole(hg):
    contract = plain({"day": {"type": "string", "format": "date"}}, primaryKey=["id", "day"])
    send(hg, "a.csv", "id,day\n1,2024-01-01\n1,2024-01-02\n2,2024-01-01\n", contract=contract)
    hg.run("erase", "t", "--key", "day=2024-01-01", "--key", "id=1")
    assert table(hg, "id, day") == [(1, "2024-01-02"), (2, "2024-01-01")]
    hg.run("erase", "t", "--key", 1, status=2)


@pytest.mark.parametrize("key", ["seven", "total=1", '1,"total":1', "null", ""])
def test_what_is_no_key_erases_nothing(hg, key):
    send(hg, "a.csv", "id,total\n1,1\n", contract=keyed())
    assert "--key id=VALUE" in hg.run("erase", "t", "--key", key, status=2).stderr
    assert table(hg) == [(1, 1)]


def test_a_large_file_keeps_its_other_rows_and_deletes(hg):
    lines = "".join(f"{line % 60_000},{line}\n" for line in range(100_000))
    send(hg, "a.csv", "id,total\n" + lines, contract=keyed())
    expected = [row for row in table(hg) if row[0] not in (5, 59_000)]
    assert hg.json("erase", "t", "--key", 5, "--key", 59_000)[0]["rows"] == 3
    assert table(hg) == expected
    hg.run("verify")


def test_a_corrected_row_leads_to_its_reject(hg):
    send(hg, "a.csv", f"id,note\n47l1,{SECRET}\n1,\nx,\n", contract=keyed(), status=3)
    correction = [{"_load": 1, "_ordinal": 1, "id": 4711, "note": SECRET}]
    hg.run("replay", "t", "--from", hg.write("fix.json", correction))
    (report,) = hg.json("erase", "t", "--key", 4711)
    assert (report["rows"], report["rejects"]) == (1, 1)
    assert places_with_secret(hg) == []
    hg.run("undo", 2)
    assert open_rejects(hg) == [(1, 4)]
    hg.run("verify")


def test_a_failure_that_quotes_a_record_but_not_as_far_as_its_key(hg):
    send(hg, "a.csv", f"{SECRET},{'x' * 200},4711\n", contract=keyed(), status=1)
    assert places_with_secret(hg)
    hg.run("erase", "t", "--key", 4711)
    assert places_with_secret(hg) == []


def test_a_later_failure_is_shown_whole_but_stored_without_its_record(hg):
    send(hg, "a.csv", "id\n1\n", contract=keyed(TEXT_KEY))
    hg.run("erase", "t", "--key", SECRET)
    assert SECRET in send(hg, "b.csv", f"{SECRET},5\n", status=1)["message"]
    assert "no header" in hg.json("loads", "t")[-1]["message"]
    assert places_with_secret(hg) == []


def test_a_table_without_a_key_is_erased_by_a_column(hg):
    rows = f"id,total,note\n0,1,{SECRET}\n,2,\n7,3,\n0,-4,{SECRET}\n,-5,\n0,6,{SECRET}\n"
    send(hg, "a.csv", rows, contract=plain(), status=3)
    (report,) = hg.json("erase", "t", "--key", "id=0")
    assert (report["rows"], report["rejects"], len(report["unreached"])) == (2, 1, 2)
    hg.run("erase", "t", "--key", "note=other")
    contract = plain()
    del contract["properties"]["id"]
    contract["properties"]["person"] = {"type": "integer", "aliases": ["id"]}
    alter(hg, contract)
    late = send(hg, "b.csv", rows + "8,8,other\n", status=3)
    assert counts(late) == ("partial", 2, 2, 3)
    assert "Dropped 4 records whose key was erased" in late["message"]
    assert table(hg, "total, person") == [(2, None), (2, None), (3, 7), (3, 7)]
    assert open_rejects(hg) == [(1, 6), (2, 6)]
    assert places_with_secret(hg) == []
    hg.run("verify")


@pytest.mark.parametrize("keys", [["1"], ["id=1", "total=1"], ["id=null"], ["nobody=1"]])
def test_a_table_without_a_key_needs_one_column_and_a_value(hg, keys):
    send(hg, "a.csv", "id,total\n1,1\n,2\n", contract=plain())
    flags = [word for key in keys for word in ("--key", key)]
    assert "=VALUE" in hg.run("erase", "t", *flags, status=2).stderr
    assert len(table(hg)) == 2


@pytest.mark.parametrize("change", ["erase", "alter"])
def test_a_stream_that_is_overtaken_lands_nothing(hg, change):
    send(hg, "a.csv", "id,total\nkept,1\n", contract=keyed({**TEXT_KEY, **ANY_TOTAL}))
    rows = f"{SECRET},-1\n".encode() * 100_000
    with hg.start("load", "t", "-", "--format", "csv") as stream:
        # More than a pipe holds, so the load is reading once this returns.
        stream.stdin.write(b"id,total\n" + rows)
        if change == "erase":
            hg.run("erase", "t", "--key", SECRET)
        else:
            assert alter(hg, keyed(TEXT_KEY))
        _, stderr = stream.communicate(rows, timeout=60)
    assert stream.returncode == 1
    assert b"Nothing was changed" in stderr
    assert table(hg) == [("kept", 1)]
    assert places_with_secret(hg) == []
    hg.run("verify")


def test_the_report_names_only_its_own_among_packed_ledger_entries(hg, tmp_path):
    folder = tmp_path / "sent"
    folder.mkdir()
    its_own = (0, 2, 700, 1023, 1024)
    for number in range(1026):
        (folder / f"{number:04}.csv").write_text(f"id\n{1 if number in its_own else 2}\n")
    hg.load("t", str(folder), contract=plain())
    with closing(sqlite3.connect(hg.home / "catalog.sqlite")) as catalog:
        catalog.executescript(
            "UPDATE loads SET arrived_at = 1, source = 'records'; UPDATE commits SET made_at = 1"
        )
        hg.run("compact")
        assert catalog.execute("SELECT count(*) FROM loads").fetchone() == (2,)
    report = hg.run("erase", "t", "--key", "id=1").stdout
    assert [number for number in range(1026) if f"{number:04}.csv" in report] == list(its_own)
    hg.run("verify")
