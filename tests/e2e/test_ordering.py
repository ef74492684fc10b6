"""Which version of a row wins."""

import itertools

import pytest
from orders import ANY_TOTAL, alter, counts, keyed, plain, send, table, versioned


def test_the_greater_version_wins_within_a_file(hg):
    entry = send(hg, "a.csv", "id,version,total\n8,2,20\n8,1,10\n", contract=versioned())
    assert counts(entry) == ("loaded", 1, 0, 1)
    assert table(hg) == [(8, 20)]


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_the_last_line_wins_a_tie_at_any_thread_count(hg, threads):
    lines = "".join(f"{line % 1000},2,{line},{'x' * 30}\n" for line in range(100_000))
    content = "id,version,total,note\n" + lines
    entry = send(hg, "a.csv", content, "--threads", threads, contract=versioned())
    assert counts(entry) == ("loaded", 1000, 0, 99_000)
    assert table(hg) == [(key, 99_000 + key) for key in range(1000)]


def test_a_late_version_is_superseded_and_told_by_what(hg):
    send(hg, "new.csv", "id,version,total\n1,5,50\n", contract=versioned())
    entry = send(hg, "late.csv", "id,version,total\n1,3,30\n")
    assert counts(entry) == ("loaded", 0, 0, 1)
    assert "load 1 (new.csv)" in entry["message"]
    assert "greater version" in entry["message"]
    assert table(hg) == [(1, 50)]


def test_a_late_update_does_not_undo_a_delete(hg):
    send(hg, "a.json", [{"id": 1, "version": 1, "total": 1}], contract=versioned())
    delete = send(hg, "b.json", [{"id": 1, "version": 6, "gone": True}])
    assert counts(delete) == ("loaded", 1, 0, 0)
    hg.run("compact")
    late = send(hg, "c.json", [{"id": 1, "version": 4, "total": 4}])
    assert counts(late) == ("loaded", 0, 0, 1)
    assert table(hg) == []


def test_the_parts_of_a_key_do_not_run_together(hg):
    keys = [("p4", "56"), ("p45", "6"), ("a,b", "c"), ("a", "b,c"), ("", "x"), ("x", "")]
    contract = plain({"left": {"type": "string"}, "right": {"type": "string"}})
    records = [{"left": left, "right": right} for left, right in keys]
    send(hg, "a.json", records, contract={**contract, "primaryKey": ["left", "right"]})
    assert table(hg, '"left", "right"') == sorted(keys)


def test_rows_without_a_key_are_rejected_not_merged(hg):
    entry = send(hg, "a.json", [{"id": None}, {"id": None}, {"id": 1}], contract=keyed(), status=3)
    assert counts(entry) == ("partial", 1, 2, 0)


def test_a_list_that_shrinks_leaves_no_trace(hg):
    contract = keyed({"items": {"type": "array"}})
    send(hg, "a.json", [{"id": 3, "items": ["x", "y"]}], contract=contract)
    send(hg, "b.json", [{"id": 3, "items": ["x"]}])
    assert table(hg, "items") == [(["x"],)]


def test_stamps_decide_whatever_the_order_of_arrival(hg):
    names = [hg.write(f"o_2024010{day}T000000Z.csv", f"id,total\n1,{day}\n") for day in (1, 2, 3)]
    for number, order in enumerate(itertools.permutations(names)):
        other = hg.at(f"home{number}")
        other.load("t", *order, contract=keyed())
        assert table(other) == [(1, 3)]


def test_the_time_option_comes_before_the_name(hg):
    send(hg, "a_20240601T000000Z.csv", "id,total\n1,1\n", contract=keyed())
    entry = send(hg, "b_20240701T000000Z.csv", "id,total\n1,2\n", "--time", "2024-05-01T00:00:00Z")
    assert counts(entry) == ("loaded", 0, 0, 1)
    assert "later time" in entry["message"]
    hg.run("load", "t", "a_20240601T000000Z.csv", "--time", "2024-05-01 00:00", status=2)


def test_files_that_share_a_commit_count_as_if_one_followed_another(hg):
    names = [hg.write(name, f"id,total\n1,{n}\n") for n, name in enumerate(["z.csv", "a.csv"])]
    entries = hg.load("t", *names, contract=keyed())
    assert [counts(entry) for entry in entries] == [("loaded", 1, 0, 0)] * 2
    assert table(hg) == [(1, 1)]


def test_the_counts_are_those_of_the_table(hg):
    lines = [f"{key},{total}" for key, total in enumerate([0, 1, 2, -3, 4, 5, -6, 7, 8])]
    entry = send(hg, "a.csv", "\n".join(["id,total", *lines, "0,9"]), contract=keyed(), status=3)
    assert (entry["read"], *counts(entry)) == (10, "partial", 7, 2, 1)
    assert hg.value("SELECT count(*) FROM t") == 7
    assert [reject["record"] for reject in hg.json("rejects", "t")] == ["3,-3", "6,-6"]


