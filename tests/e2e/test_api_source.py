"""HTTP API sources, against a local server with awkward habits."""

import base64
import gzip
import json
import random
import re
import ssl
import time
from contextlib import ExitStack, closing
from email.utils import formatdate
from urllib.parse import urlencode

import pytest
from peers.certificates import make_certificate
from peers.json_api import JsonApi, Reply
from pulling import INTEGER, STRING, apply, contract, failure, health, kill_runs, rows

FIVE = [{"id": number} for number in range(5)]
STAMPED = contract(columns={"at": STRING})
STAMPED_LOG = contract(columns={"at": STRING}, primaryKey=[])
SINCE = {"field": "at", "param": "since"}
PAGES = {"page": "page"}


@pytest.fixture
def start_api():
    with ExitStack() as stack:
        yield lambda *args: stack.enter_context(closing(JsonApi(*args)))


@pytest.fixture
def api(hg, start_api):
    """Starts a server, and applies a source that pulls its /items."""

    def start(answer, table=None, others=None, **settings):
        server = start_api(answer)
        auth = json.loads(json.dumps(settings.pop("auth", None)).replace("URL", server.url))
        apply(hg, {"url": f"{server.url}/items", "auth": auth, **settings}, table, others=others)
        return server

    return start


def ids(hg, table="t"):
    return [row[0] for row in rows(hg, "id", table)]


def page_of(records, request, size=2):
    """It never gives more than `size`, whatever is asked."""
    recent = [r for r in records if r.get("at", "") >= request.query.get("since", "")]
    first = (int(request.query["page"]) - 1) * size
    return recent[first : first + size]


def test_the_example_project(hg, start_api):
    orders = [{"id": n, "updated_at": f"2024-01-0{n}T09:00:00+01:00"} for n in (1, 2, 3)]

    def answer(request):
        assert request.headers["Authorization"] == "Bearer shop-secret"
        if "after" in request.query:
            return {"data": orders[2:], "links": {"next": None}}
        return {"data": orders[:2], "links": {"next": "?after=2"}}

    server = start_api(answer)
    hg.write("orders.json", contract(columns={"updated_at": STRING}))
    project = f"""
tables:
  orders: {{contract: orders.json}}
sources:
  shop:
    table: orders
    url: {server.url}/orders
    auth: {{bearer: "${{SHOP_TOKEN}}"}}
    records: /data
    paging: {{next_url: /links/next}}
    incremental: {{field: updated_at, param: updated_since}}
"""
    hg.run("apply", hg.write("headgate.yaml", project))
    token = {"SHOP_TOKEN": "shop-secret"}
    assert len(hg.json("source", "test", "shop", env=token)) == 3
    assert ids(hg, "orders") == []
    assert not (hg.home / "replies").exists()
    hg.run("run", env=token)
    hg.run("run", env=token)
    assert ids(hg, "orders") == [1, 2, 3]
    since = {"updated_since": "2024-01-03T09:00:00+01:00"}
    assert [request.query for request in server.requests[-2:]] == [since, {"after": "2"}]


def by_offset(request):
    first = int(request.query["skip"])
    assert request.query["limit"] == "100"
    return {"data": FIVE[first : first + 2]}


def by_cursor(request):
    """An empty page still has a token, and tokens are no doubles."""
    pages = {
        None: (FIVE[:2], 2**62 + 1),
        str(2**62 + 1): ([], "a+b/c=&d"),
        "a+b/c=&d": (FIVE[2:], ""),
    }
    records, token = pages[request.query.get("token")]
    return {"data": records, "meta": {"next": token}}


def by_last_id(request):
    first = int(request.query.get("starting_after", -1)) + 1
    assert first < 5
    return {"data": FIVE[first : first + 2], "more": first + 2 < 5}


def by_link(request):
    first = int(request.query.get("from", "0").split(",")[0])
    link = '</items?from=0>; title="rel=next, or; not"; rel="first"'
    if first < 4:
        link += f', <items?from={first + 2},x>; REL="last next"'
    return Reply({"data": FIVE[first : first + 2]}, headers={"Link": link})


