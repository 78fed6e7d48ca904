"""A full disk: telling one, and keeping room for an answer that has been paid for."""

import errno
import os
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Self

SPARE_BYTES = 2_000_000  # the longest answer, with its reasoning and the pages that it touches
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# SQLite reports a quota, or no room for its shared index, as a failed write.
SQLITE_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)


def is_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in NO_ROOM
    return getattr(error, "sqlite_errorcode", None) in SQLITE_NO_ROOM


class SpareRoom:
    """A file that holds disk space for as long as a run lasts."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __enter__(self) -> Self:
        self._path.parent.mkdir(exist_ok=True)
        try:
            self._path.write_bytes(os.urandom(SPARE_BYTES))  # zeros would take no room on a compressing disk
        except OSError:
            self._give_up()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._give_up()

    def insist(self, write: Callable[[], None]) -> None:
        """On a full disk the write is made in the spare room, and the error is then raised all the same."""
        try:
            write()
        except sqlite3.OperationalError as error:
            if is_full(error):
                self._give_up()
                write()
            raise

    def _give_up(self) -> None:
        self._path.unlink(missing_ok=True)
