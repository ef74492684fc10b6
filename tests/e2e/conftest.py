"""Runs the real program in a temporary folder, with a home of its own."""

import json
import os
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import pytest
from serving import Server

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("HEADGATE_BINARY", ROOT / "build/release/headgate"))
# How many times as long the tests run that kill or draw at random.
EFFORT = int(os.environ.get("HEADGATE_LONG_TESTS", "1"))


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def rows(self):
        """The objects that --json printed."""
        return [json.loads(line) for line in self.stdout.split("\n") if line]

    @property
    def exact_rows(self):
        """The same, with fractions as Decimal."""
        return [json.loads(line, parse_float=Decimal) for line in self.stdout.split("\n") if line]


class Headgate:
    """`status` is the exit status that a call must have; None accepts any but a crash."""

    def __init__(self, folder, home=None, program=(BINARY,)):
        self.program = program
        self.folder = folder
        self.home = home or folder / "home"

    def at(self, home):
        """The same working folder with another home."""
        return Headgate(self.folder, self.folder / home, self.program)

    def write(self, name, content):
        """Writes bytes, text, a dict (as JSON) or a list (as JSON Lines), and returns `name`."""
        if isinstance(content, dict):
            content = json.dumps(content)
        elif isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def start(self, *args, env=None, **options):
        """Starts a command without waiting for it. A value of None in `env` unsets the name."""
        merged = {**os.environ, "HEADGATE_HOME": str(self.home), **(env or {})}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [*self.program, *(arg if isinstance(arg, bytes) else str(arg) for arg in args)],
            cwd=self.folder,
            env={name: value for name, value in merged.items() if value is not None},
            **{**pipes, **options},
        )

    def run(self, *args, status=0, stdin=b"", **options):
        with self.start(*args, **options) as process:
            try:
                sent = stdin.encode() if isinstance(stdin, str) else stdin
                stdout, stderr = process.communicate(sent, timeout=120)
            except subprocess.TimeoutExpired:
                process.kill()
                raise
        outcome = Outcome(process.returncode, (stdout or b"").decode(), (stderr or b"").decode())
        allowed = (0, 1, 2, 3) if status is None else (status,)
        assert outcome.status in allowed, f"{args}: {outcome}"
        return outcome

    def json(self, *args, **options):
        """Runs a command with --json and returns its objects."""
        return self.run("--json", *args, **options).rows

    def load(self, table, *args, contract=None, **options):
        """Returns one ledger entry for each file. `contract` is a dict or a path."""
        if isinstance(contract, dict):
            contract = self.write("contract.json", contract)
        flags = ("--contract", contract) if contract else ()
        return self.json("load", table, *args, *flags, **options)

    def sql(self, query, *args, **options):
        return self.json("sql", query, *args, **options)

    def value(self, query, *args, **options):
        """The only cell of a query's only row."""
        (row,) = self.sql(query, *args, **options)
        (cell,) = row.values()
        return cell


@pytest.fixture
def hg(tmp_path):
    return Headgate(tmp_path)


@pytest.fixture
def serve(hg):
    """Starts servers, on `hg`'s home or that of `on`. Each must end well on SIGTERM."""
    with ExitStack() as stack:

        def start(*args, on=hg, **options):
            server = Server(on, *args, **options)
            stack.callback(lambda: server.process and server.stop())
            return server.start()

        yield start


@pytest.fixture
def shared_data():
    """Other people's data sets, which the repository does not carry."""
    folder = Path(os.environ.get("HEADGATE_TEST_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip(f"the outside data sets are not in {folder}; set HEADGATE_TEST_DATA")
    return folder
