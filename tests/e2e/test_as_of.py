"""Reading the past inside a commit that several small files share."""

import pytest

COLUMNS = {"id": {"type": "integer"}, "v": {"type": "string"}}


def files(hg, **contents):
    return [
        hg.write(f"{name}.json", [{"id": key, "v": f"{name}{mark}"} for key in keys])
        for name, (mark, keys) in contents.items()
    ]


def values(hg, load):
    return [row["v"] for row in hg.sql("FROM t ORDER BY id, v", "--as-of", load)]


def test_each_load_of_one_command_has_its_own_past(hg):
    contract = {"type": "object", "primaryKey": ["id"], "properties": COLUMNS}
    hg.load("t", *files(hg, a=("", [1, 2])), contract=contract)
    later = files(hg, b=("", [2, 3]), c=("", [1, 3, "bad"]), d=("", [2, 4]))
    hg.load("t", *later, status=3)
    hg.run("compact")
    assert ["".join(values(hg, load)) for load in (1, 2, 3, 4)] == ["aa", "abb", "cbc", "cdcd"]
    rejects = "SELECT count(*) FROM t$rejects"
    assert [hg.value(rejects, "--as-of", load) for load in (2, 3)] == [0, 1]


@pytest.mark.parametrize("key", [[], ["id"]])
def test_a_changed_file_replaces_its_rows_at_its_own_load(hg, key):
    contract = {"type": "object", "primaryKey": key, "onChangedFile": "replace"}
    hg.load("t", *files(hg, a=(1, [1]), b=(1, [2])), contract=contract | {"properties": COLUMNS})
    hg.load("t", *files(hg, c=(1, [3]), a=(2, [4]), b=(2, [5])))
    assert [values(hg, load) for load in (3, 4, 5)] == [
        ["a1", "b1", "c1"],
        ["b1", "c1", "a2"],
        ["c1", "a2", "b2"],
    ]


def test_the_files_of_a_replace_come_together(hg):
    hg.load("t", *files(hg, a=("", [1])), contract={"type": "object", "properties": COLUMNS})
    hg.load("t", *files(hg, b=("", [2]), c=("", [3])), "--replace")
    assert values(hg, 2) == values(hg, 3) == ["b", "c"]
