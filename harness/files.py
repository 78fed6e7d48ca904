"""Reads the user's files, writes files atomically, and copes with locks and full disks."""

import errno
import fcntl
import io
import os
import sqlite3
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, BinaryIO, Self

from harness.errors import BadInput


def read_bytes(path: Path | BinaryIO, limit: int) -> bytes:
    """Read a file of at most `limit` bytes, or raise BadInput."""
    try:
        with path.open("rb") if isinstance(path, Path) else path as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"{_label(path)}: {error.strerror}.") from error
    if len(data) > limit:
        raise BadInput(f"{_label(path)}: the file is over the limit of {limit:,} bytes.")
    return data


def read_text(path: Path | BinaryIO, limit: int) -> str:
    """Read a UTF-8 file, with Unix line endings and no byte-order mark."""
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, limit)), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise BadInput(f"{_label(path)}: this is not UTF-8 text. Save it as UTF-8.") from error


def _label(path: Path | BinaryIO) -> object:
    return path if isinstance(path, Path) else path.name


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a file so that no reader ever sees a part of it. Missing folders are made."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def try_lock(file: IO[Any], kind: int = fcntl.LOCK_EX) -> bool:
    """Lock a file without waiting, and return whether that worked."""
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


SPARE_BYTES = 2_000_000  # the longest answer, with its reasoning and the pages that it touches
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# SQLite reports a quota, or no room for its shared index, as a failed write.
SQLITE_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)


def is_full(error: BaseException) -> bool:
    """Whether an error from the system or from SQLite means that the disk has no room."""
    if isinstance(error, OSError):
        return error.errno in NO_ROOM
    return getattr(error, "sqlite_errorcode", None) in SQLITE_NO_ROOM


class ReservedSpace:
    """A file that holds disk space for as long as a run lasts."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __enter__(self) -> Self:
        self._path.parent.mkdir(exist_ok=True)
        try:
            self._path.write_bytes(os.urandom(SPARE_BYTES))  # zeros would take no room on a compressing disk
        except OSError:
            self._release()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._release()

    def insist(self, write: Callable[[], None]) -> None:
        """Make a write, in the reserved space if the disk is full. The disk's error is raised all the same."""
        try:
            write()
        except sqlite3.OperationalError as error:
            if is_full(error):
                self._release()
                write()
            raise

    def _release(self) -> None:
        self._path.unlink(missing_ok=True)
