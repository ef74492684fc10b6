"""HTTP API sources, against a local server with awkward habits."""

# ruff: noqa: F811

import gzip
import json
import random
import time
from email.utils import formatdate

import pytest
from api_pulling import (  # noqa: F401
    FIVE,
    PAGES,
    SINCE,
    STAMPED,
    STAMPED_LOG,
    api,
    ids,
    page_of,
    start_api,
)
from peers.json_api import Reply
from pulling import INTEGER, STRING, apply, contract, failure, kill_runs, rows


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


def test_source_test_pages_on_for_as_many_rows_as_are_asked_for(hg, api):
    records = [{"id": number} for number in range(100)]
    server = api(lambda request: page_of(records, request, size=15), paging=PAGES)
    assert len(hg.json("source", "test", "s", "--rows", 40)) == 40
    assert len(server.requests) == 3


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
