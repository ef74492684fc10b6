"""What a person at a terminal sees."""

import contextlib
import json
import os
import pty
import re
import select

import pytest

CONTRACT = {"type": "object", "properties": {"id": {"type": "integer"}, "v": {"type": "string"}}}
ESCAPES = "\x1b]0;title\x07\x9b31m\x7f\x08"


@contextlib.contextmanager
def terminal(hg, *args):
    screen, device = pty.openpty()
    with hg.start(*args, stdout=device, stderr=device, env={"TERM": "xterm"}) as process:
        os.close(device)
        yield process, screen
    os.close(screen)


def rest_of(screen):
    seen = b""
    # Reading fails once the program has closed its side.
    with contextlib.suppress(OSError):
        while chunk := os.read(screen, 65536):
            seen += chunk
    return seen.decode().replace("\r\n", "\n")


def shown(hg, *args):
    with terminal(hg, *args) as (_, screen):
        # A slow machine may draw the progress bar.
        return re.sub(r"\r[^\r\n\x1b]*\x1b\[K", "", rest_of(screen))


@pytest.mark.parametrize(
    "args",
    [
        ("load", "t", f"{ESCAPES}.csv", "--force"),
        ("load", "t", f"{ESCAPES}-missing.csv"),
        ("check", "--contract", "contract.json", f"{ESCAPES}.csv"),
        ("infer", f"{ESCAPES}.csv"),
        ("loads",),
        ("rejects", "t"),
        ("rejects", "t", "--json"),
        ("sql", "FROM t$lineage"),
        ("sql", "FROM t", "--csv"),
        ("sql", "SELECT v::INT FROM t"),
        (ESCAPES,),
    ],
)
def test_no_control_character_reaches_the_screen(hg, args):
    hg.write(f"{ESCAPES}.csv", f"id,v,{ESCAPES}\n1,{ESCAPES},x\n{ESCAPES},a,x\n")
    hg.load("t", f"{ESCAPES}.csv", contract=CONTRACT, status=3)
    text = shown(hg, *args)
    assert "title" in text
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f]", text)


def test_escaping_changes_no_value(hg):
    hg.load("t", hg.write("a.json", [{"v": ESCAPES}]), contract=CONTRACT)
    assert json.loads(shown(hg, "sql", "SELECT v FROM t", "--json")) == {"v": ESCAPES}
    assert hg.run("sql", "SELECT v FROM t", "--csv").stdout == f"v\n{ESCAPES}\n"


def test_progress_is_drawn_and_then_cleared(hg):
    hg.load("t", hg.write("a.json", [{"id": 1}]), contract=CONTRACT)
    block = (json.dumps({"v": "x" * 1000}) + "\n").encode() * 1100
    with terminal(hg, "load", "t", "-", "--format", "json") as (process, screen):
        for _ in range(200):
            process.stdin.write(block)
            if select.select([screen], [], [], 0.05)[0]:
                break
        process.stdin.close()
        text = rest_of(screen)
    assert re.match(r"(\r[\d.]+ MB, [\d.]+ .?B/s\x1b\[K)+\r\x1b\[K-: loaded", text)
