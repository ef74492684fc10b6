"""Sources on SFTP, FTP and FTPS, against OpenSSH and vsftpd."""

import itertools
import os
import random
import signal
import time
from contextlib import ExitStack, closing

import orders
import pytest
from conftest import EFFORT
from filing import apply_source, ids, ledger, names, rows
from peers.file_servers import PASSWORD, OpenSsh, Pyftpdlib, Vsftpd
from serving import until

pytestmark = pytest.mark.xdist_group("file_servers")

KILLS = 4 * EFFORT
ENV = {"FEED_PASSWORD": PASSWORD}
KINDS = {
    "sftp": OpenSsh,
    "ftp": Vsftpd,
    "mlsd": Pyftpdlib,
    "ftps": lambda: Vsftpd("explicit"),
    "implicit": lambda: Vsftpd("implicit"),
}
_numbers = itertools.count()


@pytest.fixture(scope="module")
def servers():
    started = {}
    with ExitStack() as stack:

        def server(kind):
            if kind not in started:
                started[kind] = stack.enter_context(closing(KINDS[kind]()))
            return started[kind]

        yield server


class Feed:
    """A new folder on a server, with `incoming` in it, and a source that reads that."""

    def __init__(self, hg, kind, server):
        self.hg, self.server = hg, server
        self.top = server.make_folder(server.files / f"feed {next(_numbers)}")
        self.incoming = server.make_folder(self.top / "incoming")
        self.path = str(self.top) if kind == "sftp" else f"/{self.top.name}"
        scheme = {"implicit": "ftps", "mlsd": "ftp"}.get(kind, kind)
        url = f"{scheme}://{server.user}@127.0.0.1:{server.port}{self.path}/incoming"
        self.settings = {"url": url.replace(" ", "%20"), "password": "${FEED_PASSWORD}"}
        if kind == "sftp":
            self.settings["host_key"] = server.fingerprint
        elif scheme == "ftps":
            self.settings["ca_file"] = str(server.certificate)

    def apply(self, contract=None, **settings):
        settings = {"settle": "0s", **self.settings, **settings}
        apply_source(self.hg, contract, **{k: v for k, v in settings.items() if v is not None})

    def put(self, name, content):
        path = self.incoming / name
        self.server.make_folder(path.parent)
        path.write_text(content)
        self.server.own(path)
        return path

    def run(self, status=0):
        outcome = self.hg.run("run", "--json", env=ENV, status=status)
        assert PASSWORD not in outcome.stdout + outcome.stderr
        return outcome


@pytest.fixture(params=["sftp", "ftp"])
def feed(request, hg, servers):
    return Feed(hg, request.param, servers(request.param))


def only(*kinds):
    return pytest.mark.parametrize("feed", kinds, indirect=True)


@only(*KINDS)
def test_files_move_to_the_processed_folder(hg, feed):
    feed.apply(orders.keyed(), processed=f"{feed.path}/processed", errors="bad")
    odd = "q1 east+2;%41 [é]*.csv"
    contents = {odd: rows(1), "north/day.csv": rows(2), "south/day.csv": rows(*range(3, 300_000))}
    for name, content in contents.items():
        feed.put(name, content)
    feed.put("wrong.csv", "nothing\nuseful\n")
    feed.put("coming.csv.filepart", rows(0))
    feed.run(status=1)
    feed.put("north/day.csv", rows(300_000))
    (again,) = feed.run().rows

    assert hg.sql("SELECT count(*) n, min(id) low FROM t") == [{"n": 300_000, "low": 1}]
    assert names(feed.incoming) == ["bad/wrong.csv", "coming.csv.filepart"]
    assert names(feed.top / "processed") == sorted([*contents, f"north/{again['load']}-day.csv"])
    assert len(hg.json("erase", "t", "--key", "2", env=ENV)[0]["removed_files"]) == 1
    assert not (feed.top / "processed/north/day.csv").exists()


