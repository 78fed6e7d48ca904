"""The parent of a command: `python -m harness.author.command.supervisor DESCRIPTOR SCRATCH`.

It logs the command's output, and ends the command and all of its children when it is told to or when the harness is
gone. It is a process of its own so that it can still do that after `kill -9` of the harness.
"""

import contextlib
import ctypes
import errno
import math
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from multiprocessing.connection import Connection
from typing import IO

import psutil

from harness.author.command.messages import EndWithin, Exit, Start
from harness.author.command.output import Output

LIFELINE = 0  # standard input, which closes however the harness ends
SET_CHILD_SUBREAPER = 36
POLL_SECONDS = 0.05
TERM_SECONDS, KILL_SECONDS = 1, 5  # the waits after SIGTERM and after SIGKILL
CANNOT_START = 126  # as in a shell
CHUNK_BYTES = 65_536


class Supervisor:
    """The parent of a running command and of all its orphans."""

    def __init__(self, start: Start, output: Output) -> None:
        self._output, self._deadline = output, math.inf
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, lambda *_: self._end_within(0))
        # In a group of its own, so that a script's `kill 0` does not reach this process.
        self._process = subprocess.Popen(
            start.words,
            cwd=start.folder,
            env=start.environment,
            stdin=_pipe_holding(start.task),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            process_group=0,
        )
        self._pipes = [pipe for pipe in (self._process.stdout, self._process.stderr) if pipe]

    def watch(self, harness: Connection) -> None:
        """Log the command's output until it has exited, its time is up, or the harness is gone."""
        while self._reap() and self._process.returncode is None and time.monotonic() < self._deadline:
            self._log_output(POLL_SECONDS)
            if select.select([LIFELINE], [], [], 0)[0]:
                return
            if harness.poll():
                message: EndWithin = harness.recv()
                self._end_within(message.seconds)

    def end_all(self) -> Exit:
        """Ends every descendant, with SIGTERM and then SIGKILL."""
        _signal_descendants(signal.SIGTERM)
        kill_at = time.monotonic() + TERM_SECONDS
        while self._reap() and time.monotonic() < kill_at + KILL_SECONDS:
            if time.monotonic() > kill_at:
                _signal_descendants(signal.SIGKILL)  # each time, since one may have forked meanwhile
            self._log_output(POLL_SECONDS)
        self._log_output(0)  # a pipe holds no more than one chunk
        status = self._process.returncode
        return Exit(-signal.SIGKILL if status is None else status, self._output.tail())

    def _end_within(self, seconds: float) -> None:
        self._deadline = min(self._deadline, time.monotonic() + seconds)

    def _log_output(self, wait_seconds: float) -> None:
        for pipe in select.select(self._pipes, [], [], wait_seconds)[0]:
            if data := os.read(pipe.fileno(), CHUNK_BYTES):
                self._output.add(data, is_error=pipe is self._process.stderr)
            else:
                self._pipes.remove(pipe)

    def _reap(self) -> bool:
        """Collects the children that have ended, adopted ones too, and returns whether any is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._process.pid:
                    self._process.returncode = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True


def _pipe_holding(text: str) -> IO[bytes]:
    """A pipe that gives the text and then ends. The text must be short enough for its buffer."""
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(text.encode(errors="replace"))
    return os.fdopen(reading, "rb")


def _signal_descendants(number: int) -> None:
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)


def supervise(harness: Connection) -> Exit:
    """Run the command that the harness sends, and return how it ended."""
    start: Start = harness.recv()
    output = Output(start.log)
    if sys.platform == "linux":
        # Orphans become this process's children, so one that has made its own session is still found.
        ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        supervisor = Supervisor(start, output)
    except OSError as error:
        is_script_fault = error.errno in (errno.ENOEXEC, errno.ENOENT)
        advice = " A script's first line must name its interpreter, as in #!/bin/sh" if is_script_fault else ""
        output.add(f"{start.words[0]} could not start: {error.strerror}.{advice}\n".encode(), is_error=True)
        return Exit(CANNOT_START, output.tail())
    try:
        supervisor.watch(harness)
    finally:
        ended = supervisor.end_all()
    return ended


def main(harness: Connection, scratch: str) -> None:
    try:
        with contextlib.suppress(EOFError, ConnectionError):  # the harness is gone
            harness.send(supervise(harness))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])), sys.argv[2])
