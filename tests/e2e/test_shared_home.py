"""A home in real PostgreSQL and SeaweedFS."""

import os
import random
import signal
import subprocess
from contextlib import ExitStack

import psycopg
import pytest
from conftest import BINARY, EFFORT, Headgate
from peers.postgres import postgres, postgres_url  # noqa: F401
from peers.postgres_server import PASSWORD, PostgresServer
from peers.relay import Relay
from peers.s3 import moto, s3, s3_proxy, shared_server  # noqa: F401
from peers.s3_proxy import DROP, LOSE_REPLY, Proxy
from peers.s3_server import start_seaweed
from serving import until
from sharing import KEYED, PLAIN, aws, catalog, hold_up_once, load, shared, table  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.xdist_group("shared_home")

UNIT_TESTS = {"catalog": "*", "work": "Leases.*", "load": "Model.*"}


@pytest.fixture(scope="module")
def start_unit_tests(postgres, tmp_path_factory):
    """The first call starts them, so that they can run while other tests wait for timeouts."""
    running = {}

    def start(store):
        if running:
            return running
        folder, bucket = tmp_path_factory.mktemp("unit"), store.new_bucket()
        for program, tests in UNIT_TESTS.items():
            url, log = postgres.new_database(), folder / program
            env = bucket.env | {
                "HEADGATE_TEST_SHARED_HOME": f"{url}?storage={bucket.url}/{program}",
                "HEADGATE_CACHE_DIR": str(folder / "cache"),
            }
            command = [BINARY.parent / f"{program}_test", f"--gtest_filter={tests}"]
            with log.open("w") as out:
                process = subprocess.Popen(command, env=os.environ | env, stdout=out, stderr=out)
            running[program] = (process, url, log)
        return running

    yield start
    for process, _, _ in running.values():
        process.kill()
        process.wait()


def test_migrate_keeps_the_ledger_and_history_and_closes_the_old_home(hg, aws, postgres_url):
    load(hg, "a.json", [{"id": 1, "v": 1}, {"id": 2, "v": 1}, {"id": "x"}], status=3)
    second = load(hg, "b.json", [{"id": 1, "v": 2}])
    hg.run("run")
    views = [("loads",), ("rejects", "t"), ("tables",), ("sql", 'FROM "t$lineage" ORDER BY id')]
    before = [hg.json(*view) for view in views]

    target = ("--catalog", postgres_url, "--storage", f"{aws.url}/home")
    moved = hg.run("migrate", *target)
    refusal = hg.run("load", "t", "a.json", status=1).stderr
    assert "has moved to postgresql://127.0.0.1" in refusal
    assert PASSWORD not in moved.stdout + moved.stderr + refusal

    shared = Headgate(hg.folder, postgres_url)
    assert [shared.json(*view) for view in views] == before
    assert shared.load("t", "b.json")[0]["status"] == "duplicate"
    shared.run("undo", second["load"])
    assert table(shared) == [(1, 1), (2, 1)]
    shared.run("compact")
    shared.run("verify")

    shared.run("run")
    folder = "home/tables/1/metadata"
    version = int(aws.get(f"{folder}/version-hint.text"))
    iceberg = aws.get(f"{folder}/v{version}.metadata.json").decode()
    assert aws.url in iceberg
    assert str(hg.home) not in iceberg

    shared.run("backup", "copy")
    hg.at("back").run("restore", "copy")
    assert hg.at("back").json("loads") == shared.json("loads")
    hg.at("back").run("verify")
    assert "holds a home already" in hg.at("back").run("migrate", *target, status=1).stderr
    other = ("--catalog", f"{postgres_url}?schema=other", *target[2:])
    assert "another home" in hg.at("back").run("migrate", *other, status=1).stderr
    assert table(hg.at("back")) == [(1, 1), (2, 1)]


def test_a_worker_with_another_store_commits_nothing(shared, aws, moto):
    load(shared, "a.json", [{"id": 1, "v": 1}])
    rows = shared.write("b.json", [{"id": 2, "v": 1}])
    assert "AWS_ENDPOINT_URL" in shared.run("load", "t", rows, env=moto.env, status=1).stderr
    assert table(shared) == [(1, 1)]


