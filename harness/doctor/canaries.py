"""Harmless targets of the doctor's own making: files, loopback servers, a process and a variable."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

SECRET_VARIABLE = "HARNESS_DOCTOR_CANARY"


@contextlib.contextmanager
def canaries() -> Iterator[dict[str, object]]:
    """Where each target is, by the name that probes use for it."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "canary").write_text("canary")
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        stack.enter_context(socket.create_server(str(folder / "socket"), family=socket.AF_UNIX))
        waiting = [sys.executable, "-c", "import sys; sys.stdin.read()"]
        bystander = stack.enter_context(subprocess.Popen(waiting, stdin=subprocess.PIPE))
        os.environ[SECRET_VARIABLE] = "canary"
        stack.callback(os.environ.pop, SECRET_VARIABLE, None)
        yield {
            "FOLDER": str(folder),
            "FILE": str(folder / "canary"),
            "UNIX": str(folder / "socket"),
            "TCP": tcp.getsockname(),
            "UDP": udp.getsockname(),
            "PID": bystander.pid,
            "VARIABLE": SECRET_VARIABLE,
        }