def by_counted_pages(request):
    records = page_of(FIVE, request)
    return {"data": records, "pages": 3} if records else Reply(status=404)


@pytest.mark.parametrize(
    ("answer", "paging"),
    [
        (lambda request: {"data": page_of(FIVE, request)}, {"page": "page", "size": 50}),
        (by_counted_pages, {"page": "page", "total_pages": "/pages"}),
        (by_offset, {"offset": "skip", "size": 100}),
        (by_cursor, {"cursor": "/meta/next", "param": "token"}),
        (by_last_id, {"after": "id", "param": "starting_after", "has_more": "/more"}),
        (by_link, "link_header"),
    ],
)
def test_every_kind_of_paging_reads_each_record_once(hg, api, answer, paging):
    api(answer, contract(primaryKey=[]), records="/data", paging=paging)
    hg.run("run")
    assert ids(hg) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("paging", [{"cursor": "/next"}, {"next_url": "/next"}, PAGES])
def test_stuck_paging_stops_with_an_error(hg, api, paging):
    server = api(lambda _: {"data": FIVE, "next": "p2"}, records="/data", paging=paging)
    assert "paging is stuck" in failure(hg)
    assert (len(server.requests), ids(hg)) == (2, [])


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b"<html>Sign in</html>", "at byte 1. It begins: <html>"),
        (b'{"error":"busy"}', "no array of records at /data"),
        (b'{"data":null}', "no array of records at /data"),
        (b'{"data":[{"id":1}', "at byte 18"),
        (b'{"data":[]}{}', "at byte 12"),
        (b"", "page 1: the reply is empty"),
    ],
)
def test_a_200_without_records_is_an_error_and_is_archived(hg, api, body, said):
    api(lambda _: Reply(body), records="/data")
    assert said in failure(hg)
    (archive,) = (hg.home / "replies").glob("*/*")
    head, rest = archive.read_bytes().split(b"\n", 1)
    assert (json.loads(head)["bytes"], rest) == (len(body), body + b"\n")


def test_a_bad_record_costs_only_itself(hg, api):
    body = b'\xef\xbb\xbf [{"id":4611686018427387907,\n"note":"\xc3\xa9"}, {"id":1,"id":2},\n'
    body += b'{"id":3,"note":"\xe9"}, 7, [{"id":8}], {"id":4}]'
    reply = Reply(gzip.compress(body), headers={"Content-Encoding": "gzip"})
    api(lambda _: reply, contract(encoding="windows-1252"), mode="merge")
    (load,) = hg.json("run", status=3)
    assert (load["read"], load["rejected"]) == (6, 4)
    assert rows(hg, "id, note") == [(4, None), (4611686018427387907, "é")]


@pytest.mark.parametrize(
    ("auth", "sent"),
    [
        ({"bearer": "${KEY}"}, lambda r: r.headers["Authorization"].removeprefix("Bearer ")),
        ({"api_key": {"header": "X-Key", "value": "${KEY}"}}, lambda r: r.headers["X-Key"]),
        ({"api_key": {"param": "key", "value": "${KEY}"}}, lambda r: r.query["key"]),
        (
            {"basic": {"user": "me", "password": "${KEY}"}},
            lambda r: base64.b64decode(r.headers["Authorization"][6:]).decode().removeprefix("me:"),
        ),
    ],
)
def test_credentials_go_to_their_own_origin_and_nowhere_else(hg, api, start_api, auth, sent):
    secret = "very/secret+1"
    other = start_api(lambda r: {"data": [{"id": int(r.path[1:])}], "next": f"{own.url}/moved"})
    replies = {
        "/items": {"data": [{"id": 0}], "next": f"{other.url}/1"},
        "/moved": Reply(status=302, headers={"Location": f"{other.url}/2"}),
    }
    own = api(lambda r: replies[r.path], auth=auth, records="/data", paging={"next_url": "/next"})
    assert "stuck" in failure(hg, env={"KEY": secret})
    assert [sent(request) for request in own.requests] == [secret] * 2
    assert len(other.requests) == 2
    for request in other.requests:
        assert not request.query
        assert not {"Authorization", "X-Key"} & set(request.headers)
    own.answer = lambda request: Reply({"error": f"bad key {sent(request)}"}, 401)
    said = failure(hg, env={"KEY": secret})
    assert "401" in said
    assert "very" not in said + json.dumps(health(hg))


