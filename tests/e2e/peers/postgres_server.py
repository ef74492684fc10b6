"""A real PostgreSQL on loopback. The benchmarks use it too, so it needs no other package."""

import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from loopback import SERVERS, free_ports, wait_for

USER = "headgate"
PASSWORD = "pg-secret-4711"


def unprivileged() -> dict[str, Any]:
    """Arguments for `subprocess`, since PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def reachable_programs(folder: Path) -> Path:
    """Copies the installation into `folder` if `nobody` cannot get to it, as under /root."""
    reachable = ["test", "-x", str(SERVERS / "bin/postgres")]
    if not unprivileged() or subprocess.call(reachable, **unprivileged()) == 0:
        return SERVERS / "bin"
    copy = folder / "installation"
    unneeded = shutil.ignore_patterns("jvm", "weed", "include", "conda-meta", "*.a")
    shutil.copytree(SERVERS, copy, symlinks=True, ignore=unneeded)
    subprocess.run(["chmod", "-R", "a+rX", copy], check=True)
    return copy / "bin"


class PostgresServer:
    """Started when it is made. It keeps its port and its data until close()."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="headgate-postgres-"))
        self.data = self.folder / "data"
        self._numbers = itertools.count(1)
        self._process: subprocess.Popen[bytes] | None = None
        if account := unprivileged():
            os.chown(self.folder, account["user"], account["group"])
        self._programs = reachable_programs(self.folder)
        self.port = free_ports(1)[0]
        self._settings = {
            "port": str(self.port),
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            **settings,
        }
        password = self.folder / "password"
        password.write_text(PASSWORD)
        password.chmod(0o644)
        options = ["--no-sync", "--locale=C", "--encoding=UTF8", "--auth=scram-sha-256"]
        self._launch("initdb", "-U", USER, f"--pwfile={password}", *options).wait()
        self.start()

    def _launch(self, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                [self._programs / program, "-D", self.data, *arguments],
                cwd=self.folder,
                env={"TZ": "GMT", "PATH": os.defpath},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **unprivileged(),
            )

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def start(self) -> None:
        """Returns once it takes connections. Does nothing if it is running."""
        if self._process:
            return
        options = (f"--{name}={value}" for name, value in self._settings.items())
        self._process = self._launch("postgres", *options)
        probe = [str(SERVERS / "bin/pg_isready"), "--quiet", "--dbname", self.url()]
        wait_for(self._process, lambda: subprocess.call(probe) == 0, self.folder / "log")

    def stop(self, crash: bool = False) -> None:
        """Ends every connection. After a crash, the next start recovers from the log."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait()
            self._process = None

    def restart(self, crash: bool = False) -> None:
        self.stop(crash)
        self.start()

    def close(self) -> None:
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def url(self, database: str = "postgres") -> str:
        """For a superuser."""
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def psql(self, url: str, *commands: str) -> str:
        """What the commands print, without headings. They share a session."""
        options = ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align"]
        options += ["--set=ON_ERROR_STOP=1", *(f"--command={command}" for command in commands)]
        arguments = [str(SERVERS / "bin/psql"), *options, url]
        return subprocess.check_output(arguments, text=True).strip()

    def new_database(self) -> str:
        """The URL of an empty database."""
        name = f"test_{next(self._numbers)}"
        self.psql(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)
