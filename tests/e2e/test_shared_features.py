"""Iceberg, sources, followers and remote commands on a home in PostgreSQL and SeaweedFS."""

import threading
from contextlib import closing

import iceberg_story as story
import psycopg
import pytest
from peers.json_api import JsonApi, Reply
from peers.postgres import postgres_url  # noqa: F401
from peers.s3 import s3, s3_proxy  # noqa: F401
from peers.s3_server import KEY_ID, REGION, SECRET
from pulling import apply
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.table import StaticTable
from serving import until
from sharing import KEYED, PLAIN, aws, catalog, hold_up_once, load, shared, table  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.xdist_group("shared_home")

NAMES = {"primaryKey": ["id"], "properties": {"id": {"type": "string"}}}


def access(aws):
    keys = {"s3.access-key-id": KEY_ID, "s3.secret-access-key": SECRET}
    return {"s3.endpoint": aws.endpoint, "s3.region": REGION, **keys}


def by_path(aws):
    return StaticTable.from_metadata(f"{aws.url}/home/tables/1", access(aws))


def stored_metadata(aws):
    return b"".join(map(aws.get, aws.keys("home/tables/1/metadata/")))


def two_workers(serve, shared):
    workers = [serve(on=shared, env={"HEADGATE_CACHE_DIR": f"cache-{n}"}) for n in range(2)]
    until(lambda: catalog(shared.home, "SELECT count(*) FROM headgate.workers") == [(2,)])
    return workers


def test_pyiceberg_follows_a_table_through_migrate(hg, aws, postgres_url, serve):
    chapters = story.chapters(hg)
    for _ in range(3):
        next(chapters)
    hg.run("iceberg", "t")
    hg.run("migrate", "--catalog", postgres_url, "--storage", f"{aws.url}/home")
    hg.home = postgres_url
    server = serve()
    rest = RestCatalog("hg", uri=f"{server.url}/iceberg", token=server.admin, **access(aws))
    for _ in chapters:
        rows = story.ours(hg)
        assert story.theirs(rest.load_table("local.public.t")) == rows
    until(lambda: story.theirs(by_path(aws)) == rows)

    hg.run("drop", "t")
    states = "SELECT owner FROM headgate.states WHERE owner LIKE 'iceberg/%'"
    assert catalog(postgres_url, states) == []
    until(lambda: aws.keys("home/tables/1/metadata/") == [])


@pytest.mark.parametrize(
    ("slow", "matches"),
    [
        ("erase", lambda it: it.method == "GET" and "metadata" in it.query),
        ("iceberg", lambda it: it.method == "PUT" and it.key.endswith("manifest.avro")),
    ],
)
def test_publishing_during_an_erase_keeps_the_table_and_not_the_key(
    shared, aws, s3_proxy, slow, matches
):
    load(shared, "a.json", [{"id": "alice"}], NAMES)
    shared.run("iceberg", "t")
    load(shared, "b.json", [{"id": "zz-forget-me"}], NAMES)
    commands = {"erase": ("erase", "t", "--key", "zz-forget-me"), "iceberg": ("iceberg", "t")}
    reached, go_on = hold_up_once(s3_proxy, matches)
    with shared.start(*commands.pop(slow), env=s3_proxy.env) as process:
        try:
            assert reached.wait(60)
            shared.run(*commands.popitem()[1])
        finally:
            go_on.set()
        assert process.wait(60) == 0, process.stderr.read()
    assert story.theirs(by_path(aws)) == [{"id": "alice"}]
    assert b"zz-forget-me" not in stored_metadata(aws)


