"""What the ledger makes of a file."""

import gzip
import json
import os

import pytest
from orders import (
    ANY_TOTAL,
    alter,
    counts,
    keyed,
    open_rejects,
    plain,
    send,
    statuses,
    stored_files,
    table,
    versioned,
)

ONE = "id,total\n1,1\n"
TWO = "id,total\n2,2\n"


def test_the_same_path_and_bytes_are_a_duplicate_by_any_name(hg):
    send(hg, "in/a.csv", ONE, contract=plain())
    before = stored_files(hg)
    (hg.folder / "link").symlink_to("in")
    entries = hg.load("t", "in/../in/a.csv", "link/a.csv", hg.folder / "in/a.csv")
    assert [entry["status"] for entry in entries] == ["duplicate"] * 3
    assert stored_files(hg) == before
    hg.load("t", "in/a.csv", "--force")
    assert table(hg) == [(1, 1), (1, 1)]


def test_a_file_named_twice_lands_once(hg):
    hg.load("t", hg.write("a.csv", ONE), "a.csv", contract=plain())
    assert statuses(hg) == ["loaded", "duplicate"]


def test_old_bytes_load_under_a_new_path(hg):
    send(hg, "a.csv", ONE, contract=plain())
    assert send(hg, "b.csv", ONE)["status"] == "loaded"


def test_standard_input_is_never_a_duplicate(hg):
    for _ in range(2):
        hg.load("t", "-", contract=plain(fileFormat="csv"), stdin=ONE)
    assert table(hg) == [(1, 1), (1, 1)]


def test_a_keyed_table_compares_with_the_version_that_last_landed(hg):
    for total in (1, 2, 1):
        entry = send(hg, "a.csv", f"id,total\n1,{total}\n", contract=keyed())
        assert entry["status"] == "loaded"
        assert table(hg) == [(1, total)]


@pytest.mark.parametrize(
    ("choice", "expected"), [("append", [(1, 1), (2, 2), (9, 9)]), ("replace", [(2, 2), (9, 9)])]
)
def test_on_changed_file_settles_new_bytes(hg, choice, expected):
    send(hg, "a.csv", ONE, contract=plain(onChangedFile=choice))
    send(hg, "other.csv", "id,total\n9,9\n")
    send(hg, "a.csv", TWO)
    assert table(hg) == expected


@pytest.mark.parametrize("rows", [3, 400_000])
def test_a_damaged_file_leaves_nothing_and_can_be_sent_again(hg, rows):
    send(hg, "a.csv", ONE, contract=keyed())
    before = stored_files(hg)
    lines = "".join(f"{key},{key if key else -1}\n" for key in range(rows))
    whole = gzip.compress(f"id,total\n{lines}".encode(), 1)
    assert counts(send(hg, "b.csv.gz", whole[:-6], status=1)) == ("failed", 0, 0, 0)
    assert (stored_files(hg), table(hg), open_rejects(hg)) == (before, [(1, 1)], [])
    assert counts(send(hg, "b.csv.gz", whole, status=3)) == ("partial", rows - 1, 1, 0)


def test_each_file_of_a_group_has_its_own_fate(hg):
    hg.write("in/1.csv", ONE)
    hg.write("in/2.csv.gz", gzip.compress(b"id,total\n7,7\n")[:-6])
    hg.write("in/3.csv", "id,total\n3,3\n4,-4\n")
    hg.write("in/4_29990101T000000Z.csv", "id,total\n8,8\n")
    hg.write("in/5.csv", "id,total\n5,-5\n")
    hg.write("in/stock.cvs", ONE)
    entries = hg.load("t", "in", contract=keyed(), status=1)
    assert statuses(hg) == ["loaded", "failed", "partial", "held", "failed", "ignored"]
    assert ".csv" in entries[-1]["message"]
    assert (table(hg), open_rejects(hg)) == ([(1, 1), (3, 3)], [(3, 3), (5, 2)])
    hg.run("verify")


def test_a_small_file_that_unpacks_to_a_large_one_joins_a_group(hg):
    big = gzip.compress(b"id,note\n" + b"1,x\n" * 1_500_000)
    hg.load("t", hg.write("a.csv", ONE), hg.write("b.csv.gz", big), contract=plain())
    assert hg.value("SELECT count(*) FROM t") == 1_500_001
    hg.run("verify")


def test_a_folder_forgets_nothing_and_takes_late_names(hg):
    for key in range(2000):
        hg.write(f"in/f{key:04}.csv", f"id,total\n{key},1\n")
    hg.load("t", "in", contract=plain())
    assert len(stored_files(hg)) < 20
    hg.write("in/a_20200101T000000Z.csv", "id,total\n-1,1\n")
    os.utime(hg.folder / "in/a_20200101T000000Z.csv", (0, 0))
    again = [entry["status"] for entry in hg.load("t", "in")]
    assert again == ["loaded"] + ["duplicate"] * 2000
    assert hg.sql("SELECT count(*) AS n, count(DISTINCT id) AS ids FROM t") == [
        {"n": 2001, "ids": 2001}
    ]


