"""A folder as a source: what is new, what is ready, and where files go afterwards."""

import os
import random
import signal
import tempfile
import time
from pathlib import Path

import orders
import pytest
from conftest import EFFORT
from filing import apply_source, ids, ledger, names, rows, until_ledger, without
from serving import until

KILLS = 6 * EFFORT


@pytest.fixture
def inbox(hg):
    (hg.folder / "in").mkdir()
    return hg.folder / "in"


def source(hg, contract=None, **settings):
    apply_source(hg, contract, **{"url": "in", "settle": "0s", **settings})


def start_watching(hg, serve, inbox):
    """From here on only events, not scans, can bring a file in."""
    source(hg, every="1h", settle="1h")
    server = serve(on=hg)

    def is_heard():
        (inbox / "first.csv").write_text(rows())
        return ledger(hg)

    until(is_heard)
    return server


def loads_of(hg, name):
    return [status for file, status in ledger(hg) if file == name]


def pass_by(hg, inbox, name):
    """Once a later file has loaded, every earlier event has been acted on."""
    (inbox / name).write_text(rows())
    until(lambda: loads_of(hg, name))


def test_files_are_left_alone_and_never_recorded_twice(hg, inbox):
    source(hg, orders.plain(maxRejected=0, required=["id"]))
    hg.write("in/a.csv", rows(1))
    hg.write("in/deep/er/b.jsonl", [{"id": 2}])
    hg.write("in/held.csv", rows(3, total=-1))
    hg.write("in/broken.csv.gz", b"\x1f\x8b\x08 cut short")
    hg.write("in/stock.cvs", rows(4))
    for unfinished in (".hidden.csv", "c.csv.part", "d.csv.TMP", ".staging/e.csv"):
        hg.write(f"in/{unfinished}", rows(5))
    (inbox / "link.csv").symlink_to(hg.folder / hg.write("private.csv", rows(6)))
    os.mkfifo(inbox / "pipe.csv")
    before = names(inbox)

    hg.run("run", status=1)
    assert hg.json("run") == []

    assert dict(ledger(hg)) == {
        "a.csv": "loaded",
        "deep/er/b.jsonl": "loaded",
        "held.csv": "held",
        "broken.csv.gz": "failed",
        "stock.cvs": "ignored",
        "link.csv": "ignored",
        "pipe.csv": "ignored",
    }
    assert len(ledger(hg)) == 7
    assert ".csv" in hg.value("SELECT message FROM headgate.loads WHERE file = 'stock.cvs'")
    assert (ids(hg), names(inbox)) == ([1, 2], before)


def test_neither_an_old_time_nor_a_long_history_decides_what_is_new(hg, inbox):
    source(hg)
    for number in range(2000):
        (inbox / f"m{number}.csv").write_text(rows(number))
    hg.run("run")
    (inbox / "a.csv").write_text(rows(2000))
    os.utime(inbox / "a.csv", (1e9, 1e9))
    (inbox / "m7.csv").chmod(0o600)
    assert [load["file"] for load in hg.json("run")] == ["a.csv"]

    hg.run("source", "reset", "in")
    assert {load["status"] for load in hg.json("run")} == {"duplicate"}
    assert ids(hg) == list(range(2001))


def test_a_reused_name_is_seen_even_with_the_same_size_and_time(hg, inbox):
    source(hg)
    rates = inbox / "rates.csv"
    for content, status in [(rows(1), 0), (rows(1), 0), (rows(2), 1)]:
        rates.write_text(content)
        if content == rows(1):
            was = rates.stat()
        os.utime(rates, ns=(was.st_atime_ns, was.st_mtime_ns))
        hg.run("run", status=status)
    assert loads_of(hg, "rates.csv") == ["loaded", "duplicate", "held"]
    assert ids(hg) == [1]


def test_unstamped_files_land_in_the_order_in_which_they_were_made(hg, inbox):
    source(hg, orders.keyed())
    for age, name in enumerate(["a.csv", "c.csv", "b.csv"]):
        (inbox / name).write_text(rows(1, total=age))
        os.utime(inbox / name, (1e9 - age, 1e9 - age))
    hg.run("run")
    assert orders.table(hg) == [(1, 0)]


