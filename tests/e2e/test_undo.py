"""Taking a load back. The model test covers the 7 days, and long sequences."""

import pytest
from orders import (
    ANY_TOTAL,
    alter,
    keyed,
    open_rejects,
    plain,
    send,
    statuses,
    stored_files,
    table,
    versioned,
)


@pytest.mark.parametrize("compacts", [False, True])
def test_the_best_version_that_remains_comes_back(hg, compacts):
    for version in (1, 3, 2):
        content = f"id,version,total\n1,{version},{version}\n"
        send(hg, f"v{version}.csv", content, contract=versioned())
    if compacts:
        hg.run("compact")
    (report,) = hg.json("undo", 2)
    assert (report["rows_removed"], report["rows_restored"]) == (1, 1)
    assert table(hg) == [(1, 2)]
    assert table(hg, "id, total", "--as-of", 2) == [(1, 3)]
    hg.run("verify")


def test_deleted_and_replaced_rows_come_back(hg):
    send(hg, "a.csv", "id,total\n1,1\n2,2\n", contract=keyed())
    send(hg, "b.csv", "id,gone\n1,true\n")
    send(hg, "c.csv", "id,total\n3,3\n", "--replace")
    hg.run("undo", 3)
    assert table(hg) == [(2, 2)]
    hg.run("undo", 2)
    assert table(hg) == [(1, 1), (2, 2)]


def test_one_file_of_a_shared_commit_goes_alone_and_may_come_again(hg):
    files = [hg.write(f"{key}.csv", f"id,total\n{key},1\n{key},-1\n") for key in (1, 2, 3)]
    hg.load("t", *files, contract=plain(), status=3)
    hg.run("undo", 2)
    assert (table(hg), open_rejects(hg)) == ([(1, 1), (3, 1)], [(1, 3), (3, 3)])
    hg.load("t", *files, status=3)
    assert statuses(hg)[3:] == ["duplicate", "partial", "duplicate"]


def test_replayed_rows_go_with_their_load_and_reopen_with_their_replay(hg):
    send(hg, "a.csv", "id,total\n1,1\n2,-2\n", contract=plain(), status=3)
    alter(hg, plain(ANY_TOTAL))
    hg.run("replay", "t")
    hg.run("compact")
    assert hg.json("undo", 2)[0]["rejects_reopened"] == 1
    assert (table(hg), open_rejects(hg)) == ([(1, 1)], [(1, 3)])
    hg.run("replay", "t")
    hg.run("undo", 1)
    assert (table(hg), open_rejects(hg)) == ([], [])
    hg.run("verify")


def test_what_did_not_land_cannot_be_undone(hg):
    send(hg, "a.csv", "id,total\n1,1\n", contract=plain())
    hg.load("t", "a.csv")
    send(hg, "a.csv", "id,total\n2,2\n", status=1)
    hg.run("undo", 1)
    for load, reason in enumerate(["already", "duplicate", "discard", "no load 4"], start=1):
        assert reason in hg.run("undo", load, status=1).stderr


def test_rows_that_the_contract_now_forbids_do_not_come_back(hg):
    send(hg, "a.csv", "id,total\n1,-1\n", contract=keyed(ANY_TOTAL))
    send(hg, "b.csv", "id,total\n1,1\n")
    alter(hg, keyed())
    assert "1 row" in hg.run("undo", 2, status=1).stderr
    assert table(hg) == [(1, 1)]


def test_drop_frees_the_name_the_files_and_the_disk(hg):
    send(hg, "a.csv", "id,total\n1,1\n2,-2\n", contract=keyed(), status=3)
    send(hg, "b_29990101T000000Z.csv", "id,total\n3,3\n", status=1)
    assert hg.json("drop", "t")[0]["rows"] == 1
    assert stored_files(hg) == []
    assert hg.json("loads", "--status", "held") == []
    hg.run("undo", 1, status=1)
    hg.load("t", "a.csv", contract=plain(ANY_TOTAL))
    assert table(hg) == [(1, 1), (2, -2)]