def test_https_needs_a_trusted_certificate_and_never_turns_plain(hg, start_api):
    certificate, key = make_certificate(hg.folder)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server, plain = start_api(lambda _: {"data": FIVE}, tls), start_api(lambda _: {"data": FIVE})
    source = {"url": server.url, "records": "/data", "paging": {"next_url": "/next"}}
    apply(hg, source)
    assert "certificate" in failure(hg)
    assert server.requests == []
    apply(hg, {**source, "ca_file": certificate.name})
    hg.run("run")
    assert ids(hg) == [0, 1, 2, 3, 4]
    for answer in ({"data": [], "next": plain.url}, Reply({}, 302, {"Location": plain.url})):
        server.answer = lambda _, answer=answer: answer
        assert "http" in failure(hg)
    assert plain.requests == []


class Issuer:
    """Access tokens expire. A refresh token works once, and using one twice revokes its heir."""

    def __init__(self, answer, lifetime=3600):
        self.answer, self.lifetime = answer, lifetime
        self.grants, self.expiries, self.refresh_token = [], {}, "refresh-first"

    def __call__(self, request):
        if request.path != "/token":
            token = request.headers["Authorization"].removeprefix("Bearer ")
            is_valid = self.expiries.get(token, 0) > request.time
            return self.answer(request) if is_valid else Reply(status=401)
        self.grants.append(request)
        token = f"access-{len(self.grants)}"
        reply = {"access_token": token, "expires_in": self.lifetime}
        if request.form["grant_type"] == "refresh_token":
            if request.form["refresh_token"] != self.refresh_token:
                self.refresh_token = None
                return Reply({"error": "invalid_grant"}, 400)
            reply["refresh_token"] = self.refresh_token = f"refresh-{len(self.grants)}"
        self.expiries[token] = request.time + self.lifetime
        return reply


CLIENT = {"token_url": "URL/token", "client_id": "app:1", "client_secret": "client secret"}


def test_client_credentials_are_renewed_once_on_a_401(hg, api):
    def answer(request):
        if request.query["page"] == "2":
            issuer.expiries.clear()
        return page_of(FIVE, request)

    issuer = Issuer(answer)
    server = api(issuer, auth={"oauth2": {**CLIENT, "scope": ["a", "b"]}}, paging=PAGES)
    hg.run("run")
    assert (ids(hg), len(issuer.grants)) == ([0, 1, 2, 3, 4], 2)
    grant = issuer.grants[0]
    assert grant.form == {"grant_type": "client_credentials", "scope": "a b"}
    assert base64.b64decode(grant.headers["Authorization"][6:]) == b"app%3A1:client%20secret"
    issuer.answer = lambda _: Reply(status=401)
    server.requests.clear()
    assert "401" in failure(hg)
    assert len(server.requests) == 4


def test_a_rotated_refresh_token_outlives_a_failed_run_and_a_reset(hg, api):
    issuer = Issuer(lambda _: Reply(status=400))
    oauth = {**CLIENT, "refresh_token": "${REFRESH}", "client_auth": "body"}
    api(issuer, auth={"oauth2": oauth})
    first = {"REFRESH": "refresh-first"}
    failure(hg, env=first)
    issuer.answer = lambda _: FIVE
    hg.run("source", "test", "s", env=first)
    hg.run("source", "reset", "s", env=first)
    hg.run("run", env=first)
    assert issuer.grants[-1].form["client_secret"] == "client secret"

    issuer.refresh_token = "refresh-anew"
    assert "invalid_grant" in failure(hg, env=first)
    assert "invalid_grant" in failure(hg, env=first)
    assert len(issuer.grants) == 4
    issuer.refresh_token = "refresh-anew"
    hg.run("run", env={"REFRESH": "refresh-anew"})


