"""Each package is made by its command, installed outside the checkout, and does the main job."""

import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
import tarfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from certificates import make_certificate
from conftest import BINARY, ROOT, Headgate
from serving import Server

pytestmark = pytest.mark.xdist_group("packages")

TOOLS = ROOT / "build/package/bin"
VERSION = (ROOT / "VERSION").read_text().strip()
COMPLETIONS = (
    "bash-completion/completions/headgate",
    "zsh/site-functions/_headgate",
    "fish/vendor_completions.d/headgate.fish",
)
GLIBC = ("c.so.6", "m.so.6", "dl.so.2", "pthread.so.0", "resolv.so.2", "rt.so.1")
CONTRACT = {
    "type": "object",
    "primaryKey": ["id"],
    "timezone": "Europe/Oslo",
    "properties": {
        "id": {"type": "integer"},
        "placed": {"type": "string", "format": "date-time"},
        "total": {"type": "number", "minimum": 0},
    },
}
UPLOAD = """
import sys, headgate
assert headgate.__file__.startswith(sys.prefix), headgate.__file__
client = headgate.Client(*sys.argv[1:])
load = client.upload("orders", b"id,total\\n3,7\\n4,-1\\n", name="more.csv")
print(load.status, *(reject.line for reject in client.rejects(load)))
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make(kind, folder):
    return Path(
        run(ROOT / "scripts/package", kind, "--program", BINARY, "--output", folder).strip()
    )


def python_with(requirement, folder, *options):
    """The interpreter of a new virtual environment that has only this."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    python = folder / "bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", *options, requirement)
    return python


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return make("wheel", tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def python(wheel, tmp_path_factory):
    return python_with(wheel, tmp_path_factory.mktemp("venv"), "--no-index")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    archive = make("archive", folder)
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    archive.unlink()
    yield archive.with_name(archive.name.removesuffix(".tar.gz"))
    shutil.rmtree(folder)


def alone(hg, installed, place, *mounts):
    """Runs it from `place`, read-only, by a link, on a machine that has only glibc.

    The user is not root, and has neither a name nor any variable.
    """
    listing = run("ldd", installed / "bin/headgate")
    loader = re.search(r"/\S+/ld-linux\S+", listing)[0]
    system = Path(re.search(r"libc\.so\.6 => (\S+)", listing)[1]).parent
    command = [TOOLS / "bwrap", "--unshare-user", "--uid", "4711", "--cap-drop", "ALL"]
    command += ["--die-with-parent", "--clearenv", "--proc", "/proc", "--dev", "/dev"]
    command += ["--tmpfs", "/tmp", "--bind", hg.folder, hg.folder, "--ro-bind", installed, place]
    for file in (loader, *(system / f"lib{name}" for name in GLIBC)):
        command += ["--ro-bind", file, file]
    command += [*mounts, "--symlink", f"{place}/bin/headgate", "/bin/headgate"]
    return Headgate(hg.folder, program=[*command, "/bin/headgate", "--home", hg.home])


def load_and_query(hg):
    assert hg.run("--version").stdout == f"headgate {VERSION}\n"
    hg.write("orders.csv", "id,placed,total\n1,2024-07-01 12:00,5\n2,2024-07-01 12:00,-5\n")
    (load,) = hg.load("orders", "orders.csv", contract=CONTRACT, status=3)
    assert (load["loaded"], load["rejected"]) == (1, 1)
    assert [(it["line"], it["rule"]) for it in hg.json("rejects", "orders")] == [(3, "minimum")]
    query = "SELECT placed, hour(placed AT TIME ZONE 'Asia/Tokyo') AS hour FROM orders"
    assert hg.sql(query) == [{"placed": "2024-07-01T10:00:00Z", "hour": 19}]


def serve_and_upload(hg, python):
    server = Server(hg)
    try:
        server.start()
        assert run(python, "-I", "-c", UPLOAD, server.url, server.admin) == "partial 3\n"
        query = "SELECT sum(total) AS total FROM orders"
        assert server.sql(query) == [{"total": 12}]
        arrow = {"Accept": "application/vnd.apache.arrow.stream"}
        assert b"total" in server.post("/v1/sql", {"sql": query}, headers=arrow).body
        assert "console/app.js" in server.get("/").text
    finally:
        server.kill()


def assert_names_no_path_of_ours(files):
    assert [
        file for file in files if file.is_file() and bytes(ROOT / "build") in file.read_bytes()
    ] == []


def assert_has_its_papers(installed, *projects):
    assert all("__complete" in (installed / "share" / file).read_text() for file in COMPLETIONS)
    ours = installed / "share/headgate"
    assert "Apache License" in (ours / "LICENSE").read_text()
    assert (ours / "examples/users/contract.json").is_file()
    for project in ("cli11", "fast_float", "react", *projects):
        assert any((ours / "licences" / project).iterdir())
        assert f"\n{project} " in (ours / "licences/README").read_text()


def test_the_archive_needs_only_glibc_and_can_be_moved(hg, unpacked, python):
    load_and_query(alone(hg, unpacked, "/opt/a folder's name"))
    moved = alone(hg, unpacked, "/elsewhere")
    serve_and_upload(moved, python)
    moved.run("compact")
    moved.run("verify")


def test_the_archive_has_its_licences_and_no_path_of_this_machine(unpacked):
    assert_has_its_papers(unpacked, "libduckdb", "libssh", "libstdcxx", "openssl", "tzdata")
    assert_names_no_path_of_ours(unpacked.rglob("*"))


@contextmanager
def started(hg, *args):
    with hg.start(*args) as process:
        try:
            yield
        finally:
            process.kill()


def speaks_to(hg, url, certificate, key):
    """Whether the client that `url` calls for sends anything to a server with this certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        url = url.format(f"127.0.0.1:{listener.getsockname()[1]}")
        if url.startswith("postgresql"):
            part = {"destinations": {"out": {"url": url, "tables": ["orders"]}}}
        else:
            tls = {"kafka": {"tls": True}, "ftps": {"tls": "implicit"}}.get(url.split(":")[0], {})
            part = {"sources": {"in": {"table": "orders", "url": url, **tls}}}
        tables = {"orders": {"contract": hg.write("orders.json", CONTRACT)}}
        hg.run("apply", hg.write("headgate.yaml", {"tables": tables, **part}))
        with started(hg, "run"), listener.accept()[0] as connection:
            connection.settimeout(60)
            if url.startswith("postgresql"):
                connection.recv(8)
                connection.sendall(b"S")
            try:
                with context.wrap_socket(connection, server_side=True) as secured:
                    if url.startswith("ftps"):
                        secured.sendall(b"220 Ready\r\n")
                    return secured.recv(1) != b""
            except (ssl.SSLError, ConnectionError):
                return False


@pytest.mark.parametrize(
    "url",
    [
        "https://{}/orders",
        "ftps://feed:secret@{}/out",
        "kafka://{}/orders",
        "postgresql://feed@{}/out?sslrootcert=system",
    ],
    ids=lambda url: url.split(":")[0],
)
def test_the_archive_trusts_the_systems_store_or_else_its_own(hg, unpacked, url):
    certificate, key = make_certificate(hg.folder)
    own, systems = "/opt/ssl/cacert.pem", "/etc/ssl/certs/ca-certificates.crt"

    def trusts(*mounts):
        return speaks_to(alone(hg, unpacked, "/opt", *mounts), url, certificate, key)

    assert not trusts()
    assert trusts("--ro-bind", certificate, own)
    assert trusts("--ro-bind", certificate, systems)
    assert not trusts(
        *("--ro-bind", certificate, own), *("--ro-bind", unpacked / "ssl/cacert.pem", systems)
    )


def test_the_conda_package_brings_what_it_needs(hg, python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("conda")
    channel, installed = make("conda", folder), folder / "environment"
    channels = ["--override-channels", "--channel", channel.as_uri(), "--channel", "conda-forge"]
    # The machine's own comes first, as it trusts the machine's authorities.
    installer = shutil.which("micromamba") or TOOLS / "micromamba"
    create = [installer, "create", "--yes", "--prefix", installed]
    run(*create, *channels, f"{channel.as_uri()}::headgate")

    (record,) = (json.loads(it.read_text()) for it in installed.glob("conda-meta/headgate-*"))
    needs = dict(need.partition(" ")[::2] for need in record["depends"])
    assert re.fullmatch(r"(==)?[\d.]+", needs["libduckdb"])
    assert needs["__glibc"].startswith(">=2.")
    assert_has_its_papers(installed)
    assert_names_no_path_of_ours(installed / file for file in record["files"])
    hg = alone(hg, installed, installed)
    load_and_query(hg)
    serve_and_upload(hg, python)
    shutil.rmtree(folder)


def test_the_wheel_is_typed_and_licensed(wheel):
    assert wheel.name == f"headgate-{VERSION}-py3-none-any.whl"
    with zipfile.ZipFile(wheel) as files:
        assert "headgate/py.typed" in files.namelist()
        licence = files.read(f"headgate-{VERSION}.dist-info/licenses/LICENSE")
        assert licence == (ROOT / "LICENSE").read_bytes()


@pytest.mark.parametrize("part", ["", "#subdirectory=sdk/python"], ids=["bare", "subdirectory"])
def test_pip_installs_from_a_git_url(hg, part):
    # A repository of the files as they are now, which may not have been committed.
    copy = hg.folder / "repository"
    for name in ("sdk", "scripts"):
        shutil.copytree(ROOT / name, copy / name, symlinks=True)
    for name in ("LICENSE", "VERSION", "pyproject.toml", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init"], ["add", "."], ["commit", "--message=Test"]):
        run(*git, *words, env={**os.environ, "GIT_CONFIG_GLOBAL": os.devnull})

    python = python_with(f"git+{copy.as_uri()}{part}", hg.folder / "venv")
    shutil.rmtree(copy)
    load_and_query(hg)
    serve_and_upload(hg, python)
