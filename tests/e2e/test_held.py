"""Loads that wait for a person."""

import pytest
from orders import alter, counts, keyed, open_rejects, plain, send, statuses, stored_files, table

TWO_BAD = "id,total\n1,1\n2,-2\n3,-3\n4,4\n"


@pytest.mark.parametrize(
    ("limit", "status"), [(1, "held"), (2, "partial"), ("49%", "held"), ("50%", "partial")]
)
def test_max_rejected_holds_only_past_the_limit(hg, limit, status):
    entry = send(hg, "a.csv", TWO_BAD, contract=keyed(maxRejected=limit), status=None)
    assert entry["status"] == status


def test_release_lands_what_was_read_in_its_first_place(hg):
    held = send(hg, "a.csv", TWO_BAD, contract=keyed(maxRejected=1), status=1)
    assert "2 of 4 rows" in held["message"]
    assert (table(hg), open_rejects(hg)) == ([], [])
    (hg.folder / "a.csv").unlink()
    send(hg, "b.csv", "id,total\n1,100\n")
    hg.run("compact")

    (released,) = hg.json("release", 1, status=3)
    assert counts(released) == ("partial", 1, 2, 1)
    assert (table(hg), open_rejects(hg)) == ([(1, 100), (4, 4)], [(1, 3), (1, 4)])
    hg.run("release", 1, status=1)
    hg.run("verify")


def test_discard_leaves_nothing_and_the_file_may_come_again(hg):
    send(hg, "a.csv", TWO_BAD, contract=keyed(maxRejected=1), status=1)
    hg.run("discard", 1)
    assert stored_files(hg) == []
    hg.run("release", 1, status=1)
    hg.load("t", "a.csv", status=1)
    assert statuses(hg) == ["ignored", "held"]


def test_a_file_that_was_held_twice_lands_once(hg):
    for _ in range(2):
        send(hg, "a.csv", TWO_BAD, contract=plain(maxRejected=1), status=1)
    hg.run("release", 2, status=3)
    hg.run("release", 1, status=1)
    assert statuses(hg) == ["duplicate", "partial"]
    assert table(hg) == [(1, 1), (4, 4)]


def test_a_stamp_far_ahead_is_held(hg):
    entry = send(hg, "a_29990101T000000Z.csv", "id,total\n1,1\n", contract=keyed(), status=1)
    assert entry["status"] == "held"
    assert "2999-01-01T00:00:00Z" in entry["message"]
    assert counts(send(hg, "b.csv", "id,total\n1,2\n")) == ("loaded", 1, 0, 0)


@pytest.mark.parametrize(
    ("choice", "expected"), [("append", [(1, 1), (2, 2)]), ("replace", [(2, 2)])]
)
@pytest.mark.parametrize("by_contract", [False, True])
def test_a_changed_file_waits_until_its_meaning_is_said(hg, choice, expected, by_contract):
    send(hg, "a.csv", "id,total\n1,1\n", contract=plain())
    assert "onChangedFile" in send(hg, "a.csv", "id,total\n2,2\n", status=1)["message"]
    assert "--append" in hg.run("release", 2, status=1).stderr
    assert table(hg) == [(1, 1)]
    if by_contract:
        alter(hg, plain(onChangedFile=choice))
    hg.run("release", 2, *([] if by_contract else [f"--{choice}"]))
    assert table(hg) == expected
    assert hg.load("t", "a.csv")[0]["status"] == "duplicate"


def test_a_replace_with_rejects_is_held_and_released_as_one(hg):
    send(hg, "old.csv", "id,total\n9,9\n", contract=keyed())
    files = hg.write("a.csv", "id,total\n5,5\n"), hg.write("b.csv", TWO_BAD)
    hg.load("t", *files, "--replace", status=1)
    assert statuses(hg) == ["loaded", "held", "held"]
    assert table(hg) == [(9, 9)]
    released = hg.json("release", 3, status=3)
    assert [counts(entry) for entry in released] == [("loaded", 1, 0, 0), ("partial", 2, 2, 0)]
    assert table(hg) == [(1, 1), (4, 4), (5, 5)]
    hg.run("verify")


def test_max_rejected_lets_a_replace_through(hg):
    entry = send(hg, "a.csv", TWO_BAD, "--replace", contract=keyed(maxRejected=2), status=3)
    assert counts(entry) == ("partial", 2, 2, 0)


def test_an_empty_replace_empties_the_table_only_on_release(hg):
    send(hg, "old.csv", "id,total\n9,9\n", contract=keyed())
    assert send(hg, "none.csv", "id,total\n", "--replace", status=1)["status"] == "held"
    assert table(hg) == [(9, 9)]
    hg.run("release", 2)
    assert table(hg) == []