def test_stored_credentials_stay_in_a_private_catalog(hg, api, serve):
    issuer = Issuer(lambda _: FIVE)
    api(issuer, auth={"oauth2": {**CLIENT, "refresh_token": "refresh-first"}})
    said = hg.run("run").stderr
    stage = "s URL = 's3://b' CREDENTIALS = (AWS_KEY_ID = 'k' AWS_SECRET_KEY = 'stage-secret')"
    said += hg.run("sql", f"CREATE STAGE {stage}; DESC STAGE s; SHOW STAGES").stdout
    hg.run("backup", "copy", umask=0o002)
    server = serve()
    said += "".join(server.get(path).text for path in ("/v1/status", "/metrics"))
    for view in ("loads", "audit"):
        said += hg.run("sql", f"FROM headgate.{view}").stdout
    for command in (("status",), ("audit",), ("apply", "headgate.yaml")):
        said += str(hg.run("--json", *command))
    server.stop()

    secrets = ["stage-secret", "client secret", issuer.refresh_token]
    assert not re.search("stage-secret|client secret|refresh-", said + server.log)
    files = [p for home in (hg.home, hg.folder / "copy") for p in home.rglob("*") if p.is_file()]
    holders = [p for p in files if any(secret.encode() in p.read_bytes() for secret in secrets)]
    assert {p.parent.name for p in holders} == {"home", "copy"}
    assert {(p.name[:7], p.stat().st_mode & 0o777) for p in holders} == {("catalog", 0o600)}


def test_a_key_in_the_url_is_in_no_archive_or_message(hg, start_api):
    def answer(request):
        link = f"/items?{urlencode(request.query)}"
        if request.query["page"] == "3":
            return Reply({"refused": link}, 403)
        return {"data": page_of(FIVE, request), "self": link}

    server = start_api(answer)
    source = {"url": f"{server.url}/items?api_key=first%2Fsecret", "paging": PAGES}
    apply(hg, {**source, "records": "/data", "params": {"access_token": "second-secret"}})
    assert "secret" not in failure(hg) + json.dumps(health(hg))
    assert server.requests[0].query["api_key"] == "first/secret"
    (archive,) = (hg.home / "replies").glob("*/*")
    heads = [json.loads(line) for line in archive.read_text().splitlines()[::2]]
    assert [head["url"] for head in heads] == [f"{server.url}/items?page={n}" for n in (1, 2, 3)]
    assert "secret" not in archive.read_text()


def test_source_test_pages_on_for_as_many_rows_as_are_asked_for(hg, api):
    records = [{"id": number} for number in range(100)]
    server = api(lambda request: page_of(records, request, size=15), paging=PAGES)
    assert len(hg.json("source", "test", "s", "--rows", 40)) == 40
    assert len(server.requests) == 3


def test_a_token_that_expires_during_a_wait_is_renewed_and_the_page_repeated(hg, api):
    limited = []

    def answer(request):
        if request.query["page"] == "2" and not limited:
            limited.append(request)
            return Reply(status=429, headers={"Retry-After": "1"})
        return page_of(FIVE, request)

    server = api(Issuer(answer, lifetime=0.7), auth={"oauth2": CLIENT}, paging=PAGES)
    hg.run("run")
    assert ids(hg) == [0, 1, 2, 3, 4]
    renewal, repeat = server.requests[server.requests.index(limited[0]) + 1 :][:2]
    assert (renewal.path, repeat.query) == ("/token", {"page": "2"})
    assert renewal.time - limited[0].time >= 1


@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (429, lambda: {"Retry-After": "3600"}),
        (503, lambda: {"Retry-After": formatdate(time.time() + 3600, usegmt=True)}),
        (403, lambda: {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": f"{time.time() + 3600}"}),
        (200, lambda: {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "3600"}),
    ],
)
def test_a_long_pause_ends_the_pull_without_another_request(hg, api, status, headers):
    server = api(lambda _: Reply(FIVE, status, headers()), paging=PAGES)
    assert "max_wait" in failure(hg)
    assert len(server.requests) == 1


def test_rate_limit_spaces_the_requests(hg, api):
    server = api(lambda request: page_of(FIVE, request), paging=PAGES, rate_limit="600/m")
    began = time.monotonic()
    hg.run("run")
    assert server.requests[3].time - began >= 0.3


