"""Tokens, grants and the audit log, and commands that run on a server through --url."""

import sqlite3
from contextlib import closing

import pytest
from orders import ANY_TOTAL, keyed
from serving import until


class Remote:
    """The command on another machine: it has its own files, and no home."""

    def __init__(self, hg, server, token):
        self.hg, self.url = hg.at("no-home"), server.url
        self.env = {"HEADGATE_TOKEN": token}

    def run(self, *args, **options):
        outcome = self.hg.run("--url", self.url, *args, env=self.env, **options)
        assert not self.hg.home.exists()
        return outcome

    def json(self, *args, **options):
        return self.run("--json", *args, **options).rows


@pytest.fixture
def server(hg, serve):
    for table in ("mine", "theirs"):
        hg.load(
            table, hg.write(f"{table}.csv", "id,total\n1,1\n2,-1\n"), contract=keyed(), status=3
        )
    return serve()


@pytest.fixture
def team(hg, server):
    return Remote(hg, server, server.token("team", read="mine", write="mine", manage="mine"))


@pytest.fixture
def admin(hg, server):
    return Remote(hg, server, server.admin)


def test_a_token_is_stored_hashed_and_listed_without_its_secret(hg):
    (made,) = hg.json("token", "create", "shop")
    assert not any(made["token"].encode() in f.read_bytes() for f in hg.home.glob("catalog*"))
    listed = hg.run("token", "list").stdout + hg.run("audit").stdout
    assert "shop" in listed
    assert made["token"] not in listed


@pytest.mark.parametrize("by", ["token", "id", "app"])
def test_a_revoked_token_stops_at_once(hg, server, by):
    (made,) = hg.json("token", "create", "shop")
    server.get("/metrics", token=made["token"])
    hg.run("token", "revoke", made[by])
    assert "401" in Remote(hg, server, made["token"]).run("tables", status=1).stderr
    server.get("/metrics")


def test_a_token_expires(hg, server):
    (made,) = hg.json("token", "create", "shop", "--expires", "200ms")
    until(lambda: server.get("/metrics", token=made["token"], status=None).status == 401)
    assert hg.json("token", "list", "shop")[0]["status"] == "expired"


def test_a_pattern_stays_within_its_parts_and_revoking_tells_of_a_wider_grant(hg, server):
    app = Remote(hg, server, server.token("app", read="m*"))
    hg.load("mall.public.mine", "mine.csv", contract=keyed(), status=3)
    assert [table["table"] for table in app.json("tables")] == ["local.public.mine"]
    assert "wider grant" in hg.run("revoke", "read", "mine", "app", status=1).stderr
    assert "wider grant" in hg.run("revoke", "read", "*e", "app", status=1).stderr
    hg.run("revoke", "read", "*", "app")
    assert app.json("tables") == app.json("grants") == []


def test_the_last_loads_of_an_application_are_those_of_its_tables(hg, server):
    app = Remote(hg, server, server.token("app", read="m*"))
    for table in ("more", "mine", "theirs", "more", "most", "theirs"):
        hg.load(table, "-", "--format", "csv", contract=keyed(), stdin="id\n1\n")
    seen = [1, 3, 4, 6, 7]
    for last in (1, 3, 9):
        assert [load["load"] for load in app.json("loads", "--last", last)] == seen[-last:]
    assert [load["load"] for load in app.json("loads")] == seen
    page = server.get("/v1/loads?limit=2&before=6", token=app.env["HEADGATE_TOKEN"]).rows
    assert [load["load"] for load in page] == [4, 3]