def test_the_cache_is_bounded_and_forgets_what_was_erased(shared):
    def cached(name):
        return b"".join(path.read_bytes() for path in (shared.folder / name).rglob("*.parquet*"))

    contract = {"type": "object", "primaryKey": ["id"], "properties": {"id": {"type": "string"}}}
    load(shared, "a.json", [{"id": "forget-me"}, {"id": "b"}], contract)
    elsewhere = {"HEADGATE_CACHE_DIR": "elsewhere"}
    assert shared.value("SELECT count(*) FROM t", env=elsewhere) == 2
    assert b"forget-me" in cached("elsewhere")
    shared.run("erase", "t", "--key", "forget-me")
    assert shared.value("SELECT count(*) FROM t", env=elsewhere) == 1
    assert b"forget-me" not in cached("elsewhere") + cached("cache")

    small = {"HEADGATE_CACHE_DIR": "small", "HEADGATE_CACHE_MB": "0"}
    for number in range(3):
        load(shared, f"{number}.json", [{"id": number}], PLAIN, "plain", env=small)
    assert len(list((shared.folder / "small").rglob("*.parquet*"))) == 1


def test_an_upload_in_parts_survives_lost_replies(shared, aws, s3_proxy):
    noise = random.Random(1)
    contract = {"type": "object", "properties": {"x": {"type": "string"}}}
    rows = "x\n" + "".join(noise.randbytes(500).hex() + "\n" for _ in range(20_000))
    seen = set()

    def lose_each_reply_once(request):
        step = (request.method, request.key, request.query)
        if "uploadId" not in request.query or step in seen:
            return None
        seen.add(step)
        return LOSE_REPLY

    s3_proxy.fault = lose_each_reply_once
    shared.load(
        "t", shared.write("a.csv", rows), "--threads", 1, contract=contract, env=s3_proxy.env
    )
    assert [method for method, _, _ in sorted(seen)] == ["POST", "PUT", "PUT", "PUT"]
    shared.run("verify")
    assert shared.value("SELECT count(DISTINCT x) FROM t") == 20_000


def freeze_holding_table_lock(shared, s3_proxy):
    """With nothing cached, a load reads the table's index while it holds the lock."""
    reached, go_on = hold_up_once(
        s3_proxy, lambda it: it.key.endswith(".index") and it.method != "PUT"
    )
    env = s3_proxy.env | {"HEADGATE_CACHE_DIR": "empty"}
    frozen = shared.start("load", "t", shared.write("b.json", [{"id": 1, "v": 2}]), env=env)
    assert reached.wait(60)
    frozen.send_signal(signal.SIGSTOP)
    go_on.set()
    return frozen


def freeze_in_transaction(shared):
    """It is stopped while the server keeps its transaction waiting."""
    waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND locktype = 'relation'"
    with psycopg.connect(shared.home) as blocker:
        blocker.execute("LOCK TABLE headgate.commits IN SHARE MODE")
        frozen = shared.start("load", "u", shared.write("d.json", [{"id": 1, "v": 2}]))
        until(lambda: catalog(shared.home, waiting))
        frozen.send_signal(signal.SIGSTOP)
    return frozen


@pytest.fixture(scope="module", autouse=True)
def standstill(postgres, tmp_path_factory):
    """Two frozen writers, and two that wait for them. The tests above run during that wait."""
    folder, bucket = tmp_path_factory.mktemp("frozen"), shared_server(start_seaweed).new_bucket()
    home = Headgate(folder, postgres.new_database())
    with ExitStack() as ending, Proxy(bucket.endpoint) as proxy:

        def ended(process):
            ending.enter_context(process)
            ending.callback(process.kill)
            return process

        with pytest.MonkeyPatch.context() as patch:
            for name, value in (bucket.env | {"HEADGATE_CACHE_DIR": "cache"}).items():
                patch.setenv(name, value)
            home.run("migrate", "--new", "--catalog", home.home, "--storage", bucket.url)
            for name in "tu":
                load(home, "a.json", [{"id": 1, "v": 1}], table=name)
            frozen = [ended(freeze_holding_table_lock(home, proxy))]
            frozen.append(ended(freeze_in_transaction(home)))
            rows = home.write("c.json", [{"id": 1, "v": 3}])
            waiting = [ended(home.start("load", name, rows)) for name in "tu"]
        yield home, frozen, waiting