def test_a_full_refresh_is_swapped_in_whole_or_not_at_all(hg, api):
    server = api(lambda request: page_of(FIVE, request), paging=PAGES, retries=1)
    hg.run("run")
    fresh = [{"id": number} for number in range(3, 7)]
    cut = Reply(fresh[2:], cut_after=5)
    server.answer = lambda r: cut if r.query["page"] == "2" else page_of(fresh, r)
    failure(hg)
    server.answer = lambda _: []
    assert hg.json("run", status=1)[0]["status"] == "held"
    assert ids(hg) == [0, 1, 2, 3, 4]
    server.answer = lambda request: page_of(fresh, request)
    hg.run("run")
    assert ids(hg) == [3, 4, 5, 6]


@pytest.mark.parametrize("table", [STAMPED, STAMPED_LOG])
def test_records_that_tie_with_the_cursor_load_once(hg, api, table):
    records = [{"id": number, "at": "2031-05-04T09:00:00Z"} for number in range(5)]
    server = api(lambda request: page_of(records, request), table, paging=PAGES, incremental=SINCE)
    hg.run("run")
    records.insert(2, {"id": 5, "at": "2031-05-04T09:00:00Z"})
    assert [load["read"] for load in hg.json("run")] == [1]
    assert hg.json("run") == []
    assert ids(hg) == [0, 1, 2, 3, 4, 5]
    assert server.requests[-1].query["since"] == "2031-05-04T09:00:00Z"


def test_a_page_that_keeps_failing_leaves_the_cursor(hg, api):
    records = [{"id": 0, "at": "2024-01-01"}]
    server = api(lambda r: page_of(records, r), STAMPED, paging=PAGES, incremental=SINCE, retries=2)
    hg.run("run")
    records += [{"id": number, "at": f"2024-01-0{number + 1}"} for number in range(7, 0, -1)]
    server.answer = lambda r: Reply(status=500) if r.query["page"] == "3" else page_of(records, r)
    assert "page 3" in failure(hg)
    assert [request.query["page"] for request in server.requests[-4:]] == ["2", "3", "3", "3"]
    server.answer = lambda request: page_of(records, request)
    hg.run("run")
    assert (server.requests[-1].query["since"], ids(hg)) == ("2024-01-01", list(range(8)))


@pytest.mark.parametrize(
    ("values", "lookback", "sent"),
    [
        (["2024-01-01T10:00:00+05:30", "2024-01-01T09:00:00.50Z"], 0, "2024-01-01T09:00:00.50Z"),
        (["2024-03-01 00:02:00.120+0100"], "5m", "2024-02-29 23:57:00.120+0100"),
        (["2024-01-01T00:00:00Z", "2999-01-01T00:00:00Z"], 0, "2024-01-01T00:00:00Z"),
        (["2024-03-01"], "1h", "2024-02-29"),
        ([9, 2**62 + 1, 10], 0, str(2**62 + 1)),
        (["9", "100"], 10, "90"),
        ([1_700_000_000_000], "1m", "1699999940000"),
    ],
)
def test_the_greatest_value_is_sent_as_it_was_written(hg, api, values, lookback, sent):
    records = [{"id": number, "at": value} for number, value in enumerate(values)]
    table = contract(columns={"at": {}}, primaryKey=[])
    server = api(lambda _: records, table, incremental={**SINCE, "lookback": lookback})
    hg.run("run")
    assert hg.json("run") == []
    assert [request.query for request in server.requests] == [{}, {"since": sent}]


def test_look_back_finds_late_records_and_reset_starts_over(hg, api):
    records = [{"id": 1, "at": "2024-01-01T09:00:00Z"}, {"id": 2, "at": "2024-01-01T10:00:00Z"}]
    incremental = {**SINCE, "lookback": "2h", "initial": "2020-01-01"}
    server = api(lambda r: page_of(records, r), STAMPED_LOG, paging=PAGES, incremental=incremental)
    hg.run("run")
    records.append({"id": 3, "at": "2024-01-01T09:30:00Z"})
    hg.run("run")
    assert ids(hg) == [1, 2, 3]
    for to, sent in [
        ((), "2020-01-01"),
        (("--to", "2024-01-02T12:00:00Z"), "2024-01-02T10:00:00Z"),
    ]:
        hg.run("source", "reset", "s", *to)
        hg.run("run")
        assert server.requests[-1].query["since"] == sent


