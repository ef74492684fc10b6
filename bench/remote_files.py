"""From SFTP and FTP servers: `run`, beside fetching the file and then converting or loading it."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from harness import Bench, expect
from inputs import Input
from peers import ENVIRONMENT
from pulls import time_run
from ways import Measure, Timing, Way, fastest_converter, timed

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/e2e/peers"))
from file_servers import PASSWORD, FileServer, OpenSsh, Vsftpd
from loopback import SERVERS

LONG_AGO_SECONDS = 10


@contextmanager
def holding(server: FileServer, file: Input) -> Iterator[Path]:
    copy = Path(shutil.copy(file.path, server.files))
    server.own(copy)
    try:
        yield copy
    finally:
        copy.unlink()


def time_fetch(bench: Bench, command_for: Callable[[Path], list[str]], copy: Path) -> float:
    """The fetched file is not synced."""
    with bench.scratch() as folder:
        command = command_for(folder)
        quiet = subprocess.DEVNULL
        seconds, _ = timed(lambda: subprocess.run(command, check=True, stdin=quiet, stdout=quiet))
        expect("bytes fetched", (folder / copy.name).stat().st_size, copy.stat().st_size)
    return seconds


def time_sftp_get(bench: Bench, server: OpenSsh, copy: Path) -> float:
    """With the cipher that Headgate prefers, which is faster than OpenSSH's own first choice."""

    def command(folder: Path) -> list[str]:
        options = ["-q", "-F/dev/null", "-oIdentityAgent=none", "-caes128-gcm@openssh.com"]
        options += [f"-P{server.port}", f"-i{shutil.copy(server.key, folder)}"]
        options += [f"-S{SERVERS}/bin/ssh", f"-oUserKnownHostsFile={server.known_hosts}"]
        return [str(SERVERS / "bin/sftp"), *options, f"{server.user}@127.0.0.1:{copy}", str(folder)]

    return time_fetch(bench, command, copy)


def ftp_url(server: Vsftpd) -> str:
    return f"ftp://{server.user}:{PASSWORD}@127.0.0.1:{server.port}/"


def time_curl(bench: Bench, server: Vsftpd, copy: Path) -> float:
    curl = [str(ENVIRONMENT / "bin/curl"), "-sSO", "--noproxy", "*", ftp_url(server) + copy.name]
    return time_fetch(bench, lambda folder: [*curl, "--output-dir", str(folder)], copy)


def pull_by_sftp(bench: Bench, server: OpenSsh, file: Input, age: int, **settings: str) -> float:
    """The file on the server was sent `age` seconds ago."""
    source = {
        "url": f"sftp://{server.user}@127.0.0.1:{server.port}{server.files}",
        "key": str(server.key),
        "host_key": server.fingerprint,
    }

    def set_times() -> None:
        for path in (server.files, server.files / file.path.name):
            os.utime(path, (time.time() - age,) * 2)

    return time_run(bench, file, source | settings, set_times)


@contextmanager
def sftp_way(bench: Bench) -> Iterator[Measure]:
    def measure(file: Input) -> Timing:
        converting, peer = fastest_converter(bench, file)
        with holding(server, file) as copy:
            ours = pull_by_sftp(bench, server, file, LONG_AGO_SECONDS)
            return Timing(ours, f"sftp, {peer}", time_sftp_get(bench, server, copy) + converting)

    with closing(OpenSsh()) as server:
        yield measure


@contextmanager
def ftp_way(bench: Bench) -> Iterator[Measure]:
    """Without the wait to settle, which the `file-servers` suite shows."""

    def measure(file: Input) -> Timing:
        converting, peer = fastest_converter(bench, file)
        with holding(server, file) as copy:
            ours = time_run(bench, file, {"url": ftp_url(server), "settle": "0s"})
            return Timing(ours, f"curl, {peer}", time_curl(bench, server, copy) + converting)

    with closing(Vsftpd()) as server:
        yield measure


def report(bench: Bench) -> None:
    file = bench.ready(bench.input("users_csv", 3_000_000))

    def best(way: Callable[[], float]) -> float:
        return min(way() for _ in range(bench.repeats))

    def load() -> float:
        with bench.scratch() as home:
            return bench.load(home, file).seconds

    loading = best(load)
    with closing(OpenSsh()) as ssh, holding(ssh, file) as copy:
        theirs = best(lambda: time_sftp_get(bench, ssh, copy)) + loading
        cases = {
            "sent 10 s ago": best(lambda: pull_by_sftp(bench, ssh, file, LONG_AGO_SECONDS)),
            "just sent": pull_by_sftp(bench, ssh, file, 0),
            "just sent, `settle: 0s`": best(lambda: pull_by_sftp(bench, ssh, file, 0, settle="0s")),
        }
        for case, ours in cases.items():
            bench.score.faster(f"SFTP, {case}", ours, "`sftp get`, then `load`", theirs, 1)
    with closing(Vsftpd()) as ftp, holding(ftp, file) as copy:
        theirs = best(lambda: time_curl(bench, ftp, copy)) + loading
        ours = time_run(bench, file, {"url": ftp_url(ftp)})
        bench.score.faster("FTP, which always settles", ours, "curl, then `load`", theirs)


WAYS = [Way("sftp", sftp_way, tries=1), Way("ftp", ftp_way, tries=1)]
SUITES = {"file-servers": report}
