"""`apply`, `run`, `status` and the `source` commands."""

import pytest
from orders import ANY_TOTAL, keyed, plain
from serving import until

PROJECT = """
tables:
  orders: {contract: contracts/orders.json, every: 1h}
sources:
  drops: {table: orders, url: incoming, settle: 0s}
"""


def project(hg, text=PROJECT, contract=None):
    hg.write("team/contracts/orders.json", contract or keyed())
    (hg.folder / "team/incoming").mkdir(exist_ok=True)
    return hg.write("team/headgate.yaml", text)


def actions(steps):
    return {(step["kind"], step["name"]): step["action"] for step in steps}


def job(hg, name):
    (found,) = [line for line in hg.json("status") if line.get("name") == name]
    return found


def test_a_plan_changes_nothing_and_applying_twice_is_harmless(hg):
    path = project(hg)
    planned = hg.json("apply", path, "--dry-run")
    assert not hg.home.exists()
    assert actions(planned)["table", "local.public.orders"] == "create"
    assert {kind for kind, _ in actions(planned)} == {"table", "alerting", "source"}
    assert hg.json("apply", path) == planned
    assert set(actions(hg.json("apply", path)).values()) == {"keep"}


def test_run_loads_with_paths_relative_to_the_file(hg):
    hg.run("apply", project(hg))
    hg.write("team/incoming/a.csv", "id,total\n1,5\n2,-1\n")
    (load,) = hg.json("run", status=3)
    assert (load["status"], load["loaded"]) == ("partial", 1)
    assert hg.json("run") == []


def test_what_leaves_the_file_keeps_its_data(hg):
    hg.run("apply", project(hg))
    hg.write("team/incoming/a.csv", "id\n1\n")
    hg.run("run")
    assert actions(hg.json("apply", project(hg, "tables:")))["source", "drops"] == "remove"
    hg.write("team/incoming/b.csv", "id\n2\n")
    hg.run("run")
    assert hg.value("SELECT count(*) FROM orders") == 1


def test_a_changed_contract_alters_the_table(hg):
    hg.run("apply", project(hg))
    step = hg.json("apply", project(hg, contract=keyed(ANY_TOTAL)))[0]
    assert step["action"] == "alter"
    assert "minimum" in step["details"][0]
    assert hg.json("tables")[0]["version"] == 2


def test_a_refused_contract_stops_the_whole_file(hg):
    hg.run("apply", project(hg))
    text = PROJECT.replace("tables:", "tables:\n  extra: {contract: contracts/orders.json}")
    assert "cannot take" in hg.run("apply", project(hg, text, plain()), status=1).stderr
    assert len(hg.json("tables")) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sources:", "sorces:", "Did you mean sources?"),
        ("every: 1h", "evry: 1h", "tables.orders.evry"),
        ("every: 1h", "every: 60", "not a length of time"),
        ("settle: 0s", "colour: red", "source drops: colour: there is no such key"),
        ("settle: 0s", "cron: '61 * * * *'", "minute"),
        ("table: orders", "table: nowhere", "no table nowhere"),
        ("url: incoming", "url: 'gopher://a/b'", "gopher:// is not read"),
        ("sources:", "tables: {}\nsources:", "given twice"),
        ("orders.json", "lost.json", "lost.json"),
        ("{table", "[table", "line 5"),
        ("sources:", "a: &a [*a]\nsources:", "levels deep"),
    ],
)
def test_a_mistake_is_named_and_makes_no_home(hg, old, new, message):
    assert message in hg.run("apply", project(hg, PROJECT.replace(old, new)), status=2).stderr
    assert not hg.home.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(hg, encoding):
    path = project(hg, PROJECT.replace("\n", "\r\n").encode(encoding))
    assert ("source", "drops") in actions(hg.json("apply", path))


def test_a_variable_is_read_when_it_is_used_and_never_stored(hg):
    hg.run("apply", project(hg, PROJECT.replace("url: incoming", 'url: "${PLACE}"')))
    assert "PLACE is not set" in hg.run("run", status=1).stderr
    failed = hg.run("run", env={"PLACE": "sftp://feed:hunter22@127.0.0.1:1/in"}, status=1)
    assert "hunter22" not in failed.stderr + hg.run("status").stdout
    assert not any(b"hunter22" in f.read_bytes() for f in hg.home.rglob("*") if f.is_file())

    hg.write("team/incoming/a.csv", "id\n1\n")
    hg.run("run", env={"PLACE": str(hg.folder / "team/incoming")})
    assert job(hg, "drops")["status"] == "ok"


def test_a_source_that_is_down_stops_no_other(hg):
    hg.run("apply", project(hg, PROJECT + "  broken: {table: orders, url: missing}\n"))
    hg.write("team/incoming/a.csv", "id\n1\n")
    assert "source/broken" in hg.run("run", status=1).stderr
    assert hg.value("SELECT count(*) FROM orders") == 1
    assert "missing" in job(hg, "broken")["error"]
    hg.run("status", "--check", status=1)
    hg.run("run", "drops")


def test_source_test_shows_rows_and_stores_none(hg):
    hg.run("apply", project(hg))
    hg.write("team/incoming/a.csv", "id,total\n1,5\n2,-1\n")
    shown = hg.run("--json", "source", "test", "drops", status=3)
    assert [(row["id"], row["total"]) for row in shown.rows] == [(1, 5)]
    assert "line 3" in shown.stderr
    assert hg.json("loads") == []


def test_a_server_follows_apply_pause_and_resume(hg, serve):
    serve()
    hg.run("apply", project(hg))
    hg.write("team/incoming/a.csv", "id\n1\n")
    until(lambda: hg.value("SELECT count(*) FROM orders") == 1)

    hg.run("source", "pause", "drops")
    hg.write("team/incoming/b.csv", "id\n2\n")
    assert "paused" in hg.run("run").stderr
    assert job(hg, "drops")["status"] == "paused"
    assert hg.value("SELECT count(*) FROM orders") == 1
    hg.run("source", "resume", "drops")
    until(lambda: hg.value("SELECT count(*) FROM orders") == 2)


def test_run_takes_a_job_from_a_server_whatever_its_schedule(hg, serve):
    yearly = PROJECT.replace("settle: 0s", "settle: 0s, watch: false, cron: '0 0 1 1 *'")
    hg.run("apply", project(hg, yearly))
    hg.write("team/incoming/a.csv", "id\n1\n")
    serve()
    assert [load["loaded"] for load in hg.json("run")] == [1]


def test_a_cron_schedule_gives_turns(hg, serve):
    often = PROJECT.replace("settle: 0s", "settle: 0s, watch: false, cron: '* * * * * ?'")
    hg.run("apply", project(hg, often))
    serve()
    for row in (1, 2):
        hg.write(f"team/incoming/{row}.csv", f"id\n{row}\n")
        until(lambda row=row: hg.value("SELECT count(*) FROM orders") == row)
