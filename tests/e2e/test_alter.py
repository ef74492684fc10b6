"""Moving a table to a new contract."""

import pytest
from orders import ANY_TOTAL, alter, keyed, plain, send, stored_files, table, versioned

ROWS = "id,total,note\n1,1,a\n2,20,\n3,30,ccc\n"


def test_adding_relaxing_and_renaming_rewrite_nothing(hg):
    send(hg, "a.csv", ROWS, contract=keyed())
    before = stored_files(hg)
    contract = keyed({**ANY_TOTAL, "city": {"type": "string"}})
    contract["properties"]["remark"] = {**contract["properties"].pop("note"), "aliases": ["note"]}
    assert alter(hg, contract)["version"] == 2
    assert stored_files(hg) == before
    send(hg, "b.csv", "id,total,note,city\n2,-2,b,Oslo\n")
    assert table(hg, "id, remark, city") == [(1, "a", None), (2, "b", "Oslo"), (3, "ccc", None)]
    assert not alter(hg, contract)["applied"]


def test_a_dry_run_shows_the_difference_and_changes_nothing(hg):
    send(hg, "a.csv", ROWS, contract=keyed())
    report = alter(hg, keyed(ANY_TOTAL), "--dry-run")
    assert "minimum" in report["changes"][0]
    tighter = keyed({"total": {"type": "integer", "minimum": 1}})
    assert alter(hg, tighter, "--dry-run", status=1)["breaking"]
    assert hg.json("tables")[0]["version"] == 1
    assert alter(hg, tighter)["applied"]


@pytest.mark.parametrize("contract", [plain(), versioned(), keyed({"total": {"type": "string"}})])
def test_a_change_of_key_order_or_type_is_refused(hg, contract):
    send(hg, "a.csv", ROWS, contract=keyed())
    assert alter(hg, contract, status=1)["refusals"]
    assert hg.json("tables")[0]["version"] == 1


@pytest.mark.parametrize(
    ("contract", "breaking"),
    [
        (keyed({"total": {"type": "integer", "maximum": 10}}), 2),
        (keyed({"note": {"type": "string", "maxLength": 2}}), 1),
        (keyed(required=["note"]), 1),
        (keyed({"city": {"type": "string"}}, required=["city"]), 3),
        (keyed(dependentRequired={"total": ["note"]}), 1),
    ],
)
def test_stored_rows_that_would_break_are_counted(hg, contract, breaking):
    send(hg, "beaten.csv", "id,total,note\n1,999,long\n", contract=keyed())
    send(hg, "a.csv", ROWS)
    report = alter(hg, contract, status=1)
    assert (report["rows_breaking"], report["applied"]) == (breaking, False)


def test_json_values_extra_fields_and_held_rows_are_checked_too(hg):
    records = [{"id": 1, "tags": {"a": 1}, "stray": 1}, {"id": 2, "tags": {}}]
    tags = {"tags": {"type": "object"}}
    send(hg, "a_29990101T000000Z.json", records, contract=keyed(tags), status=1)
    stricter = keyed({"tags": {"type": "object", "required": ["a"]}})
    assert alter(hg, stricter, status=1)["rows_breaking"] == 1
    assert alter(hg, keyed(tags, additionalProperties=False), status=1)["rows_breaking"] == 1


def test_a_new_column_is_filled_from_extra_in_history_and_held_rows_too(hg):
    send(hg, "a.csv", "id,Due Day,other\n1,31 Jan 2024,x\n2,,y\n", contract=keyed())
    send(hg, "b.json", [{"id": 1, "due_day": "2024-02-01"}, {"id": 3}])
    send(hg, "c_29990101T000000Z.json", [{"id": 4, "DUE_DAY": "2024-04-04"}], status=1)
    alter(hg, keyed({"due_day": {"type": "string", "format": "date"}}))
    hg.run("release", 3)
    assert table(hg, "id, due_day, _extra") == [
        (1, "2024-02-01", None),
        (2, None, {"other": "y"}),
        (3, None, None),
        (4, "2024-04-04", None),
    ]
    hg.run("undo", 2)
    assert table(hg, "id, due_day")[0] == (1, "2024-01-31")
    hg.run("verify")


def test_a_value_in_extra_that_does_not_fit_is_never_lost(hg):
    send(hg, "a.json", [{"id": 1, "size": 7}, {"id": 2, "size": "7"}], contract=keyed())
    contract = keyed({"size": {"type": "integer"}})
    assert alter(hg, contract, status=1)["rows_breaking"] == 1
    alter(hg, contract, "--no-fill")
    assert table(hg, "id, size, _extra") == [(1, None, {"size": 7}), (2, None, {"size": "7"})]


def test_a_new_required_column_gives_stored_rows_its_default(hg):
    send(hg, "a.csv", ROWS, contract=keyed())
    alter(hg, keyed({"city": {"type": "string", "default": "Oslo"}}, required=["city"]))
    assert table(hg, "DISTINCT city") == [("Oslo",)]


def test_a_new_delete_flag_is_not_filled_with_true(hg):
    before = plain(primaryKey=["id"])
    del before["properties"]["gone"]
    send(hg, "a.csv", "id,gone\n1,true\n2,false\n3,\n", contract=before)
    refused = hg.run("alter", "t", "--contract", hg.write("next.json", keyed()), status=1)
    assert "1 stored row" in refused.stdout + refused.stderr
    alter(hg, keyed(), "--no-fill")
    assert table(hg, "id, gone") == [(1, None), (2, None), (3, None)]