def test_any_worker_takes_and_shows_what_views_and_destinations_follow(shared, serve):
    project = {
        "tables": {"t": {"contract": shared.write("t.json", KEYED)}},
        "views": {"total": {"key": ["id"], "sql": "SELECT 0 id, sum(v)::BIGINT v FROM t"}},
        "destinations": {"copy": {"url": "${COPY}", "schema": "copy", "tables": ["t", "total"]}},
    }
    shared.run("apply", shared.write("headgate.yaml", project))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COPY", shared.home)
        one, other = two_workers(serve, shared)

    queued = one.put("/v1/tables/t/files/a.json", [{"id": 1, "v": 1}], status=202).json
    assert other.settled(queued["load"])["status"] == "loaded"
    once = {"headers": {"Idempotency-Key": "k"}}
    for worker in (one, other):
        worker.post("/v1/tables/t/records", [{"id": 2, "v": 2}], **once)
    remote = {"HEADGATE_TOKEN": other.admin, "HEADGATE_HOME": None}
    rows = shared.write("b.json", [{"id": 1, "v": 5}])
    shared.run("--url", other.url, "load", "t", rows, env=remote)
    assert table(shared, "t", "--url", one.url, env=remote) == [(1, 5), (2, 2)]
    assert [it["status"] for it in shared.json("loads", "t")].count("loaded") == 3

    stranger = one.token("stranger", read="total")
    until(lambda: other.sql("FROM total", token=stranger) == [{"id": 0, "v": 7}])
    other.post("/v1/sql", {"sql": "FROM t"}, token=stranger, status=400)
    copied = "SELECT id, v FROM copy.t UNION ALL SELECT id, v FROM copy.total ORDER BY 1"
    made = (
        "SELECT count(*) FROM pg_tables WHERE schemaname = 'copy' AND tablename IN ('t', 'total')"
    )
    until(lambda: catalog(shared.home, made) == [(2,)])
    until(lambda: catalog(shared.home, copied) == [(0, 7), (1, 5), (2, 2)])


def test_two_machines_never_use_one_refresh_token(shared):
    sent = []

    def answer(request):
        if request.path != "/token":
            return [{"id": 1, "v": 1}]
        sent.append(request.form["refresh_token"])
        if len(sent) == 1:
            # Long enough for the other to ask too, were it not kept waiting.
            both_asked.wait(1)
        both_asked.set()
        return Reply({"access_token": "access", "refresh_token": f"refresh-{len(sent)}"})

    both_asked = threading.Event()
    with closing(JsonApi(answer)) as api:
        oauth = {"token_url": f"{api.url}/token", "client_id": "app", "refresh_token": "${FIRST}"}
        apply(shared, {"url": f"{api.url}/items", "auth": {"oauth2": oauth}}, KEYED)
        env = {"FIRST": "refresh-0"}
        with shared.start("run", env=env) as first:
            until(lambda: sent)
            shared.run("source", "test", "s", env=env | {"HEADGATE_CACHE_DIR": "elsewhere"})
            assert first.wait(60) == 0, first.stderr.read()
    assert sent == ["refresh-0", "refresh-1"]
    assert table(shared) == [(1, 1)]


def test_a_free_worker_takes_the_large_files_of_a_slow_one(shared, aws, s3_proxy, serve):
    files = 8
    padding = "\n" * (1 << 20)
    aws.put_all({f"in/{n}.csv": f"id,v\n{n},1\n{padding}" for n in range(files)})
    reached, go_on = hold_up_once(s3_proxy, lambda it: it.reads_object and "in/" in it.key)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", s3_proxy.endpoint)
        two_workers(serve, shared)
    apply(shared, {"url": f"{aws.url}/in/", "processed": "done", "every": "200ms"}, PLAIN)
    try:
        assert reached.wait(60)
        # Less than a download waits before it is tried again.
        until(lambda: len(aws.keys("done/")) == files - 1, timeout=18)
    finally:
        go_on.set()
    until(lambda: aws.keys("in/") == [])
    assert len(aws.keys("done/")) == files
    assert [it["status"] for it in shared.json("loads")] == ["loaded"] * files
    assert table(shared) == [(n, 1) for n in range(files)]


def test_a_quiet_table_does_not_pay_for_the_ledger_of_a_busy_one(shared):
    for name in ("quiet", "busy"):
        load(shared, "a.jsonl", [{"id": 1}], PLAIN, table=name)
    with psycopg.connect(shared.home, autocommit=True) as database:
        database.execute("""SET search_path = headgate;
            INSERT INTO loads SELECT (jsonb_populate_record(loads, jsonb_build_object('id', n))).*
            FROM loads, generate_series(3, 5000) AS n WHERE id = 2; ANALYZE loads""")
    assert [entry["load"] for entry in shared.json("loads", "quiet", "--last", 5)] == [1]
    # A session reports what it has read when it ends.
    others = """SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND pid <> pg_backend_pid()"""
    until(lambda: catalog(shared.home, others) == [(0,)])
    read = "SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relname = 'loads'"
    assert catalog(shared.home, read)[0][0] < 1000