def test_files_left_in_place_are_taken_once_whatever_their_times(hg, feed):
    feed.apply(pattern="*.csv")
    assert feed.run().rows == []
    big = feed.put("b.csv", rows(*range(10, 300_000)))
    feed.put("other.json", '{"id":9}')
    (feed.incoming / "link.csv").symlink_to("b.csv")
    (feed.incoming / "loop").symlink_to(".")
    assert "10" in hg.run("source", "test", "in", env=ENV).stdout
    feed.run()
    os.utime(feed.put("a.csv", rows(1)), (1e9, 1e9))
    os.utime(big, (2e9, 2e9))
    feed.run()
    assert feed.run().rows == []
    assert sorted(ledger(hg)) == [
        ("a.csv", "loaded"),
        ("b.csv", "duplicate"),
        ("b.csv", "loaded"),
        ("link.csv", "ignored"),
        ("loop", "ignored"),
    ]
    assert hg.value("SELECT count(*) FROM t") == 299_991


def test_a_file_that_fails_briefly_is_tried_again(hg, feed):
    feed.apply(delete=True)
    feed.put("f1.csv", rows(1)).chmod(0)
    feed.put("f2.csv", rows(2))
    for _ in range(2):
        feed.run(status=1)
    (feed.incoming / "f1.csv").chmod(0o644)
    feed.run()
    assert sorted(ledger(hg)) == [("f1.csv", "failed"), ("f1.csv", "loaded"), ("f2.csv", "loaded")]
    assert names(feed.incoming) == []


def test_a_half_written_file_waits(hg, feed):
    feed.apply(settle="1s")
    half = feed.put("half.csv", "id,total\n9,12")
    os.utime(half, (1e9, 1e9))
    with hg.start("run", env=ENV) as process:
        until(lambda: half.stat().st_atime > 1e9 or process.poll() is not None)
        with half.open("a") as rest:
            rest.write("50\n")
        assert process.wait(timeout=60) == 0, process.stderr.read()
    assert (ledger(hg), orders.table(hg)) == ([("half.csv", "loaded")], [(9, 1250)])


@only("sftp")
def test_a_file_that_the_servers_clock_shows_to_be_old_does_not_wait(hg, feed, serve):
    feed.apply(settle="1h")
    old, ahead = time.time() - 7200, time.time() + 7200
    times = {"old/a.csv": (old, old), "old/growing.csv": (ahead, time.time())}
    times |= {"new/back-dated.csv": (old, old)}
    for number, (name, pair) in enumerate(times.items()):
        os.utime(feed.put(name, rows(number)), pair)
    os.utime(feed.incoming / "old", (old, old))
    serve(env=ENV)
    until(lambda: ledger(hg))
    assert ledger(hg) == [("old/a.csv", "loaded")]


@only("sftp")
@pytest.mark.parametrize("successor", [None, "another server", "another table"])
def test_erase_reaches_what_a_former_source_put_away(hg, feed, successor):
    feed.apply(orders.keyed(), processed=f"{feed.path}/done")
    feed.put("a.csv", rows(1))
    feed.put("b.csv", rows(2))
    feed.run()
    sources = {
        None: {},
        "another server": {"in": {"table": "t", "url": "here", "processed": "there"}},
        "another table": {"in": {**feed.settings, "table": "u"}},
    }
    tables = {name: {"contract": "contract.json"} for name in "tu"}
    hg.run("apply", hg.write("headgate.yaml", {"tables": tables, "sources": sources[successor]}))
    hg.run("apply", "headgate.yaml")
    (report,) = hg.json("erase", "t", "--key", "2", env=ENV)
    assert (report["removed_files"], names(feed.top)) == (
        [f"{feed.path}/done/b.csv"],
        ["done/a.csv"],
    )


def test_a_wrong_password_or_folder_fails_the_run(hg, feed):
    feed.apply(password="wrong-4711")
    said = feed.run(status=1).stderr
    assert "refused" in said
    assert "wrong-4711" not in said + hg.run("status", status=None).stdout
    feed.apply(url=feed.settings["url"] + "/missing")
    assert "missing" in feed.run(status=1).stderr


