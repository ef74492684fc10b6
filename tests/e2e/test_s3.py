"""`load s3://` and the `s3://` source, against SeaweedFS."""

import gzip
import json
import threading

import pytest
from peers.loopback import free_ports
from peers.s3 import s3, s3_proxy  # noqa: F401
from peers.s3_proxy import DROP, Cut, Reply
from peers.s3_server import KEY_ID, SECRET
from serving import until

# ruff: noqa: F811
pytestmark = pytest.mark.xdist_group("s3")

CONTRACT = {"type": "object", "properties": {"id": {"type": "integer"}, "note": {"type": "string"}}}
#: Three pieces of a download.
LARGE_ROWS = 20_000


def rows(*ids):
    return [{"id": id} for id in ids]


def large(note="x"):
    return "id,note\n" + "".join(f"{id},{note * 1000}\n" for id in range(LARGE_ROWS))


def ids(hg):
    return [row["id"] for row in hg.sql("SELECT id FROM t ORDER BY id")]


def apply(hg, **source):
    hg.write("contract.json", CONTRACT)
    project = {
        "tables": {"t": {"contract": "contract.json"}},
        "sources": {"feed": {"table": "t", **source}},
    }
    return hg.run("apply", hg.write("headgate.yaml", project), status=None)


def test_an_object_a_folder_and_a_pattern(hg, s3):
    odd = "in/q1 east+2%41&é=?#.json"
    s3.put_all(
        {
            odd: rows(1),
            "in/day=1/b.json.gz": gzip.compress(b'{"id": 2}\n'),
            "in/_SUCCESS": "",
            "in/.hidden.json": rows(9),
            "index.json": rows(3),
        }
    )
    (first,) = hg.load("t", f"{s3.url}/{odd}", contract=CONTRACT, env=s3.env)
    assert (first["status"], first["file"]) == ("loaded", f"{s3.url}/{odd}")
    statuses = [load["status"] for load in hg.load("t", f"{s3.url}/in", env=s3.env)]
    assert statuses == ["ignored", "ignored", "loaded", "duplicate"]
    assert len(hg.load("t", f"{s3.url}/in*.json", env=s3.env)) == 1
    assert ids(hg) == [1, 2, 3]

    missing = hg.run("load", "t", f"{s3.url}/ind", env=s3.env, status=1)
    assert "there is no object or folder" in missing.stderr


def test_check_and_infer(hg, s3):
    url = s3.put("a.csv", "id,note\n1,a\nx,b\n")
    contract = hg.write("contract.json", CONTRACT)
    (verdict,) = hg.json("check", "--contract", contract, url, env=s3.env, status=3)
    assert (verdict["loaded"], verdict["rejected"]) == (1, 1)
    assert list(json.loads(hg.run("infer", url, env=s3.env).stdout)["properties"]) == ["id", "note"]


def test_more_than_a_page_of_objects_share_commits_and_are_fetched_once(hg, s3, s3_proxy):
    s3.put_all({f"in/{id:04}.json": rows(id) for id in range(1005)})
    assert len(hg.load("t", f"{s3.url}/in/", contract=CONTRACT, env=s3_proxy.env)) == 1005
    assert ids(hg) == list(range(1005))
    assert sorted(s3_proxy.fetched()) == s3.keys()
    assert len(list(hg.home.rglob("*.parquet"))) <= 4


def test_a_download_goes_on_through_an_outage(hg, s3, s3_proxy):
    url = s3.put("a.csv", large())
    slow_down = Reply(503, b"<Error><Code>SlowDown</Code></Error>")
    faults = [Cut(3_000_001), DROP, slow_down, Cut(5), Reply(500), Cut(1_000_000), DROP]
    s3_proxy.fault = lambda request: faults.pop(0) if request.reads_object and faults else None
    (load,) = hg.load("t", url, contract=CONTRACT, env=s3_proxy.env)
    assert not faults
    assert load["loaded"] == LARGE_ROWS
    assert ids(hg) == list(range(LARGE_ROWS))
    assert any("bytes=3000001-" in it.headers.get("range", "") for it in s3_proxy.requests)
    assert hg.load("t", url, env=s3.env)[0]["status"] == "duplicate"


def test_an_object_replaced_in_mid_read_lands_nothing(hg, s3, s3_proxy):
    url = s3.put("a.csv", large("x"))

    def replace(request):
        if request.reads_object and not request.headers["range"].startswith("bytes=0-"):
            s3.put("a.csv", large("y"))

    s3_proxy.fault = replace
    (load,) = hg.load("t", url, contract=CONTRACT, env=s3_proxy.env, status=1)
    assert load["status"] == "failed"
    assert "changed while it was being read" in load["message"]
    assert ids(hg) == []