def test_frozen_writers_block_nobody_and_commit_nothing(aws, standstill):
    home, frozen, waiting = standstill
    for writer in waiting:
        assert writer.wait(60) == 0, writer.stderr.read()
    for writer in frozen:
        writer.send_signal(signal.SIGCONT)
        assert writer.wait(60) == 1, writer.stderr.read()
    assert table(home, "t") == table(home, "u") == [(1, 3)]
    assert [entry["file"] for entry in home.json("loads")] == ["a.json"] * 2 + ["c.json"] * 2
    home.run("verify")


def test_workers_in_trouble_end_as_an_undisturbed_run(
    hg, aws, s3_proxy, serve, request, start_unit_tests
):
    database = PostgresServer({"shared_buffers": "32MB", "fsync": "off"})
    request.addfinalizer(database.close)
    shared = Headgate(hg.folder, f"{database.url()}?storage={aws.url}/home")
    project = {
        "tables": {
            "keyed": {"contract": hg.write("keyed.json", KEYED)},
            "plain": {"contract": hg.write("plain.json", PLAIN)},
            "sent": {"contract": "plain.json"},
        },
        "sources": {
            name: {"table": name, "url": f"{aws.url}/in/", "every": "500ms"}
            for name in ("keyed", "plain")
        },
        "views": {
            "total": {"key": ["id"], "sql": "SELECT id, sum(v)::BIGINT v FROM plain GROUP BY 1"}
        },
    }
    for home in (hg, shared):
        home.run("apply", hg.write("headgate.yaml", project))
    workers = [
        serve(
            on=shared, env={"HEADGATE_CACHE_DIR": f"cache-{n}"} | (s3_proxy.env if n == 0 else {})
        )
        for n in range(3)
    ]
    cable = Relay(database.port)
    request.addfinalizer(cable.close)
    distant = Headgate(hg.folder, shared.home.replace(f":{database.port}/", f":{cable.port}/"))
    workers.append(serve(on=distant, env={"HEADGATE_CACHE_DIR": "cache-3"}))
    chance = random.Random(EFFORT)
    names = []

    def feed():
        """Returns while the workers are at them."""
        first = len(names)
        names.extend(f"in/{first + n:04}.json" for n in range(12))
        versions = enumerate(names[first:], first)
        aws.put_all(
            {
                name: [{"id": id, "v": v} for id in chance.sample(range(50), 20)]
                for v, name in versions
            }
        )
        until(lambda: len(shared.json("loads", status=None)) > 2 * first)

    def loaded(name):
        return [it for it in shared.json("loads", name) if it["status"] == "loaded"]

    for _ in range(EFFORT):
        feed()
        chance.choice(workers[1:]).restart()
        feed()
        database.restart(crash=True)
        feed()
        aws.server.restart()
        feed()

    start_unit_tests(aws.server)  # It is not restarted again.

    # One is cut off, one is frozen, and one dies with an upload that it has accepted and cannot
    # read back.
    cable.is_connected.clear()
    workers[1].process.send_signal(signal.SIGSTOP)
    try:
        s3_proxy.fault = lambda it: DROP if "uploads/" in it.key and it.method != "PUT" else None
        queued = (
            workers[0].put("/v1/tables/sent/files/a.json", [{"id": 7, "v": 7}], status=202).json
        )
        workers[0].kill()
        feed()
        assert workers[2].settled(queued["load"])["status"] == "loaded"
        until(lambda: len(loaded("keyed")) == len(loaded("plain")) == len(names))
    finally:
        workers[1].process.send_signal(signal.SIGCONT)
        cable.is_connected.set()
    feed()

    hg.run("run")
    until(lambda: table(shared, "total") == table(hg, "total"))
    until(lambda: len(loaded("keyed")) == len(names))
    until(lambda: catalog(database.url(), "SELECT count(*) FROM headgate.workers") == [(3,)])
    for worker in workers[1:]:
        assert worker.sql("FROM sent") == [{"id": 7, "v": 7}]
        worker.stop()
    for name in ("keyed", "plain"):
        assert table(shared, name) == table(hg, name)
    assert {entry["status"] for entry in shared.json("loads")} <= {"loaded", "duplicate"}
    shared.run("compact")
    shared.run("verify")


@pytest.mark.parametrize("program", UNIT_TESTS)
def test_the_unit_tests_pass_here_too(s3, start_unit_tests, program):
    process, url, log = start_unit_tests(s3.server)[program]
    assert process.wait() == 0, log.read_text()
    assert catalog(url, "SELECT count(*) > 0 FROM pg_tables WHERE tablename = 'loads'") == [(True,)]