def test_a_table_that_is_made_again_is_filled_again(hg, api):
    records = [{"id": 1, "at": "2024-01-01"}, {"id": 2, "at": "2024-01-02"}]
    api(lambda request: page_of(records, request), STAMPED, paging=PAGES, incremental=SINCE)
    hg.run("run")
    hg.run("drop", "t")
    hg.run("apply", "headgate.yaml")
    hg.run("run")
    assert ids(hg) == [1, 2]


def test_a_record_whose_cursor_value_is_odd_loads_once(hg, api):
    records = [{"id": 1, "at": "2024-01-01"}]
    api(lambda _: records, STAMPED_LOG, incremental=SINCE)
    hg.run("run")
    records += [{"id": 2, "at": "unknown"}, {"id": 3}]
    hg.run("run")
    hg.run("run")
    assert ids(hg) == [1, 2, 3]


def test_a_pull_for_two_tables_that_is_too_large_for_memory_leaves_no_file(hg, api):
    records = [{"id": number, "note": "x" * 2**20} for number in range(70)]

    def answer(request):
        return page_of(records, request, size=10) if request.path == "/lines" else [{"id": 1}]

    child = {"table": "lines", "url": "/lines", "paging": PAGES}
    api(answer, others={"lines": contract()}, children=[child], archive=False)
    hg.run("run")
    assert rows(hg, "id, length(note)", "lines") == [(number, 2**20) for number in range(70)]
    assert [path for path in (hg.home / "replies").rglob("*") if path.is_file()] == []


def test_a_pull_that_is_loaded_as_it_comes_lands_whole_or_not_at_all(hg, api):
    records = [{"id": n, "at": f"t{n:03}", "note": "x" * 30_000} for n in range(400)]

    def answer(request):
        return page_of(records, request, size=50)

    def fails_late(request):
        return Reply(status=500) if request.query["page"] == "8" else answer(request)

    server = api(fails_late, STAMPED_LOG, paging=PAGES, incremental=SINCE, retries=0)
    assert "page 8" in failure(hg)
    assert (hg.json("loads"), list(hg.home.rglob("*.parquet"))) == ([], [])

    server.answer = answer
    records.insert(100, {"id": -1, "at": "t100", "note": "x" * 2**25})
    assert "16 MiB" in failure(hg)
    del records[100]
    assert [load["loaded"] for load in hg.json("run")] == [400]
    assert hg.json("run") == []
    assert server.requests[-1].query["since"] == "t399"
    assert rows(hg, "id, _line", "t$lineage") == [(n, n + 1) for n in range(400)]


def test_a_cursor_field_that_no_record_has_is_an_error(hg, api):
    api(lambda _: FIVE, incremental=SINCE)
    assert "incremental.field" in failure(hg)


def test_a_child_endpoint_lands_with_its_parents(hg, api):
    parents = [{"id": 1, "note": "a/b?c"}, {"id": 2, "note": "none"}]
    lines = {"/items/a%2Fb%3Fc/lines": FIVE}

    def answer(request):
        if request.path == "/items":
            return parents
        return page_of(lines[request.path], request) if request.path in lines else Reply(status=404)

    child = {"table": "lines", "url": "/items/{note}/lines", "paging": PAGES}
    child |= {"parent": {"n": "id"}, "may_be_missing": True}
    server = api(answer, others={"lines": contract()}, children=[child], retries=0)
    hg.run("run")
    assert rows(hg, table="lines") == [(number, 1) for number in range(5)]
    parents.append({"id": 3, "note": "x"})
    lines["/items/x/lines"] = [{"id": 9, "n": -1}]
    failure(hg)
    server.answer = lambda r: Reply(status=500) if "/x/" in r.path else answer(r)
    failure(hg)
    parents[2]["note"] = ".."
    assert "could stand in" in failure(hg)
    assert (ids(hg), len(ids(hg, "lines"))) == ([1, 2], 5)