def test_refusals_say_what_to_do_and_show_no_secret(hg, s3):
    url = s3.put("a.json", rows(1))
    contract = hg.write("contract.json", CONTRACT)

    def complaint(url, status=1, **env):
        arguments = ("load", "t", url, "--contract", contract)
        said = hg.run(*arguments, env=s3.env | env, status=status).stderr
        assert SECRET not in said
        return said

    assert "SignatureDoesNotMatch" in complaint(url, AWS_SECRET_ACCESS_KEY=SECRET + "x")
    assert "No AWS keys were found" in complaint(url, AWS_ACCESS_KEY_ID=None)
    assert "s3://bucket/key" in complaint(f"s3://{KEY_ID}:{SECRET}@b/k", status=2)
    assert "there is no object" in complaint(f"{s3.url}/x/../a.json")
    (port,) = free_ports(1)
    assert f"127.0.0.1:{port}" in complaint(url, AWS_ENDPOINT_URL=f"http://127.0.0.1:{port}")


def test_a_source_has_its_own_keys_and_moves_what_it_has_loaded(hg, s3):
    s3.put_all({"in/north/day.json": rows(1), "in/south/day.json": rows(2), "in/bad.json.gz": "x"})
    keys = {"access_key_id": KEY_ID, "secret_access_key": "${FEED_SECRET}"}
    shelves = {"processed": "done/", "errors": "./failed"}
    applied = apply(
        hg, url=f"{s3.url}/in", endpoint=s3.endpoint, region="eu-north-1", **keys, **shelves
    )
    assert applied.status == 0, applied
    env = {"FEED_SECRET": SECRET, "AWS_ACCESS_KEY_ID": "other", "AWS_SECRET_ACCESS_KEY": "other"}
    hg.run("run", env=env, status=1)
    assert s3.keys() == ["done/north/day.json", "done/south/day.json", "in/failed/bad.json.gz"]

    s3.put("in/north/day.json", rows(1))
    assert [load["status"] for load in hg.json("run", env=env) if "load" in load] == ["duplicate"]
    assert len(s3.keys("done/")) == 3
    assert ids(hg) == [1, 2]


def test_a_source_reads_nothing_twice_and_blames_no_file_for_an_outage(hg, s3, s3_proxy):
    s3.put("in/b.json", rows(2))
    apply(hg, url=f"{s3.url}/in/")
    hg.run("run", env=s3_proxy.env)
    s3.put("in/a.json", rows(1))
    s3_proxy.fault = lambda request: (
        Reply(503, headers={"Retry-After": 3600}) if request.key else None
    )
    hg.run("run", env=s3_proxy.env, status=1)
    s3_proxy.fault = lambda request: None
    s3_proxy.requests.clear()
    hg.run("run", env=s3_proxy.env)
    assert s3_proxy.fetched() == ["in/a.json"]
    assert [load["status"] for load in hg.json("loads")] == ["loaded", "loaded"]


def test_a_source_fetches_its_next_objects_while_it_loads_one(hg, s3, s3_proxy):
    keys = [f"in/{number}.json" for number in range(3)]
    s3.put_all({key: [{"id": n, "note": "x" * 2**21}] for n, key in enumerate(keys)})
    s3.put("in/unwanted.txt", "x")
    apply(hg, url=f"{s3.url}/in/")
    together = threading.Barrier(len(keys), timeout=60)

    def wait_for_all(request):
        if request.reads_object:
            together.wait()

    s3_proxy.fault = wait_for_all
    hg.run("run", env=s3_proxy.env)
    assert (sorted(s3_proxy.fetched()), ids(hg)) == (keys, [0, 1, 2])


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ({"url": "s3://"}, "s3://bucket/key"),
        ({"url": "s3://b/in", "access_key_id": "k"}, "secret_access_key"),
        ({"url": "s3://b/in", "regoin": "x"}, "regoin"),
    ],
)
def test_wrong_settings(hg, source, complaint):
    applied = apply(hg, **source)
    assert applied.status == 2
    assert complaint in applied.stderr


def test_an_onboarded_folder_in_a_bucket(hg, s3, serve):
    contract = hg.write("contract.json", CONTRACT | {"primaryKey": []})
    (folder,) = hg.json(
        *("onboard", "--product", "p", "--table", "t=" + contract),
        *("--source-env", "dev", "--deploy-env", "prod", "--app", "a", "--root", f"{s3.url}/edw"),
        *("--scan", "100ms"),
        env=s3.env,
    )
    drop = folder["path"].removeprefix(f"{s3.url}/")
    s3.put_all({f"{drop}/t_20240101T000000Z.json": rows(1), f"{drop}/unstamped.json": rows(9)})
    server = serve(env=s3.env)
    upload = f"/v1/folders/{folder['folder_id']}/files/t_20240102T000000Z.json?wait=true"
    server.put(upload, rows(2))
    until(lambda: len(s3.keys("edw/archive/")) == 2 and len(s3.keys(drop)) == 1)
    assert server.sql(f"SELECT sum(id) AS n FROM {folder['table']}") == [{"n": 3}]
    assert sorted(load["status"] for load in hg.json("loads")) == ["ignored", "loaded", "loaded"]
