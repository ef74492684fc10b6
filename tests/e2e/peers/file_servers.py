"""Real SFTP and FTP servers on loopback, each with a folder of its own."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from certificates import make_certificate
from debian_packages import unpacked
from loopback import SERVERS, free_ports, wait_for
from postgres_server import reachable_programs, unprivileged

PASSWORD = "feed-secret-4711"


def _descendants(pid: int) -> list[int]:
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in map(int, listing.read_text().split()):
                found += [child, *_descendants(child)]
    return found


class FileServer:
    """Started when it is made. It keeps its port and its files until close()."""

    user: str
    drops_root = True

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="headgate-files-"))
        #: Where a login begins.
        self.files = self.folder / "files"
        self.files.mkdir()
        self.port = free_ports(1)[0]
        self._command, self._environment = self._set_up()
        for path in (self.folder, *self.folder.iterdir()):
            self.own(path)
        self._process: subprocess.Popen[bytes] | None = None
        self.start()

    def _set_up(self) -> tuple[list[Any], dict[str, str]]:
        raise NotImplementedError

    def own(self, path: Path) -> None:
        if account := unprivileged():
            os.chown(path, account["user"], account["group"], follow_symlinks=False)

    def make_folder(self, path: Path) -> Path:
        if not path.is_dir():
            self.make_folder(path.parent)
            path.mkdir()
            self.own(path)
        return path

    def start(self) -> None:
        with (self.folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                self._command,
                cwd=self.files,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **(unprivileged() if self.drops_root else {}),
            )
        wait_for(self._process, self._is_listening, self.folder / "log")

    def _is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def signal(self, number: int) -> None:
        """Sends it to the server and its sessions."""
        if self._process:
            # Stopped first, so that it starts no session meanwhile.
            self._process.send_signal(signal.SIGSTOP)
            for pid in [*_descendants(self._process.pid), self._process.pid]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, number)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        if self._process:
            self._process.wait()
        self._process = None

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.folder)


class OpenSsh(FileServer):
    """Its one account exists only for it, through nss_wrapper."""

    user = "feed"

    def make_key(self, name: str, kind: str = "ed25519", passphrase: str = "") -> Path:
        path = self.folder / name
        options = ["-q", "-t", kind, "-N", passphrase, "-a1", "-f", str(path)]
        subprocess.run([SERVERS / "bin/ssh-keygen", *options], check=True)
        return path

    def _set_up(self) -> tuple[list[Any], dict[str, str]]:
        host_keys = [self.make_key("host"), self.make_key("host-ecdsa", "ecdsa")]
        self.public_keys = [" ".join(Path(f"{k}.pub").read_text().split()[:2]) for k in host_keys]
        listing = [f"{SERVERS}/bin/ssh-keygen", "-lf", f"{self.folder}/host.pub"]
        self.fingerprint = subprocess.check_output(listing, text=True).split()[1]
        self.known_hosts = self.folder / "known_hosts"
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {self.public_keys[0]}\n")
        self.key = self.make_key("key")
        self.locked_key = self.make_key("locked-key", "ecdsa", PASSWORD)
        allowed = "".join(Path(f"{key}.pub").read_text() for key in (self.key, self.locked_key))
        (self.folder / "allowed").write_text(allowed)

        account = unprivileged() or {"user": os.getuid(), "group": os.getgid()}
        hashed = subprocess.check_output(["openssl", "passwd", "-6", PASSWORD], text=True).strip()
        ids = f"{account['user']}:{account['group']}"
        (self.folder / "passwd").write_text(f"{self.user}:{hashed}:{ids}::{self.files}:/bin/sh\n")
        (self.folder / "group").write_text(f"{self.user}:x:{account['group']}:\n")
        wrapper = next(unpacked("libnss-wrapper").rglob("libnss_wrapper.so"))
        programs = reachable_programs(self.folder)
        settings = [
            f"ListenAddress 127.0.0.1:{self.port}",
            *(f"HostKey {key}" for key in host_keys),
            f"AuthorizedKeysFile {self.folder}/allowed",
            f"SshdSessionPath {programs.parent}/libexec/sshd-session",
            f"SshdAuthPath {programs.parent}/libexec/sshd-auth",
            *("PidFile none", "StrictModes no", "PerSourcePenalties no"),
            "Subsystem sftp internal-sftp",
        ]
        (self.folder / "config").write_text("\n".join(settings) + "\n")
        return [programs / "sshd", "-D", "-e", "-f", self.folder / "config"], {
            "LD_PRELOAD": str(shutil.copy(wrapper, self.folder)),
            "NSS_WRAPPER_PASSWD": str(self.folder / "passwd"),
            "NSS_WRAPPER_GROUP": str(self.folder / "group"),
        }


class Vsftpd(FileServer):
    """`tls` is None, `explicit` or `implicit`. It has no MLSD."""

    user = "anonymous"

    def __init__(self, tls: str | None = None) -> None:
        self.tls = tls
        super().__init__()

    def _set_up(self) -> tuple[list[Any], dict[str, str]]:
        package = unpacked("vsftpd", "libwrap0", "libnsl2", "libtirpc3")
        for library in package.rglob("lib*.so.*"):
            shutil.copy(library, self.folder)
        (self.folder / "passwords").write_text(PASSWORD + "\n")
        enabled = "listen run_as_launching_user anonymous_enable secure_email_list_enable "
        enabled += "write_enable anon_mkdir_write_enable anon_other_write_enable"
        disabled = "background anon_world_readable_only seccomp_sandbox isolate isolate_network"
        settings = [
            *("listen_address=127.0.0.1", f"listen_port={self.port}", "delay_failed_login=0"),
            *(f"anon_root={self.files}", f"email_password_file={self.folder}/passwords"),
            *("anon_umask=022", "ftp_username=nobody"),
        ]
        if self.tls:
            self.certificate, key = make_certificate(self.folder)
            settings += [f"rsa_cert_file={self.certificate}", f"rsa_private_key_file={key}"]
            enabled += " ssl_enable allow_anon_ssl force_anon_data_ssl force_anon_logins_ssl"
            enabled += " implicit_ssl" * (self.tls == "implicit")
        settings += [f"{name}=YES" for name in enabled.split()]
        settings += [f"{name}=NO" for name in disabled.split()]
        (self.folder / "config").write_text("\n".join(settings) + "\n")
        program = shutil.copy(package / "usr/sbin/vsftpd", self.folder)
        return [program, self.folder / "config"], {"LD_LIBRARY_PATH": str(self.folder)}


class Pyftpdlib(FileServer):
    """It has MLSD."""

    user = "feed"
    drops_root = False

    def _set_up(self) -> tuple[list[Any], dict[str, str]]:
        address = ["-i", "127.0.0.1", "-p", str(self.port)]
        account = ["-u", self.user, "-P", PASSWORD, "-w", "-d", self.files]
        return [sys.executable, "-m", "pyftpdlib", *address, *account], {"PYTHONUTF8": "1"}
