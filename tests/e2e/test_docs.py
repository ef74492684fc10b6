"""The README and docs/: their examples run, and their links and names lead somewhere."""

import os
import re
import shutil
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest
from conftest import BINARY, ROOT
from manual import Page, Reader
from manual_peers import Setting, peers_of
from peers.loopback import SERVERS, free_ports

PAGES = [Page(path) for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))]
OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true",
    "OTEL_SDK_DISABLED": "true",
    "DO_NOT_TRACK": "1",
}


def lay_out(page, folder):
    """A copy of the example that the page starts in, or else as much of a checkout as it needs."""
    if example := re.search(r"copy of \[`(examples/\w+)`\]", page.text):
        shutil.copytree(ROOT / example[1], folder)
    else:
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "headgate").symlink_to(BINARY)


def follow(page, scratch):
    folder, home, programs, notes = (scratch / name for name in ("work", "home", "bin", "notes"))
    lay_out(page, folder)
    for made in (home, programs, notes):
        made.mkdir()
    (programs / "headgate").symlink_to(BINARY)
    (programs / "psql").symlink_to(SERVERS / "bin/psql")
    http_port, pg_port = free_ports(2)
    address = f"127.0.0.1:{http_port}"

    with ExitStack() as ending:
        setting = Setting(folder, home, ending)
        setting.env |= OFFLINE | {
            "PATH": f"{programs}:{os.environ['PATH']}",
            "HOME": str(home),
            "TMPDIR": str(notes),
            "PYTHONPATH": str(ROOT / "sdk/python"),
        }
        setting.swaps |= {"127.0.0.1:8650": address, "0.0.0.0:8650": address, "5433": str(pg_port)}
        for peer in peers_of(page):
            peer.set_up(setting)
        reader = Reader(folder, notes, setting.env, setting.swaps, address)
        ending.enter_context(closing(reader))
        for block in page.blocks():
            try:
                if not block.excuse:
                    reader.follow(block)
            except AssertionError as error:
                raise AssertionError(f"{page.path.name}:{block.line}: {error}") from None
        reader.stop_servers()


def with_its_servers(page):
    groups = [peer.group for peer in peers_of(page) if peer.group]
    return pytest.param(page, id=page.path.stem, marks=[*map(pytest.mark.xdist_group, groups[:1])])


@pytest.mark.parametrize(
    "page", [with_its_servers(page) for page in PAGES if not all(b.excuse for b in page.blocks())]
)
def test_a_page_works_as_written(page, tmp_path):
    follow(page, tmp_path)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("```sh\nfalse\ntrue\n```", "it failed"),
        ("```sh\nfalse | true\n```", "it failed"),
        ("```sh\ntrue  # exits 3\n```", "it failed"),
        ("```sh\nfalse  # exits 3\n```", "it failed"),
        ("```python\nraise SystemExit(1)\n```", "it failed"),
        ("```sh\necho 1 and 22\n```\n\n```text\n... and 2\n```", "but prints"),
        ("```yaml\nkey: value\n```", "say why it is not run"),
        ("Then:\n\n```text\nheadgate run\n```", "say why it is not run"),
        ("```sh\n: https://unknown.invalid\n```", "no server to stand for"),
        ("```sh\nheadgate serve &\ntrue\n```", "would race"),
        ("```sh\nheadgate serve &\n```\n\nThen:\n\n```sh\nkill -9 $!\n```", "it failed"),
    ],
)
def test_a_wrong_page_fails(text, says, tmp_path):
    (tmp_path / "page.md").write_text(f"# A page\n\n{text}\n")
    with pytest.raises(AssertionError, match=says):
        follow(Page(tmp_path / "page.md"), tmp_path)


def test_links_lead_somewhere_and_the_readme_leads_to_every_page():
    anchors = {page.path: page.anchors() for page in PAGES}
    broken, listed = [], set()
    for page in PAGES:
        for link in map(urlsplit, page.links()):
            if link.scheme:
                continue
            target = (page.path.parent / link.path).resolve() if link.path else page.path
            if not target.exists() or link.fragment not in {"", *anchors.get(target, ())}:
                broken.append(f"{page.path.name}: {link.geturl()}")
            if page is PAGES[0]:
                listed.add(target)
    assert broken == []
    assert [page.path.name for page in PAGES[1:] if page.path not in listed] == []


def test_the_paths_that_pages_name_exist():
    folders = "|".join(("bench", "console", "deploy", "examples", "scripts", "sdk", "src", "tests"))
    named = re.compile(rf"`((?:{folders})/[a-z0-9_./-]+)[` ]")
    paths = {(page.path.name, path) for page in PAGES for path in named.findall(page.text)}
    assert paths
    assert [(page, path) for page, path in paths if not (ROOT / path).exists()] == []
