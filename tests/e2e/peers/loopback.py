"""What starting any server on loopback takes. The benchmarks use it too."""

import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

SERVERS = Path(__file__).resolve().parents[3] / "build/servers"


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        probes = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


def wait_for(process: subprocess.Popen[bytes], is_ready: Callable[[], object], log: Path) -> None:
    """If the server ends first, or takes two minutes, it is killed and its log is the error."""
    deadline = time.monotonic() + 120
    pause = 0.01
    while not is_ready():
        if process.poll() is not None or time.monotonic() > deadline:
            process.kill()
            process.wait()
            raise RuntimeError(
                f"no answer from {process.args!r}:\n{log.read_text(errors='replace')}"
            )
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
