"""Keeps a command's output: a log of bounded size, and its last lines as plain text."""

import contextlib
import os
import re
import time
from pathlib import Path

from harness.formatting import CONTROLS

MAX_LOG_BYTES = 1_000_000
TAIL_BYTES, TAIL_LINES = 2000, 12
CUT = b"[Earlier output was dropped.]\n"
ESCAPE_SEQUENCE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)?|[ -/]*[0-~])")


class Output:
    """A command's log, and the ends of its two output streams."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self._printed = self._errors = b""
        self._write(time.strftime("[Started at %Y-%m-%d %H:%M:%S]\n").encode())

    def add(self, data: bytes, is_error: bool) -> None:
        if is_error:
            self._errors = (self._errors + data)[-TAIL_BYTES:]
        else:
            self._printed = (self._printed + data)[-TAIL_BYTES:]
        self._write(data)

    def tail(self) -> str:
        """The end of its error output, or else of its standard output, where some programs print their errors."""
        return _last_lines(self._errors) or _last_lines(self._printed)

    def _write(self, data: bytes) -> None:
        """A log that would pass its limit keeps its newer half. A full disk is left for the run to report."""
        with contextlib.suppress(OSError), self._log.open("a+b") as file:
            if file.tell() + len(data) > MAX_LOG_BYTES:
                file.seek(max(file.tell() - MAX_LOG_BYTES // 2, 0), os.SEEK_SET)
                data = CUT + file.read() + data
                file.truncate(0)
            file.write(data)


def _last_lines(data: bytes) -> str:
    text = ESCAPE_SEQUENCE.sub("", data.decode(errors="replace"))
    lines = (CONTROLS.sub("", line).rstrip() for line in text.splitlines())
    return "\n".join([line for line in lines if line][-TAIL_LINES:])
