"""A child process that runs one of the harness's modules: its start, its CPU time and its end."""

import contextlib
import os
import socket
import struct
import subprocess
import sys
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import IO, Self

import psutil

from harness.matches import operating_system
from sim.cache import cache_root

PASSED_ON = ("PATH", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "PYTHONDONTWRITEBYTECODE")
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class ChildProcess:
    """A running `python -m MODULE DESCRIPTOR ARGUMENTS`, in a session of its own and with none of the user's secrets.

    The descriptor is its end of `connection`. A message that is stuck half way for `patience_seconds` raises OSError.
    """

    def __init__(
        self,
        module: str,
        arguments: Sequence[str] = (),
        *,
        patience_seconds: float,
        output: IO[bytes] | int = subprocess.DEVNULL,
    ) -> None:
        near, far = socket.socketpair()
        for direction in (socket.SO_SNDTIMEO, socket.SO_RCVTIMEO):
            near.setsockopt(socket.SOL_SOCKET, direction, struct.pack("ll", max(int(patience_seconds), 1), 0))
        # Standard input is a lifeline: it closes however this process ends, so the child can tell.
        with far:
            self._popen = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(far.fileno()), *arguments],
                stdin=subprocess.PIPE,
                stdout=output,
                pass_fds=[far.fileno()],
                env=_bare_environment(),
                start_new_session=True,
            )
        self.pid, self.connection = self._popen.pid, Connection(near.detach())
        self._process, self._cpu_seconds = psutil.Process(self.pid), 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()

    def cpu_seconds(self) -> float:
        """The CPU time of the child alone, or the last reading once it is gone."""
        with contextlib.suppress(psutil.Error):
            self._cpu_seconds = sum(self._process.cpu_times()[:2])
        return self._cpu_seconds

    def tree_cpu_seconds(self) -> float:
        """The CPU time of the child and all of its descendants, those that have ended included."""
        seconds = 0.0
        with contextlib.suppress(psutil.Error):
            for process in (self._process, *self._process.children(recursive=True)):
                with contextlib.suppress(psutil.Error):
                    seconds += sum(process.cpu_times()[:4])
        return seconds

    def wait(self) -> int:
        """Close the child's lifeline, wait for it to exit, and return its exit code."""
        assert self._popen.stdin
        self._popen.stdin.close()
        return self._popen.wait()

    def kill(self) -> None:
        """Kill the child's whole process group, and close the connection."""
        operating_system.kill_group(self.pid)
        self.wait()
        self.connection.close()


def _bare_environment() -> dict[str, str]:
    passed_on = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    return {
        **passed_on,
        **ONE_THREAD,
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "PYTHONHASHSEED": "0",
        "HARNESS_CACHE": str(cache_root()),
    }