def test_a_file_that_fails_briefly_is_tried_again(hg, inbox):
    source(hg)
    service = without(hg, "override", "read_search")
    hg.write("in/f1.csv", rows(1))
    hg.write("in/f2.csv", rows(2))
    (inbox / "f1.csv").chmod(0)
    service.run("run", status=1)
    assert "Permission denied" in service.run("run", status=1).stderr
    (inbox / "f1.csv").chmod(0o644)
    service.run("run")
    assert (loads_of(hg, "f1.csv"), ids(hg)) == (["failed", "loaded"], [1, 2])


def test_an_undone_file_is_not_taken_again_but_a_new_table_takes_all(hg, inbox):
    source(hg)
    hg.write("in/a.csv", rows(1))
    (load,) = hg.json("run")
    hg.run("undo", load["load"])
    hg.run("source", "reset", "in")
    hg.run("run")
    assert ids(hg) == []
    hg.run("drop", "t")
    source(hg)
    hg.run("run")
    assert ids(hg) == [1]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"pattern": "a*.csv"}, [1, 3, 4]),
        ({"pattern": "x/*.csv"}, [3]),
        ({"pattern": "x/**/a*.csv"}, [3, 4]),
        ({"recursive": False}, [1, 2]),
        ({"exclude": ["b.*", "x/y/**"]}, [1, 3]),
        ({"pattern": "*.dat", "format": "csv"}, [5]),
    ],
)
def test_patterns_choose_files(hg, inbox, settings, expected):
    source(hg, **settings)
    for number, name in enumerate(["a.csv", "b.csv", "x/a.csv", "x/y/a.csv", "c.dat"], 1):
        hg.write(f"in/{name}", rows(number))
    hg.run("run")
    assert ids(hg) == expected


def test_archived_files_never_clash_and_are_not_loaded_again(hg, inbox):
    source(hg, orders.keyed(), processed="in/done", errors="bad")
    hg.write("in/north/day.csv", rows(1))
    hg.write("in/south/day.csv", rows(2))
    hg.write("in/wrong.csv", "nothing\nuseful\n")
    hg.run("run", status=1)
    hg.write("in/north/day.csv", rows(3))
    (load,) = hg.json("run")

    kept = {name: (inbox / name).read_text() for name in names(inbox)}
    assert kept == {
        "done/north/day.csv": rows(1),
        "done/south/day.csv": rows(2),
        f"done/north/{load['load']}-day.csv": rows(3),
    }
    assert (names(hg.folder / "bad"), hg.json("run")) == (["wrong.csv"], [])


def test_an_archive_may_be_on_another_disk_and_expires_only_its_own(hg, inbox):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as archive:
        Path(archive, "theirs.csv").write_text("")
        source(hg, processed=archive, retention="1h")
        hg.write("in/a.csv", rows(1))
        os.utime(inbox / "a.csv", (1e9, 1e9))
        hg.run("run")
        assert (names(inbox), Path(archive, "a.csv").read_text()) == ([], rows(1))
        source(hg, processed=archive, retention="1ms")
        hg.run("run")
        assert names(Path(archive)) == ["theirs.csv"]


def test_delete_removes_only_what_has_landed(hg, inbox):
    source(hg, orders.keyed(), delete=True)
    hg.write("in/a.csv", rows(1))
    hg.write("in/wrong.csv", "nothing\nuseful\n")
    hg.run("run", status=1)
    assert (names(inbox), ids(hg)) == (["wrong.csv"], [1])


def test_a_move_that_fails_is_reported_and_made_later_without_a_second_load(hg, inbox):
    source(hg, processed="done")
    hg.write("done", "a file is in the way")
    hg.write("in/a.csv", rows(1))
    assert "done" in hg.run("run", status=1).stderr
    (hg.folder / "done").unlink()
    hg.run("run")
    assert (ledger(hg), names(hg.folder / "done")) == ([("a.csv", "loaded")], ["a.csv"])


def test_a_home_inside_the_folder_is_not_read(hg):
    source(hg, url=".", pattern="*.csv", exclude="*.yaml")
    hg.write("a.csv", rows(1))
    hg.run("run")
    assert ledger(hg) == [("a.csv", "loaded")]


