"""What the tests of Kafka and API sources share."""

import random
import time

from conftest import EFFORT

KILLS = 6 * EFFORT

INTEGER, STRING = {"type": "integer"}, {"type": "string"}
TIME = {"type": "string", "format": "date-time"}


def contract(**keywords):
    """Keyed by `id` unless told otherwise."""
    columns = {"id": INTEGER, "n": {"type": "integer", "minimum": 0}, "note": STRING}
    columns |= keywords.pop("columns", {})
    return {"primaryKey": ["id"], "properties": columns, **keywords}


def apply(hg, source, table=None, *, others=None, **options):
    """A project with the table `t`, and the source `s` that loads it."""
    tables = {"t": table or contract(), **(others or {})}
    project = {
        "tables": {name: {"contract": hg.write(f"{name}.json", c)} for name, c in tables.items()},
        "sources": {"s": {"table": "t", **source}},
    }
    return hg.run("apply", hg.write("headgate.yaml", project), **options)


def rows(hg, columns="id, n", table="t"):
    return [tuple(row.values()) for row in hg.sql(f"SELECT {columns} FROM {table} ORDER BY ALL")]


def health(hg):
    (found,) = [line for line in hg.json("status", status=None) if line.get("name") == "s"]
    return found


def failure(hg, **options):
    """What a `run` that must fail says."""
    outcome = hg.run("run", status=1, **options)
    return outcome.stdout + outcome.stderr


def kill_runs(hg, seconds, seed):
    """Kills several runs, each within `seconds`. Returns how many were cut short."""
    chance = random.Random(seed)
    killed = 0
    for _ in range(KILLS):
        with hg.start("run") as process:
            time.sleep(chance.uniform(0, seconds))
            process.kill()
            process.communicate()
        killed += process.returncode < 0
    return killed
