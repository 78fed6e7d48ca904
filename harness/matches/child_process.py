"""Starts a process of ours that holds none of the user's secrets."""

import os
import socket
import struct
import subprocess
import sys
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import IO

from sim.cache import cache_root

PASSED_ON = ("PATH", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "PYTHONDONTWRITEBYTECODE")
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def start_child(
    module: str, arguments: Sequence[str], output: IO[bytes] | int, patience_seconds: float
) -> tuple["subprocess.Popen[bytes]", Connection]:
    """The module's first argument is its end of the connection. A message stuck half way raises OSError here."""
    near, far = socket.socketpair()
    for direction in (socket.SO_SNDTIMEO, socket.SO_RCVTIMEO):
        near.setsockopt(socket.SOL_SOCKET, direction, struct.pack("ll", max(int(patience_seconds), 1), 0))
    environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ} | ONE_THREAD
    environment |= {
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "PYTHONHASHSEED": "0",
        "HARNESS_CACHE": str(cache_root()),
    }
    # Standard input is a lifeline: however this process ends, it closes and the other's group dies.
    with far:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, str(far.fileno()), *arguments],
            stdin=subprocess.PIPE,
            stdout=output,
            pass_fds=[far.fileno()],
            env=environment,
            start_new_session=True,
        )
    return process, Connection(near.detach())
