"""Files and records over HTTP."""

import fcntl
import gzip
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest
from orders import counts, keyed, plain
from serving import until
from teams import GOOD, NAME, ONE_BAD, ids, onboard

KEYLESS = plain(primaryKey=[])


def spools(hg):
    return list(hg.home.glob("uploads/*"))


@contextmanager
def first_table_locked(hg):
    """No load of that table can commit meanwhile."""
    with (hg.home / "tables/1.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def begin_upload(server, team, sent=200_000):
    connection = server.connect()
    connection.putrequest("PUT", team.file(wait=False))
    connection.putheader("Authorization", f"Bearer {team.token}")
    connection.putheader("Content-Length", str(sent * 2))
    connection.endheaders(b"id\n" + b"1\n" * (sent // 2))
    until(lambda: any(spool.stat().st_size > sent // 2 for spool in spools(server.hg)))
    return connection


def test_an_upload_is_queued_loaded_archived_and_then_a_duplicate(hg, serve):
    server = serve()
    team = onboard(server, contract=KEYLESS)
    reply = server.put(team.file(wait=False), ONE_BAD, token=team.token, status=202)
    assert reply.json["status"] == "queued"
    load = server.get(reply.headers["Location"] + "?wait=true").json
    assert (load["load"], counts(load)) == (reply.json["load"], ("partial", 1, 1, 0))
    assert hg.json("loads") == [load]
    assert server.get(f"/v1/loads/{load['load']}/rejects").rows == hg.json("rejects", team.table)
    until(lambda: not spools(hg))
    assert [file.read_text() for file in hg.home.glob("archive/**/*.csv")] == [ONE_BAD]

    for path in (team.file(), f"/v1/tables/{team.table}/files/{NAME}?wait=1"):
        again = server.put(path, ONE_BAD).json
        assert (again["status"], again["duplicate_of"]) == ("duplicate", load["load"])
    (hg.folder / hg.write("draft", ONE_BAD)).rename(Path(team.path) / NAME)
    until(lambda: len(server.get("/v1/loads?status=duplicate").rows) == 3)
    assert server.put(team.file(), GOOD).json["status"] == "held"
    assert server.put(team.file("b_20240201T000000Z.csv"), ONE_BAD).json["status"] == "held"
    assert ids(server, team) == [3]


@pytest.mark.parametrize("wait", [True, False])
def test_an_unreadable_upload_goes_to_the_error_folder(hg, serve, wait):
    server = serve()
    team = onboard(server)
    cut = gzip.compress(GOOD.encode())[:-6]
    load = server.put(team.file(f"{NAME}.gz", wait), cut, status=None).json["load"]
    assert server.settled(load)["status"] == "failed"
    until(lambda: not spools(hg))
    assert [file.read_bytes() for file in hg.home.glob("errors/**/*.gz")] == [cut]


def test_a_name_never_becomes_a_path(hg, serve):
    hg.load("t", hg.write("first.csv", GOOD), contract=keyed())
    server = serve()
    team = onboard(server)
    before = set(hg.folder.rglob("*.csv"))
    odd = [f"../{NAME}", f"/{hg.folder}/{NAME}", f"a\\{NAME}", f"a\0{NAME}", f"a\n{NAME}"]
    for name in [*odd, f".{NAME}", "x" * 300 + NAME, "", "orders_20240131T090000Z.cvs"]:
        for spelled in (quote(name, safe=""), quote(name)):
            server.put(team.file(spelled), GOOD, status=400)
            server.put(f"/v1/tables/t/files/{spelled}", GOOD, status=400)
    for name in ("orders.csv", "orders_20240231T090000Z.csv"):
        assert name in server.put(team.file(name), GOOD, status=400).json["error"]
    assert set(hg.folder.rglob("*.csv")) == before
    assert len(hg.json("loads")) == 1

    name = "q1 east+2 é.csv.gz"
    load = server.put(f"/v1/tables/t/files/{quote(name, '+')}?wait", gzip.compress(b"id\n7\n")).json
    assert (load["file"], load["loaded"]) == (name, 1)


@pytest.mark.parametrize("end", ["client", "kill", "terminate"])
def test_a_cut_upload_leaves_nothing(hg, serve, end):
    server = serve()
    team = onboard(server)
    with closing(begin_upload(server, team)) as connection:
        if end == "kill":
            server.restart()
        elif end == "terminate":
            server.stop()
            assert connection.getresponse().status == 503
            assert not spools(hg)
    until(lambda: not spools(hg))
    assert hg.json("loads") == []


@pytest.mark.parametrize("by", ["serve", "run"])
def test_an_acknowledged_upload_is_loaded_after_a_crash(hg, serve, by):
    server = serve()
    team = onboard(server, contract=KEYLESS)
    with first_table_locked(hg):
        queued = [server.put(team.file(wait=False), GOOD, status=202).json for _ in range(2)]
        assert [load["status"] for load in hg.json("loads")] == ["queued", "queued"]
        server.kill()
    if by == "serve":
        server.start()
    else:
        hg.run("run")
    until(lambda: not spools(hg))
    assert [(load["load"], load["status"], load["sender"]) for load in hg.json("loads")] == [
        (queued[0]["load"], "loaded", "admin"),
        (queued[1]["load"], "duplicate", "admin"),
    ]
    assert hg.value(f"SELECT count(*) FROM {team.table}") == 2


@pytest.mark.parametrize("loss", ["bytes", "table"])
def test_a_queued_upload_that_cannot_be_loaded_says_so(hg, serve, loss):
    server = serve()
    team = onboard(server)
    with first_table_locked(hg):
        server.put(team.file(wait=False), GOOD, status=202)
        server.kill()
    if loss == "bytes":
        spools(hg)[0].unlink()
    else:
        hg.run("drop", team.table)
    hg.run("run", status=None)
    assert [load["status"] for load in hg.json("loads")] == ["failed"]
    assert not spools(hg)


def test_a_stuck_table_and_a_slow_upload_delay_no_other_team(hg, serve):
    server = serve()
    stuck, other = onboard(server, "billing"), onboard(server, "search")
    with first_table_locked(hg), closing(begin_upload(server, stuck)):
        queued = server.put(stuck.file(wait=False), GOOD, status=202).json["load"]
        assert server.put(other.file(), GOOD, token=other.token).json["loaded"] == 2
        assert server.post(other.records, [{"id": 3}], token=other.token).json["loaded"] == 1
    assert server.settled(queued)["loaded"] == 2


def test_an_idempotency_key_stands_for_its_bytes_for_a_week(hg, serve):
    server = serve()
    team = onboard(server, contract=KEYLESS)
    key = {"Idempotency-Key": "batch 1"}

    def send(number, **options):
        return server.post(team.records, [{"id": number}], **{"token": team.token, **options}).json

    with ThreadPoolExecutor(8) as pool:
        repeats = list(pool.map(lambda _: send(1, headers=key), range(8)))
    (first,) = [load["load"] for load in repeats if load["status"] == "loaded"]
    assert [load.get("duplicate_of") for load in repeats].count(first) == 7
    assert f"load {first}" in send(2, headers=key, status=422)["error"]
    assert send(3, headers=key, token=server.admin)["status"] == "loaded"
    assert [send(4)["status"] for _ in range(2)] == ["loaded", "loaded"]
    send(5, headers={"Idempotency-Key": "k" * 256}, status=400)

    for days, status in ((6, 422), (2, 200)):
        with closing(sqlite3.connect(hg.home / "catalog.sqlite", timeout=60)) as catalog, catalog:
            catalog.execute("UPDATE loads SET arrived_at = arrived_at - ?", [days * 86400 * 10**6])
        send(6, headers=key, status=status)
    assert ids(server, team) == [1, 3, 4, 4, 6]


def test_requests_share_commits_and_keep_their_own_fates(hg, serve):
    server = serve()
    team = onboard(server)
    bodies = [[{"id": n, "total": -1 if n % 10 == 0 else n}] for n in range(60)]
    with ThreadPoolExecutor(60) as pool:
        with first_table_locked(hg):
            replies = [pool.submit(server.post, team.records, body) for body in bodies]
            server.get("/v1/me")
        statuses = [reply.result().json["status"] for reply in replies]
    assert statuses == ["failed" if n % 10 == 0 else "loaded" for n in range(60)]
    assert ids(server, team) == [n for n in range(60) if n % 10]
    with closing(sqlite3.connect(hg.home / "catalog.sqlite")) as catalog:
        assert catalog.execute("SELECT count(DISTINCT commit_id) FROM loads").fetchone()[0] < 60
    hg.run("verify")


def test_records_may_be_large_chunked_packed_or_csv(hg, serve):
    server = serve()
    team = onboard(server)
    lines = [b'{"id":%d,"note":"%s"}\n' % (n, b"x" * 100) for n in range(12_000)]
    assert server.post(team.records, b"".join(lines)).json["loaded"] == 12_000
    assert server.post(team.records, iter(lines[:99])).json["loaded"] == 99
    packed = {"Content-Encoding": "gzip"}
    assert server.post(team.records, gzip.compress(lines[0]), headers=packed).json["loaded"] == 1
    assert server.post(team.records, GOOD, headers={"Content-Type": "text/csv"}).json["loaded"] == 2
    assert counts(server.post(team.records, b'{oops\n{"id":1}').json) == ("partial", 1, 1, 0)
    assert server.post(team.records, b"").json["read"] == 0
    server.post("/v1/tables/nothing/records", lines[0], status=404)
    until(lambda: not spools(hg))


def test_a_correct_resend_closes_its_own_rejects_among_many(hg, serve):
    server = serve()
    team = onboard(server)
    for number in range(20):
        server.post(team.records, [{"id": "x"}], headers={"Idempotency-Key": str(number)})
    resent = server.post(team.records, [{"id": 1}], headers={"Idempotency-Key": "0"}).json
    assert "Closed 1 reject of load 1" in resent["message"]
    assert [reject["load"] for reject in hg.json("rejects", team.table)] == list(range(2, 21))


def test_the_files_of_a_burst_of_records_are_merged(hg, serve):
    server = serve()
    team = onboard(server)
    for number in range(80):
        server.post(team.records, [{"id": number}])
    until(lambda: hg.json("tables")[0]["files"] < 8)
    assert ids(server, team) == list(range(80))


def test_data_is_refused_while_the_disk_is_nearly_full(hg, serve):
    server = serve("--min-free", "1000TB")
    team = onboard(server)
    for method, path in (("PUT", team.file()), ("POST", team.records), ("POST", "/ingestion/csv")):
        assert "no room" in server.request(method, path, GOOD, status=507).text
    remote = {"HEADGATE_TOKEN": team.token}
    load = ("load", team.table, hg.write("a.csv", GOOD), "--url", server.url)
    assert "no room" in hg.run(*load, env=remote, status=1).stderr
    assert "--min-free" in server.log
    assert (ids(server, team), spools(hg), hg.json("loads")) == ([], [], [])
    # What makes room still works.
    hg.run("compact", "--url", server.url, env={"HEADGATE_TOKEN": server.admin})


def test_an_upload_that_would_fill_the_disk_is_refused_before_it_comes(hg, serve):
    free = shutil.disk_usage(hg.folder).free
    room = min(free // 2, 20 << 30)
    server = serve("--min-free", f"{free - room}B")
    team = onboard(server)
    server.put(team.file(), headers={"Content-Length": str(room * 2)}, status=507)
    assert server.put(team.file(), GOOD).json["loaded"] == 2


def test_a_stopping_server_answers_the_records_in_hand(hg, serve):
    server = serve()
    team = onboard(server)
    with ThreadPoolExecutor(1) as pool:
        with first_table_locked(hg):
            sending = pool.submit(
                server.post, team.records, [{"id": 1}], token=team.token, status=None
            )
            until(lambda: list(hg.home.glob("tables/1/*.parquet")))
            server.process.terminate()
            until(lambda: "stopping" in server.log)
        status = sending.result().status
    assert server.process.wait(timeout=60) == 0
    assert (status, hg.value(f"SELECT count(*) FROM {team.table}")) in [(200, 1), (503, 0)]