def test_a_folder_says_what_it_passes_over(hg):
    for name in ("in/north/day.csv", "in/south/day.csv", "in/.hidden.csv"):
        hg.write(name, ONE)
    (hg.folder / "in/north/loop").symlink_to("..")
    entries = hg.load("t", "in", contract=plain())
    assert {entry["file"]: entry["status"] for entry in entries} == {
        "in/.hidden.csv": "ignored",
        "in/north/day.csv": "loaded",
        "in/north/loop": "ignored",
        "in/south/day.csv": "loaded",
    }


def test_a_half_written_row_waits_for_its_end(hg):
    hg.write("contract.json", plain(fileFormat="csv"))
    with hg.start("load", "t", "-", "--contract", "contract.json") as process:
        process.stdin.write(b"id,total\n9,12")
        process.stdin.flush()
        process.communicate(b"50\n")
    assert table(hg) == [(9, 1250)]


def test_a_missing_file_stops_the_command_before_any_load(hg):
    send(hg, "a.csv", ONE, contract=plain())
    assert "nope.csv" in hg.run("load", "t", hg.write("b.csv", TWO), "nope.csv", status=1).stderr
    assert statuses(hg) == ["loaded"]


def test_a_contract_that_differs_is_refused(hg):
    send(hg, "a.csv", ONE, contract=keyed())
    respaced = hg.write("same.json", json.dumps(keyed(), indent=4))
    send(hg, "b.csv", TWO, contract=respaced)
    other = hg.write("other.json", keyed(ANY_TOTAL))
    refusal = hg.run("load", "t", "a.csv", "--contract", other, status=1).stderr
    assert "minimum" in refusal
    assert "alter" in refusal
    assert "--contract" in hg.run("load", "missing", "a.csv", status=1).stderr


def test_a_failed_attempt_cannot_be_replayed_once_the_file_is_sent_again(hg):
    for load in (1, 2):
        entry = send(hg, "a.csv", "id,total\n1,-1\n", contract=plain(), status=1)
        assert counts(entry) == ("failed", 0, 1, 0)
        assert open_rejects(hg) == [(load, 2)]
    alter(hg, plain(ANY_TOTAL))
    hg.load("t", "a.csv")
    hg.run("replay", "t")
    assert table(hg) == [(1, -1)]


def test_a_failed_load_has_landed_once_it_is_replayed(hg):
    send(hg, "a.csv", "id,total\n1,-1\n", contract=plain(), status=1)
    alter(hg, plain(ANY_TOTAL))
    hg.run("replay", "t")
    assert hg.load("t", "a.csv")[0]["status"] == "duplicate"
    assert table(hg) == [(1, -1)]


def run_together(hg, commands):
    processes = [hg.start(*command) for command in commands]
    for process in processes:
        _, errors = process.communicate(timeout=120)
        assert process.returncode == 0, errors


def test_processes_that_load_the_same_files_land_each_once(hg):
    for key in range(30):
        hg.write(f"in/{key}.csv", "id,total\n" + f"{key},1\n" * (300_000 if key == 7 else 1))
    run_together(hg, [("load", "t", "in", "--contract", hg.write("c.json", plain()))] * 4)
    assert hg.value("SELECT count(*) FROM t") == 300_029
    assert statuses(hg).count("loaded") == 30
    hg.run("verify")


def test_processes_at_once_give_the_table_of_one_after_another(hg):
    for n in range(4):
        lines = "".join(f"{key},{(key + n) % 4},{n}\n" for key in range(50_000))
        hg.write(f"{n}.csv", "id,version,total\n" + lines)
    contract = hg.write("c.json", versioned())
    run_together(hg, [("load", "t", f"{n}.csv", "--contract", contract) for n in range(4)])
    assert table(hg) == [(key, (3 - key) % 4) for key in range(50_000)]
    hg.run("verify")


def test_many_loads_merge_their_files_unasked(hg):
    for key in range(40):
        send(hg, f"{key}.csv", f"id,total\n{key},1\n", contract=keyed())
    assert hg.json("tables")[0]["files"] < 30
    assert table(hg, "id, _load") == [(key, key + 1) for key in range(40)]


def test_check_gives_the_verdicts_of_load_and_stores_nothing(hg):
    hg.write("in/a.csv", "id,total\n1,1\n1,2\n2,-2\n3,x\n4,-4\n")
    hg.write("in/b_20200101T000000Z.json", [{"id": 1}, {"id": 5, "gone": True}])
    hg.write("in/c.csv", "total\n1\n")
    hg.write("in/d.csv", "id,total\n" + "1,-1\n" * 4 + "7,7\n")
    contract = hg.write("c.json", keyed(maxRejected=3))
    before = sorted(hg.folder.rglob("*"))
    checked = hg.json("check", "--contract", contract, "in", "in/a.csv", status=1)
    assert sorted(hg.folder.rglob("*")) == before
    loaded = hg.load("t", "in", "in/a.csv", contract=contract, status=1)
    assert statuses(hg) == ["partial", "loaded", "failed", "held", "duplicate"]
    assert [(counts(entry), entry["message"]) for entry in checked] == [
        (counts(entry), entry["message"]) for entry in loaded
    ]