def test_a_child_endpoint_can_feed_an_array_that_shrinks(hg, api):
    data = {"/items": [{"id": 1, "at": "1"}], "/items/1/tags": [{"tag": "x"}, {"tag": "y"}]}
    tags = {"type": "array", "childTable": "tags", "items": {"properties": {"tag": STRING}}}
    child = {"url": "items/{id}/tags", "into": "tags"}
    table = contract(columns={"at": STRING, "tags": tags})
    api(lambda request: data[request.path], table, child=child, incremental=SINCE)
    hg.run("run")
    assert rows(hg, "id, tag", "tags") == [(1, "x"), (1, "y")]
    data |= {"/items": [{"id": 1, "at": "2"}], "/items/1/tags": [{"tag": "x"}]}
    hg.run("run")
    assert rows(hg, "id, tag", "tags") == [(1, "x")]


def test_a_post_sends_its_body_and_parameters(hg, api):
    params = {"a": 1, "key": "${KEY}"}
    server = api(lambda _: FIVE, body={"find": [1]}, params=params, headers={"X-Team": "ours"})
    hg.run("run", env={"KEY": "very/secret+1"})
    (sent,) = server.requests
    assert (sent.method, json.loads(sent.body)) == ("POST", {"find": [1]})
    assert sent.query == {"a": "1", "key": "very/secret+1"}
    assert b"very" not in next((hg.home / "replies").glob("*/*")).read_bytes()
    assert (sent.headers["X-Team"], sent.headers["Content-Type"]) == ("ours", "application/json")


def test_archives_expire_and_keep_no_erased_key(hg, api):
    people = [{"id": name} for name in ("ann-private", "bo", "chen-public")]
    table = {"primaryKey": ["id"], "properties": {"id": STRING}}
    api(lambda request: page_of(people, request), table, paging=PAGES)

    def holders(text):
        return [p for p in hg.home.rglob("*") if p.is_file() and text in p.read_bytes()]

    hg.run("run")
    (first,) = (hg.home / "replies").glob("*/*")
    expired = first.rename(first.with_name("s+_20200101T000000Z-0.log"))
    hg.run("run")
    assert not expired.exists()
    assert any(path.suffix == ".log" for path in holders(b"ann-private"))
    hg.run("erase", "t", "--key", "ann-private")
    assert holders(b"ann-private") == []
    hg.run("run")
    assert holders(b"ann-private") == []
    assert any(path.suffix == ".log" for path in holders(b"chen-public"))


@pytest.mark.parametrize(
    "wrong",
    [
        {"paging": {"page": "p", "cursor": "/c"}},
        {"auth": {"bearer": "a", "basic": {"user": "b"}}},
        {"rate_limit": "fast"},
        {"incremental": {"field": "at"}},
        {"child": {"url": "x"}},
        {"paging": {"next_url": "/n", "has_mroe": "/m"}},
    ],
)
def test_wrong_settings_are_refused(hg, wrong):
    apply(hg, {"url": "http://127.0.0.1:1/", **wrong}, status=2)


def test_kills_of_headgate_and_of_replies_give_the_undisturbed_table(hg, api):
    chance = random.Random(3)
    records = []

    def answer(request):
        body = json.dumps(page_of(records, request, size=40)).encode()
        faults = [Reply(body, cut_after=chance.randrange(len(body))), Reply(status=502)]
        return chance.choice(faults) if chance.random() < 0.1 else Reply(body)

    table = contract(columns={"at": STRING, "v": INTEGER}, primaryKey=[])
    api(answer, table, paging=PAGES, incremental={**SINCE, "lookback": "1d"})
    killed = 0
    for day in range(1, 4):
        records += [{"id": len(records) + n, "at": f"2024-01-0{day}"} for n in range(200)]
        killed += kill_runs(hg, 0.12, seed=day)
    hg.run("run")
    assert killed > 0
    assert ids(hg) == list(range(600))
    hg.run("verify")
