"""A source that pulls from a local API."""

import json
from contextlib import ExitStack, closing

import pytest
from peers.json_api import JsonApi
from pulling import STRING, apply, contract, rows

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