def test_rejects_are_listed_in_file_order_at_any_thread_count(hg):
    lines = "".join(f"{key},{-1 if key % 2 else 1},{'x' * 20}\n" for key in range(140_000))
    send(hg, "a.csv", "id,total,note\n" + lines, "--threads", 3, contract=keyed(), status=3)
    assert [reject["line"] for reject in hg.json("rejects", "t")] == list(range(3, 140_002, 2))


@pytest.mark.parametrize("make", [keyed, plain])
def test_a_replace_stands_in_for_all_before_it(hg, make):
    send(hg, "known.csv", "id,total\n1,1\n", contract=make())
    send(hg, "old.csv", "id,total\n2,2\n")
    entries = hg.load("t", "known.csv", hg.write("new.csv", "id,total\n3,3\n"), "--replace")
    assert [entry["status"] for entry in entries] == ["loaded", "loaded"]
    late = send(hg, "late_20200101T000000Z.csv", "id,total\n4,4\n")
    assert counts(late) == ("loaded", 0, 0, 1)
    assert "replaced the table" in late["message"]
    assert table(hg) == [(1, 1), (3, 3)]


def test_a_replace_overrides_greater_versions_from_before_it(hg):
    send(hg, "a.csv", "id,version,total\n1,9,9\n", contract=versioned())
    send(hg, "b.csv", "id,version,total\n1,1,1\n", "--replace")
    assert table(hg) == [(1, 1)]


def test_a_replace_with_one_damaged_file_changes_nothing(hg):
    send(hg, "a.csv", "id,total\n1,1\n", contract=plain())
    files = hg.write("b.csv", "id,total\n2,2\n"), hg.write("c.csv.gz", b"\x1f\x8b\x08broken")
    entries = hg.load("t", *files, "--replace", status=1)
    assert [entry["status"] for entry in entries] == ["failed", "failed"]
    assert table(hg) == [(1, 1)]


def test_a_file_named_twice_in_a_replace_lands_once(hg):
    name = hg.write("a.csv", "id,total\n1,1\n")
    entries = hg.load("t", name, name, "--replace", contract=plain())
    assert [entry["status"] for entry in entries] == ["loaded", "duplicate"]
    assert table(hg) == [(1, 1)]


def hide_a_row_that_is_then_forbidden(hg, **keywords):
    contract = versioned(ANY_TOTAL, **keywords)
    send(hg, "a_20240103T000000Z.csv", "id,version,total\n1,1,-77\n", contract=contract)
    send(hg, "b_20240101T000000Z.csv", "id,version,total\n1,2,5\n")
    alter(hg, versioned(**keywords))


def test_a_replace_does_not_bring_back_a_forbidden_row(hg):
    hide_a_row_that_is_then_forbidden(hg)
    name = "c_20240102T000000Z.csv"
    entry = send(hg, name, "id,version,total\n2,1,1\n", "--replace", status=1)
    assert counts(entry) == ("failed", 0, 0, 0)
    assert "line 2 of load 1 breaks minimum in column total" in entry["message"]
    assert table(hg) == [(1, 5)]
    send(hg, name, "id,version,total\n2,1,1\n1,3,6\n", "--replace")
    assert table(hg) == [(1, 6), (2, 1)]
    hg.run("verify")


def test_a_changed_file_that_would_bring_back_a_forbidden_row_fails_alone(hg):
    hide_a_row_that_is_then_forbidden(hg, onChangedFile="replace")
    changed = hg.write("b_20240101T000000Z.csv", "id,version,total\n2,1,1\n")
    other = hg.write("c.csv", "id,version,total\n1,3,6\n")
    entries = hg.load("t", changed, other, status=1)
    assert [entry["status"] for entry in entries] == ["failed", "loaded"]
    assert table(hg) == [(1, 6)]
    hg.run("verify")


def test_keys_that_repeat_very_often(hg):
    def lines(count, versions):
        rows = (f"{line % 2},{line % versions},{line}\n" for line in range(count))
        return "id,version,total\n" + "".join(rows)

    first = send(hg, "a.csv", lines(200_001, 7), contract=versioned())
    assert counts(first) == ("loaded", 2, 0, 199_999)
    assert table(hg) == [(0, 199_996), (1, 199_989)]
    second = send(hg, "b.csv", lines(100_000, 5) + "1,9,1\n")
    assert counts(second) == ("loaded", 1, 0, 100_000)
    assert "50,000 rows lost to load 1" in second["message"]
    assert table(hg) == [(0, 199_996), (1, 1)]
    hg.run("undo", 2)
    assert table(hg) == [(0, 199_996), (1, 199_989)]
    hg.run("verify")
