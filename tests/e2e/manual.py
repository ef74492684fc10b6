"""Reads a page of the manual, and follows it as a reader would.

docs/development.md tells the writer of a page what becomes of each kind of block.
"""

import itertools
import os
import re
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from markdown_it import MarkdownIt
from serving import until

RUNNERS = {"sh": ".", "sql": "headgate sql -f", "python": sys.executable}
WAIT_SECONDS_MAX = 120

_NOT_RUN = re.compile(r"<!-- not run: (.+) -->\s*")
_FILE_NAME = re.compile(r"`([\w./-]+\.\w+)`:$")
_EXITS = re.compile(r"^(.*\S) +# exits (\d)\b.*$", re.MULTILINE)
_SERVES = re.compile(r"^(\S*headgate (?:serve|demo)\b[^#&\n]*).*$", re.MULTILINE)
_HOST = re.compile(r"\b(?!s3:|file:)[a-z]+://(?:[^@/\s]*@)?([\w.-]+)")


@dataclass
class Block:
    line: int
    language: str
    text: str
    #: The name under which the reader is told to save it.
    file: str | None
    #: Why it cannot be run.
    excuse: str | None
    #: What the page shows that it prints.
    output: str | None = None


class Page:
    def __init__(self, path: Path):
        self.path = path
        self.text = path.read_text()
        self._tokens = MarkdownIt().enable("table").parse(self.text)

    def blocks(self):
        found = []
        for place, token in enumerate(self._tokens):
            if token.type not in ("fence", "code_block"):
                continue
            before = self._tokens[place - 1]
            if token.info == "text" and before.type == "fence":
                found[-1].output = token.content
                continue
            lead_in = self._tokens[place - 2].content if before.type == "paragraph_close" else ""
            file, excuse = _FILE_NAME.search(lead_in), _NOT_RUN.fullmatch(before.content)
            # Commands may follow a sentence that happens to end in a file's name.
            name = file[1] if file and (token.info != "sh" or file[1].endswith(".sh")) else None
            line = token.map[0] + 1
            found.append(Block(line, token.info, token.content, name, excuse and excuse[1]))
        return found

    def links(self):
        parts = (part for token in self._tokens for part in token.children or ())
        return [link for part in parts if (link := part.attrGet("href") or part.attrGet("src"))]

    def anchors(self):
        """As GitHub makes them of the headings."""
        found = []
        for opening, heading in itertools.pairwise(self._tokens):
            if opening.type == "heading_open":
                words = "".join(part.content for part in heading.children)
                found.append(re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-"))
        return {
            f"{name}-{repeats}" if (repeats := found[:place].count(name)) else name
            for place, name in enumerate(found)
        }


def shows(shown, printed):
    """White space is not compared, and `...` stands for anything."""
    pieces = (re.escape("".join(piece.split())) for piece in shown.split("..."))
    return re.fullmatch(".*".join(pieces), "".join(printed.split())) is not None


class Reader:
    """One shell in `folder`. `swaps` puts real hosts, ports and secrets in the place of the
    page's, and a server that the page starts listens on `address`."""

    def __init__(self, folder, notes, env, swaps, address):
        self.swaps, self.address = swaps, address
        self._files = (notes / str(number) for number in itertools.count())
        self._has_served = False
        self._shell = subprocess.Popen(
            ["bash", "-eu", "-o", "pipefail"],
            cwd=folder,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def close(self):
        with suppress(ProcessLookupError):
            os.killpg(self._shell.pid, signal.SIGKILL)
        self._shell.communicate()

    def stop_servers(self):
        """Each must still be running, and end well."""
        self._run("sh", 'for pid in ${served-}; do kill "$pid"; wait "$pid"; done')

    def follow(self, block):
        text = self._swapped(block.text)
        hosts = set(_HOST.findall(text)) - {"127.0.0.1", "json-schema.org"}
        assert not hosts, f"manual_peers.py has no server to stand for {hosts}"
        if block.file:
            saved = next(self._files)
            saved.write_text(text)
            self._run("sh", f"cp '{saved}' '{block.file}'")
            return
        assert block.language in RUNNERS, "name it as a file, or say why it is not run"
        shown = self._swapped(block.output or "...")
        run = self._run_commands if block.language == "sh" else partial(self._run, block.language)
        # A reader gives a server a moment to take up what came before a query.
        is_awaited = block.language == "sql" and self._has_served
        deadline = time.monotonic() + (WAIT_SECONDS_MAX if is_awaited else 0)
        while not shows(shown, printed := run(text).read_text()):
            assert time.monotonic() < deadline, f"it shows\n{shown}\nbut prints\n{printed}"
            time.sleep(0.2)

    def _swapped(self, text):
        names = "|".join(map(re.escape, sorted(self.swaps, key=len, reverse=True)))
        return re.sub(names, lambda found: self.swaps[found[0]], text)

    def _run_commands(self, text):
        text = _EXITS.sub(r"if \1; then false; else (($? == \2)); fi", text.replace("\\\n", ""))
        if not (serving := _SERVES.search(text)):
            return self._run("sh", text)
        assert not text[serving.end() :].strip(), "pasted, the next line would race the server"
        listen = "" if "--listen" in serving[1] else f" --listen {self.address}"
        log = self._run("sh", f'{text[: serving.start()]}{serving[1]}{listen} & served+=" $!"')
        with suppress(AssertionError):
            until(lambda: f"://{self.address}" in log.read_text(), WAIT_SECONDS_MAX)
        assert f"://{self.address}" in log.read_text(), f"it does not listen:\n{log.read_text()}"
        self._has_served = True
        return log

    def _run(self, language, text):
        """Gives the file that takes its output and its messages."""
        script = next(self._files)
        script.write_text(text)
        log = script.with_suffix(".log")
        command = f"{RUNNERS[language]} '{script}' </dev/null &>'{log}'; echo"
        print(command, file=self._shell.stdin, flush=True)
        has_ended, _, _ = select.select([self._shell.stdout], [], [], WAIT_SECONDS_MAX)
        assert has_ended, f"it does not end:\n{log.read_text()}"
        assert self._shell.stdout.readline(), f"it failed:\n{text}\n{log.read_text()}"
        return log