def test_a_missing_folder_fails_the_run_and_source_test_stores_nothing(hg):
    source(hg, processed="done")
    assert "No such file" in hg.run("run", status=1).stderr
    hg.write("in/a.csv", rows(4711))
    assert "4711" in hg.run("source", "test", "in").stdout
    assert (ledger(hg), names(hg.folder / "in")) == ([], ["a.csv"])


def test_run_waits_for_a_fresh_file_and_leaves_one_that_is_open(hg, inbox):
    source(hg, settle="300ms")
    hg.write("in/fresh.csv", rows(1))
    with (inbox / "half.csv").open("w") as half:
        half.write("id,total\n9,12")
        half.flush()
        assert "still being written" in hg.run("run").stderr
        assert ledger(hg) == [("fresh.csv", "loaded")]
        half.write("50\n")
    hg.run("run")
    assert orders.table(hg) == [(1, 1), (9, 1250)]


@pytest.mark.parametrize("has_leases", [True, False])
def test_a_file_waits_for_its_last_writer(hg, serve, inbox, has_leases):
    if not has_leases and os.geteuid() != 0:
        pytest.skip("only root can give a file to another user")
    start_watching(hg if has_leases else without(hg, "lease"), serve, inbox)
    with (inbox / "half.csv").open("a") as first:
        if not has_leases:
            os.fchown(first.fileno(), 65534, 65534)
        first.write("id,total\n9,12")
        first.flush()
        with (inbox / "half.csv").open("a") as second:
            first.close()
            pass_by(hg, inbox, "later.csv")
            assert loads_of(hg, "half.csv") == []
            second.write("50\n")
    until(lambda: loads_of(hg, "half.csv"))
    assert orders.table(hg) == [(9, 1250)]


def test_a_renamed_file_needs_no_settling_even_in_a_new_subfolder(hg, serve, inbox):
    start_watching(hg, serve, inbox)
    (inbox / "new").mkdir()
    pass_by(hg, inbox, "later.csv")
    for name, content in [("in/a.csv.part", rows(1)), ("elsewhere", rows(2))]:
        hg.write(name, content)
    (inbox / "a.csv.part").rename(inbox / "a.csv")
    (hg.folder / "elsewhere").rename(inbox / "new/b.csv")
    until(lambda: ids(hg) == [1, 2])


def test_scans_find_what_no_event_tells_of(hg, serve, inbox):
    source(hg, watch=False, every="50ms", settle="100ms")
    serve()
    with (inbox / "half.csv").open("w") as half:
        half.write("id,total\n9,12")
        half.flush()
        pass_by(hg, inbox, "later.csv")
        assert loads_of(hg, "half.csv") == []
        half.write("50\n")
    until_ledger(hg, 2)
    assert orders.table(hg) == [(9, 1250)]


def test_lost_events_cause_a_scan(hg, serve, inbox):
    source(hg, every="1h")
    hg.write("in/first.csv", rows(1))
    server = serve()
    until_ledger(hg, 1)
    server.process.send_signal(signal.SIGSTOP)
    try:
        for _ in range(min(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()), 10**6)):
            os.close(os.open(inbox / "first.csv", os.O_RDONLY))
        hg.write("in/unheard.csv", rows(2))
    finally:
        server.process.send_signal(signal.SIGCONT)
    until(lambda: ids(hg) == [1, 2])


def test_kills_lose_and_double_nothing(hg, inbox):
    source(hg, processed="done", errors="bad")
    chance = random.Random(seed := random.randrange(10**6))
    for round_ in range(KILLS):
        for number in range(round_ * 200, (round_ + 1) * 200):
            (inbox / f"{number}.csv").write_text(rows(number) + "x,1\n")
        with hg.start("run", "--json") as process:
            if round_ % 2:
                process.stdout.readline()
            time.sleep(chance.uniform(0, 0.01 if round_ % 2 else 0.1))
            process.kill()
    hg.run("run", status=None)

    count = KILLS * 200
    assert ids(hg) == list(range(count)), seed
    assert len(hg.json("rejects", "t")) == len(ledger(hg)) == count, seed
    assert (names(inbox), len(names(hg.folder / "done"))) == ([], count), seed
    source(hg, processed="done", retention="1ms")
    hg.run("run")
    assert names(hg.folder / "done") == [], seed
