"""Completion of the command line, in the real shells."""

import os
import pty
import re
import select
import subprocess

import pytest
from conftest import BINARY, ROOT

SHELLS = ROOT / "build/package/bin"
# What is typed after the program's name, and the last word once Tab has been pressed.
CASES = {
    "rej": "rejects",
    "--json token cr": "create",
    "help infe": "infer",
    "load orders --cont": "--contract",
    "ddl --dialect po": "postgres",
    "ddl --dialect=cl": "--dialect=clickhouse",
    "grant ma": "manage",
    "completion fi": "fish",
    "load orders a.csv inp": "input.csv",
    "load orders --contract inp": "input.csv",
    "load orders --contract=inp": "--contract=input.csv",
    "tables --home oth": "other home/",
    "rejects ord": "orders",
    "rejects --url http://127.0.0.1:1 ord": "ord",
    "--home 'other home' rejects sa": "sales.leads",
    "rejects --home ~/away pe": "pets",
    "rejects inp": "inp",
    "load $(touch evaluated) --cont": "--contract",
}


@pytest.fixture
def variables(hg):
    contract = {"type": "object", "properties": {"id": {"type": "integer"}}}
    hg.write("input.csv", "id\n1\n")
    hg.write("other.csv", "")
    for home, table in {"home": "orders", "other home": "sales.leads", "away": "pets"}.items():
        hg.at(home).load(table, "input.csv", contract=contract)
    (hg.folder / "bin").mkdir()
    (hg.folder / "bin/headgate").symlink_to(BINARY)
    path = f"{hg.folder}/bin:{os.defpath}"
    return {"PATH": path, "HOME": str(hg.folder), "HEADGATE_HOME": str(hg.home), "TERM": "xterm"}


def type_into(command, set_up, hg, variables):
    """Types each case and a Tab at a terminal. Ctrl+T then shows the line, and clears it."""
    terminal, shells_end = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), shells_end)

    def press(keys):
        os.write(terminal, keys.encode())
        shown = b""
        while not (found := re.search(rb"<<(.*)>>", shown)):
            assert select.select([terminal], [], [], 60)[0], shown
            shown += os.read(terminal, 4096)
        return found[1].decode().replace("\\", "").rstrip()

    hg.write("set-up", set_up)
    options = {"cwd": hg.folder, "env": variables, "start_new_session": True}
    with subprocess.Popen(command, **options, **streams) as shell:
        try:
            press("source ./set-up; echo '<''<ready>''>'\n")
            press("\x14")
            return [press(f"headgate {typed}\t\x14") for typed in CASES]
        finally:
            shell.kill()
            os.close(terminal)
            os.close(shells_end)


BASH = """
source <(headgate completion bash)
bind -x '"\\C-t": echo "<<$READLINE_LINE>>"; READLINE_LINE='
"""
ZSH = """
{}
show() {{ print -r -- "<<$BUFFER>>"; BUFFER= }}
zle -N show; bindkey '^T' show
"""
COMPINIT = "autoload -U compinit; compinit -u -D"


@pytest.mark.parametrize(
    ("shell", "set_up"),
    [
        (["bash", "--norc", "-i"], BASH),
        (["zsh", "-fi"], ZSH.format(f"{COMPINIT}; source <(headgate completion zsh)")),
        (
            ["zsh", "-fi"],
            ZSH.format(f"headgate completion zsh >bin/_headgate; fpath+=~/bin; {COMPINIT}"),
        ),
    ],
    ids=["bash", "zsh", "zsh-fpath"],
)
def test_tab_completes(hg, variables, shell, set_up):
    lines = type_into([SHELLS / shell[0], *shell[1:]], set_up, hg, variables)
    assert lines == [f"headgate {it[: it.rfind(' ') + 1]}{word}" for it, word in CASES.items()]
    assert not (hg.folder / "evaluated").exists()


def test_fish_completes(hg, variables):
    script = "headgate completion fish | source; for typed in $argv; "
    script += 'echo (complete -C "headgate $typed" | string split -f1 \\t); end'
    command = [SHELLS / "fish", "--no-config", "-c", script, "--", *CASES]
    offers = subprocess.check_output(command, cwd=hg.folder, env=variables, text=True).splitlines()
    assert offers == ["" if it.endswith(f" {word}") else word for it, word in CASES.items()]
    assert not (hg.folder / "evaluated").exists()


def offered(hg, *words):
    kind, *lines = hg.run("__complete", *words).stdout.splitlines()
    assert kind == "words"
    return {line.split("\t")[0] for line in lines}


def test_it_offers_what_help_lists(hg):
    commands = set(re.findall(r"^  ([a-z][a-z-]*)  ", hg.run("--help").stdout, re.MULTILINE))
    assert "load" in commands and offered(hg, "") == commands
    assert offered(hg, "source", "") == {"test", "reset", "pause", "resume"}
    options = hg.run("serve", "--help").stdout.partition("Examples")[0]
    listed = set(re.findall(r"^(?:  -., +| {9})(--[a-z-]+)", options, re.MULTILINE))
    assert offered(hg, "serve", "--") == listed
    assert offered(hg, "serve", "--json", "--") == listed - {"--json"}


def test_it_makes_no_home_and_knows_only_three_shells(hg):
    assert offered(hg, "rejects", "") == set()
    assert not hg.home.exists()
    assert "bash, zsh or fish" in hg.run("completion", "csh", status=2).stderr