def test_a_server_that_hangs_times_out_and_delays_no_stop(hg, feed, serve):
    feed.apply(every="1ms", timeout="1h")
    feed.put("a.csv", rows(1))
    server = serve(env=ENV)
    until(lambda: ledger(hg))
    feed.server.signal(signal.SIGSTOP)
    try:
        hg.run("status", status=None)
        server.stop()
        feed.apply(timeout="1s")
        assert str(feed.server.port) in feed.run(status=1).stderr
    finally:
        feed.server.signal(signal.SIGCONT)


@only("sftp")
def test_keys_and_host_keys(hg, feed):
    server = feed.server
    ecdsa_only = f"[127.0.0.1]:{server.port} {server.public_keys[1]}\n"
    logins = [
        {"key": str(server.key), "host_key": None, "known_hosts": str(server.known_hosts)},
        {"key": str(server.locked_key), "passphrase": "${FEED_PASSWORD}"},
        {"auth": {"key": server.key.read_text()}, "host_key": server.public_keys[1]},
        {"key": str(server.key), "host_key": None, "known_hosts": hg.write("hosts", ecdsa_only)},
    ]
    for number, login in enumerate(logins):
        feed.apply(password=None, **login)
        feed.put(f"{number}.csv", rows(number))
        feed.run()
    assert ids(hg) == [0, 1, 2, 3]
    feed.apply(password=None, key=str(server.locked_key))
    assert "passphrase" in feed.run(status=1).stderr


@only("sftp")
def test_an_unknown_or_changed_host_key_stops_the_login(hg, feed):
    other = " ".join((feed.server.folder / "key.pub").read_text().split()[:2])
    changed = hg.write("changed", f"[127.0.0.1]:{feed.server.port} {other}\n")
    feed.put("a.csv", rows(1))
    log = feed.server.folder / "log"
    logins = log.read_text().count(" password for ")
    for trust in [
        {"host_key": None},
        {"host_key": None, "known_hosts": hg.write("empty", "")},
        {"host_key": None, "known_hosts": changed},
        {"host_key": "SHA256:" + "A" * 43},
        {"host_key": other},
    ]:
        feed.apply(**trust)
        assert feed.server.fingerprint in feed.run(status=1).stderr
    assert (ledger(hg), log.read_text().count(" password for ")) == ([], logins)


@only("ftps", "implicit")
def test_an_untrusted_certificate_is_refused(hg, feed):
    feed.apply(ca_file=None)
    assert "ca_file" in feed.run(status=1).stderr


@only("ftp")
def test_ftps_never_falls_back_to_plain_text(hg, feed):
    feed.apply(url=feed.settings["url"].replace("ftp:", "ftps:"))
    feed.put("a.csv", rows(1))
    feed.run(status=1)
    assert ledger(hg) == []


@only("sftp", "ftp", "ftps")
def test_kills_of_either_side_give_the_table_of_an_undisturbed_run(hg, feed):
    feed.apply(processed=f"{feed.path}/processed")
    chance = random.Random(seed := random.randrange(10**6))
    sizes = itertools.cycle([1, 2, 3, 150_000, 5, 6])
    sent = files = 0
    for round_ in range(KILLS):
        for size in itertools.islice(sizes, 6):
            feed.put(f"{files}.csv", rows(*range(sent, sent + size)))
            sent, files = sent + size, files + 1
        last = feed.incoming / f"{files - 3}.csv"
        os.utime(last, (1e9, time.time()))
        with hg.start("run", env=ENV) as process:
            # From when the large file begins to be read.
            until(lambda: process.poll() is not None or was_read(last))  # noqa: B023
            time.sleep(chance.uniform(0, 0.02))
            if round_ % 2:
                process.kill()
            else:
                feed.server.kill()
                assert process.wait(timeout=60) in (0, 1), seed
                feed.server.start()
    feed.run()

    counts = hg.sql("SELECT count(*) n, count(DISTINCT id) different, max(id) + 1 top FROM t")
    assert counts == [dict.fromkeys(("n", "different", "top"), sent)], seed
    assert [status for _, status in ledger(hg)] == ["loaded"] * files, seed
    assert (names(feed.incoming), len(names(feed.top / "processed"))) == ([], files), seed


def was_read(path):
    try:
        return path.stat().st_atime > 1e9
    except FileNotFoundError:
        return True
