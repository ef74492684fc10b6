"""How API sources log in, and where their secrets may go."""

# ruff: noqa: F811

import base64
import json
import re
import ssl
from urllib.parse import urlencode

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
from peers.certificates import make_certificate
from peers.json_api import Reply
from pulling import apply, failure, health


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
