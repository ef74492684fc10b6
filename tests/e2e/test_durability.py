"""Kills the real program at random, and damages what it has stored.

HEADGATE_SEED sets the seed of the kills.
"""

import os
import random
import resource
import shutil
import signal
import subprocess
import time

import pytest
from conftest import EFFORT

KILLS = 30 * EFFORT
SEED = int(os.environ.get("HEADGATE_SEED", "1"))


def contract(keyed=True, maximum=98):
    properties = {
        "id": {"type": "integer"},
        "v": {"type": "integer"},
        "n": {"type": "integer", "maximum": maximum},
        "gone": {"type": "boolean"},
    }
    order = {"primaryKey": ["id"], "orderBy": "v", "deleteFlag": "gone"} if keyed else {}
    return {"type": "object", "properties": properties, **order}


def batch(hg, version, rows):
    """One row in a hundred is rejected, and one in fifty deletes its key."""
    ids = range(version * 10, version * 10 + rows)
    lines = (f"{id_},{version},{id_ % 100},{id_ % 50 == version}\n" for id_ in ids)
    return hg.write(f"{version}.csv", "id,v,n,gone\n" + "".join(lines))


def life(hg, keyed):
    """A table's commands. In `undo`, a file's name stands for its load."""
    files = [batch(hg, version, rows) for version, rows in enumerate([80_000, 300, 200, 60_000])]
    return [
        ("load", "t", files[0], "--contract", hg.write("strict.json", contract(keyed))),
        ("load", "t", files[1], files[2]),
        ("load", "t", files[3]),
        ("alter", "t", "--contract", hg.write("relaxed.json", contract(keyed, 99))),
        ("replay", "t"),
        ("compact", "t"),
        ("undo", files[3]),
        ("compact", "t"),
    ]


def ledger(hg):
    """The loads that count. `verify` must agree that they are what is stored."""
    loads = [
        (load["status"], load["read"], load["loaded"], load["rejected"], load["superseded"])
        for load in hg.json("loads", status=None)
        if load["status"] != "duplicate"
    ]
    if loads:
        hg.run("verify")
    return loads


def contents(hg):
    return hg.sql(
        "SELECT count(*) AS rows, sum(hash(id, v, n)) AS digest,"
        ' (SELECT count(*) FROM "t$rejects") AS rejects FROM t'
    )


def resolve(hg, command):
    if command[0] != "undo":
        return command
    loads = (load for load in hg.json("loads") if load["file"] == command[1])
    return "undo", next(load["load"] for load in loads if load["status"] != "duplicate")


def seconds_of(hg, *command):
    start = time.perf_counter()
    assert hg.run(*command, status=None).status in (0, 3)
    return time.perf_counter() - start


def was_killed(hg, command, delay):
    with hg.start(*command, stdout=subprocess.DEVNULL) as process:
        time.sleep(delay)
        process.kill()
        stderr = process.communicate()[1]
    assert process.returncode in (0, 3, -signal.SIGKILL), stderr
    return process.returncode == -signal.SIGKILL


@pytest.mark.parametrize("keyed", [True, False])
def test_kills_lose_and_double_nothing(hg, keyed):
    commands = life(hg, keyed)
    startup = min(seconds_of(hg, "--version") for _ in range(3))
    ledgers, tables, durations = [[]], [], []
    for command in commands:
        durations.append(seconds_of(hg, *resolve(hg, command)))
        ledgers.append(ledger(hg))
        tables.append(contents(hg))

    luck = random.Random(SEED)
    kills = 0
    while kills < KILLS / 2:
        shutil.rmtree(hg.home)
        for step, command in enumerate(commands):
            before, after = ledgers[step : step + 2]
            arguments = resolve(hg, command)
            # Later and later, so that each part is hit and the command gets through in the end.
            delay = min(0.8 * startup, 0.7 * durations[step])
            stride = (durations[step] - delay) / 3
            kills_before = kills
            while was_killed(hg, arguments, delay := delay + luck.uniform(0, stride)):
                kills += 1
                stride *= 1.1
                found = ledger(hg)
                assert found in (before, after), f"seed {SEED}: {command}"
                if found == after and command[0] in ("undo", "replay"):
                    break
            if kills == kills_before:
                durations[step] *= 0.6  # The machine has sped up since it was timed.
            assert (ledger(hg), contents(hg)) == (after, tables[step]), f"seed {SEED}: {command}"
    print(f"{kills} kills")


def test_compact_removes_what_a_killed_load_left_but_not_what_a_living_one_writes(hg):
    hg.load("t", batch(hg, 0, 10), contract=contract())
    folder = hg.home / "tables/1"
    hg.run("compact")
    committed = set(folder.iterdir())
    rows = (hg.folder / batch(hg, 1, 200_000)).read_bytes().partition(b"\n")[2]
    with hg.start("load", "t", "-", "--format", "csv") as process:
        process.stdin.write(b"id,v,n,gone\n")
        for _ in range(100):
            process.stdin.write(rows)
            if unfinished := set(folder.iterdir()) - committed:
                break
        assert unfinished
        hg.run("compact")
        assert unfinished <= set(folder.iterdir())
        process.kill()
    hg.run("compact")
    assert set(folder.iterdir()) == committed


def test_a_flipped_byte_in_any_stored_file_is_named(hg):
    hg.load("t", batch(hg, 0, 300), contract=contract(), status=3)
    hg.load("t", batch(hg, 1, 300), status=3)
    hg.run("compact")
    stored = sorted((hg.home / "tables/1").iterdir())
    assert len(stored) >= 12, "rows, tombstones and rejects with their indexes, old and new"
    luck = random.Random(SEED)
    for path in stored:
        sound = path.read_bytes()
        damaged = bytearray(sound)
        damaged[luck.randrange(len(sound))] ^= 1 << luck.randrange(8)
        path.write_bytes(damaged)
        outcome = hg.run("verify", status=1)
        assert f"{path.name} is damaged" in outcome.stdout + outcome.stderr, f"seed {SEED}"
        path.write_bytes(sound)
    hg.run("verify")


def test_a_load_that_runs_out_of_room_leaves_nothing_and_can_be_repeated(hg):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    hg.load("t", batch(hg, 0, 10), contract=contract())
    before, files = contents(hg), sorted((hg.home / "tables/1").iterdir())
    large = batch(hg, 1, 200_000)
    outcome = hg.run("load", "t", large, status=1, preexec_fn=limit_files)
    assert "cannot write" in outcome.stdout + outcome.stderr
    assert contents(hg) == before
    assert sorted((hg.home / "tables/1").iterdir()) == files
    assert hg.load("t", large, status=3)[0]["loaded"] == 198_000