def test_an_application_sees_a_table_whose_loads_are_all_in_rolls(hg, serve):
    hg.load("old", "-", "--format", "csv", contract=keyed(), stdin="id\n")
    with closing(sqlite3.connect(hg.home / "catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE loads SET arrived_at = 1")
        catalog.execute("UPDATE commits SET made_at = 1")
        entry = catalog.execute("SELECT * FROM loads").fetchone()
        copies = [(number, *entry[1:]) for number in range(2, 1025)]
        catalog.executemany(f"INSERT INTO loads VALUES ({', '.join('?' * len(entry))})", copies)
        catalog.execute("UPDATE counters SET value = 1024 WHERE name = 'load'")
    hg.run("compact")
    with closing(sqlite3.connect(hg.home / "catalog.sqlite")) as catalog:
        assert catalog.execute("SELECT count(*) FROM loads").fetchone() == (0,)
    server = serve()
    page = server.get("/v1/loads?limit=2", token=server.token("app", read="old")).rows
    assert [load["load"] for load in page] == [1024, 1023]


def test_remote_commands_print_what_local_ones_do(hg, admin):
    for command in (["tables"], ["loads"], ["rejects", "mine"], ["sql", "FROM mine", "--csv"]):
        assert admin.run(*command) == hg.run(*command)
    assert admin.run("rejects", "lost", status=1) == hg.run("rejects", "lost", status=1)
    admin.run("loads", "--last", "none", status=2)


def test_a_team_loads_corrects_alters_and_undoes(hg, team):
    hg.write("in/a.csv", "id,total\n3,3\n")
    hg.write("in/deep/-b.jsonl", [{"id": 4}])
    hg.write("in/notes.txt", "no rows")
    loads = team.json("load", "mine", "in")
    assert [(load["file"], load["status"]) for load in loads] == [
        ("in/a.csv", "loaded"),
        ("in/deep/-b.jsonl", "loaded"),
    ]
    assert team.json("load", "mine", "in/a.csv")[0]["status"] == "duplicate"
    team.run("load", "mine", "-", "--format", "csv", stdin="id\n5\n")

    team.run("rejects", "mine", "--export", "fix.csv")
    hg.write("fix.csv", (hg.folder / "fix.csv").read_text().replace("2,-1", "2,7"))
    assert team.json("replay", "mine", "--from", "fix.csv")[0]["loaded"] == 1
    team.run("alter", "mine", "--contract", hg.write("next.json", keyed(ANY_TOTAL)))
    team.run("undo", loads[0]["load"])
    script = hg.write("ids.sql", "SELECT list(id ORDER BY id) AS ids FROM mine")
    assert team.json("sql", "-f", script) == [{"ids": [1, 2, 4, 5]}]


def test_a_remote_export_overwrites_no_other_file(hg, team):
    assert (
        "not an earlier export"
        in team.run("rejects", "mine", "--export", "mine.csv", status=1).stderr
    )
    team.run("rejects", "theirs", "--export", "out.csv", status=1)
    assert list(hg.folder.glob("out.csv*")) == []


def test_another_teams_table_is_as_if_it_were_not_there(hg, team):
    assert {load["table"] for load in team.json("loads")} == {"local.public.mine"}
    for command in (["loads"], ["rejects"], ["replay"], ["tables"]):
        missing = team.run(*command, "nothing", status=1).stderr
        assert team.run(*command, "theirs", status=1).stderr == missing.replace("nothing", "theirs")
    for command in (
        ["load", "theirs", "mine.csv"],
        ["load", "fresh", "mine.csv", "--contract", "contract.json"],
        ["alter", "theirs", "--contract", "contract.json"],
        ["rejects", "mine", "--load", 2],
        ["undo", 2],
        ["release", 2],
        ["discard", 2],
        ["sql", "FROM theirs"],
    ):
        assert "theirs.csv" not in team.run(*command, status=1).stderr
    assert [load["status"] for load in hg.json("loads")] == ["partial", "partial"]


def test_no_right_implies_another(hg, server):
    writer = Remote(hg, server, server.token("writer", write="mine"))
    for command in (["rejects", "mine"], ["undo", 1], ["load", "mine", "theirs.csv", "--replace"]):
        assert "may not" in writer.run(*command, status=1).stderr
    reader = Remote(hg, server, server.token("reader", read="mine"))
    assert "may not write" in reader.run("load", "mine", "theirs.csv", status=1).stderr


def test_the_rest_is_for_admin_and_is_audited(hg, team, admin):
    for command in (["token", "create", "admin"], ["grant", "read", "*", "team"], ["drop", "mine"]):
        assert "only admin" in team.run(*command, status=1).stderr
    admin.run("grant", "read", "theirs", "team")
    entries = [(e["app"], e["action"], e["outcome"]) for e in admin.json("audit")]
    assert ("team", "drop", "denied") in entries
    assert entries[-1] == ("admin", "grant", "ok")
    assert len(team.json("tables")) == 2


def test_admin_applies_a_project_remotely(hg, admin):
    hg.write("team/c.json", keyed())
    admin.run("apply", hg.write("team/headgate.yaml", "tables: {fresh: {contract: c.json}}"))
    assert hg.value("SELECT count(*) FROM fresh") == 0


def test_a_command_reaches_no_file_of_the_server(hg, server, admin):
    def send(*words):
        body = b"".join(b"w%08x%s" % (len(word), word.encode()) for word in words)
        return server.post("/v1/commands", body).text

    own = str(hg.folder / "mine.csv")
    assert "was not sent" in send("load", "theirs", own)
    assert "was not sent" in send("sql", "-f", own)
    assert "does not run" in send("infer", own)
    assert "does not run" in send("backup", str(hg.folder / "copy"))
    send("rejects", "mine", "--export", str(hg.folder / "out.csv"))
    assert not (hg.folder / "out.csv").exists()
    assert "total" not in admin.run("sql", f"FROM read_csv('{own}')", status=1).stdout
    server.post("/v1/commands", b"not frames at all", status=400)
