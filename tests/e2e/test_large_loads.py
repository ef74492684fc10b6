"""Loads of more than a block: files that share table files, partitions, and memory."""

import gzip
import resource

import pyarrow.parquet
import pytest
from orders import ANY_TOTAL, alter, counts, keyed, plain, send, table

ROWS = 60_000


def large(first, last_total=1):
    """More than 1 MiB, with a tombstone and a reject among its rows."""
    lines = [f"{first + n},1,false{' ' * 10}\n" for n in range(ROWS - 3)]
    lines += [f"{-first - 1},1,true\n", "x,1,false\n", f"{first + ROWS},{last_total},false\n"]
    return "id,total,gone\n" + "".join(lines)


def test_large_files_of_one_command_share_files_but_not_their_fate(hg):
    names = [
        hg.write("a.csv", large(0)),
        hg.write("cut.csv.gz", gzip.compress(large(100_000).encode() * 2, 0)[:-6]),
        hg.write("b.csv", large(200_000)),
        hg.write("held.csv", large(300_000, last_total="x")),
        hg.write("small.csv", "id,total\n5,2\n"),
        hg.write("c.csv", large(400_000)),
    ]
    entries = hg.load("t", *names, "--threads", "2", contract=keyed(maxRejected=1), status=1)
    landed = ("partial", ROWS - 1, 1, 0)
    others = [("failed", 0, 0, 0), landed, ("held", 0, 0, 0), ("loaded", 1, 0, 0), landed]
    assert [counts(entry) for entry in entries] == [landed, *others]

    def rows_by_load(*args):
        rows = hg.sql("SELECT _load, count(*) AS n FROM t$lineage GROUP BY 1", *args)
        return {row["_load"]: row["n"] for row in rows}

    assert rows_by_load() == {1: ROWS - 3, 3: ROWS - 2, 5: 1, 6: ROWS - 2}
    assert rows_by_load("--as-of", "3") == {1: ROWS - 2, 3: ROWS - 2}
    hg.run("release", "4", status=3)
    hg.run("undo", "5")
    assert rows_by_load() == {1: ROWS - 2, 3: ROWS - 2, 4: ROWS - 3, 6: ROWS - 2}
    assert [reject["load"] for reject in hg.json("rejects", "t")] == [1, 3, 4, 4, 6]
    hg.run("verify")


def test_many_large_files_are_written_once(hg):
    names = [hg.write(f"{n}.csv", large(n * 100_000)) for n in range(9)]
    hg.load("t", *names, "--threads", "2", contract=keyed(), status=3)
    # Rows, tombstones and rejects, from each worker.
    assert len(list(hg.home.rglob("*.parquet"))) <= 6


@pytest.mark.parametrize(
    "part_of",
    [lambda n: n // 20_000, lambda n: n % 3, lambda n: n % 50, lambda n: n // 20_000 % 7],
    ids=["sorted", "few", "many", "returning"],
)
def test_each_file_holds_one_partition_whatever_the_order(hg, part_of):
    rows = 300_000
    text = "id,total\n" + "".join(f"{n},{part_of(n)}{' ' * 50}\n" for n in range(rows))
    send(hg, "a.csv", text, "--threads", "1", contract=plain(ANY_TOTAL, partitionBy="total"))
    files = [pyarrow.parquet.read_table(path).to_pydict() for path in hg.home.rglob("*.parquet")]
    assert len(files) == len({part_of(n) for n in range(rows)})
    assert sorted(key for file in files for key in file["id"]) == list(range(rows))
    for file in files:
        assert {*file["total"], *map(part_of, file["id"])} == {file["total"][0]}


def test_rejects_are_replayed_together_as_they_would_be_alone(hg):
    records = ["1,-1", '"2",-2', "3,-3,", '4,"-4\n"', "5", "6,-6"]
    outcomes = []
    for home, files in (("together", ["\n".join(records)]), ("alone", records)):
        its = hg.at(home)
        for number, text in enumerate(files):
            send(its, f"{number}.csv", f"id,total\n{text}\n", contract=keyed(), status=None)
        alter(its, keyed(ANY_TOTAL))
        (entry,) = its.json("replay", "t", status=3)
        outcomes.append((counts(entry), table(its)))
    assert outcomes[0] == outcomes[1]
    assert (6, -6) in outcomes[0][1]


def test_running_out_of_memory_is_said_plainly_and_loses_nothing(hg):
    send(hg, "a.csv", "id,total\n1,1\n", contract=keyed({"note": {"type": "string"}}))
    hg.write("b.csv", "id,total,note\n" + f"2,2,{'x' * 15_000_000}\n" * 2)

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (40 << 20, 40 << 20))

    outcome = hg.run("load", "t", "b.csv", "--threads", "2", status=1, preexec_fn=limit_memory)
    assert "out of memory" in outcome.stderr
    assert table(hg) == [(1, 1)]
    assert hg.load("t", "b.csv")[0]["status"] == "loaded"
