"""Forks seats from a process that has numba loaded and has never held a brain, a seed or a secret."""

import os
import pickle
import select
import shutil
import signal
import socket
import sys
import traceback
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import NoReturn

from harness.matches import operating_system, seat_process

LIFELINE = 0
SEAT_DESCRIPTORS = 3  # commands, replies, memory


class ForkServer:
    """The referee's handle on the process that forks its seats. Create it before the first batch arrives."""

    def __init__(self, scratch: str) -> None:
        self.scratch = scratch  # holds each seat's own folder
        self._socket, far = socket.socketpair()
        if os.fork() == 0:
            self._socket.close()
            _serve(far, scratch)
        far.close()
        self._answers = Connection(os.dup(self._socket.fileno()))

    def spawn(self, descriptors: Sequence[int]) -> int:
        """Fork a seat, and return its pid. It reads its plan from its commands, so no other seat inherits that."""
        socket.send_fds(self._socket, [pickle.dumps(0)], descriptors)
        return int(self._answers.recv())

    def reap(self, pid: int) -> tuple[int, float]:
        """Kill a seat, and return its exit code and all the CPU seconds that it used."""
        self._socket.send(pickle.dumps(pid))
        code, seconds = self._answers.recv()
        return code, seconds


def _serve(referee: socket.socket, scratch: str) -> NoReturn:
    try:
        answers = Connection(os.dup(referee.fileno()))
        while LIFELINE not in select.select([LIFELINE, referee.fileno()], [], [])[0]:
            request, descriptors, _, _ = socket.recv_fds(referee, 64, SEAT_DESCRIPTORS)
            if not request:
                break
            answers.send(_fork_seat(descriptors) if descriptors else _reap(pickle.loads(request)))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        operating_system.kill_group(os.getpgrp())
        os._exit(1)


def _fork_seat(descriptors: Sequence[int]) -> int:
    pid = os.fork()
    if pid == 0:
        try:
            seat_process.run(*descriptors)
        finally:
            if sys.exception():
                traceback.print_exc()
            os._exit(1)
    for descriptor in descriptors:
        os.close(descriptor)
    return pid


def _reap(pid: int) -> tuple[int, float]:
    os.kill(pid, signal.SIGKILL)
    _, status, usage = os.wait4(pid, 0)
    return os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime
