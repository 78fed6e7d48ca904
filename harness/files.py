"""Reading what users wrote, and writing files that are never seen half done."""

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
    try:
        with path.open("rb") if isinstance(path, Path) else path as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"{_label(path)}: {error.strerror}.") from error
    if len(data) > limit:
        raise BadInput(f"{_label(path)}: the file is over the limit of {limit:,} bytes.")
    return data


def read_text(path: Path | BinaryIO, limit: int) -> str:
    """The text with Unix line endings and no byte-order mark."""
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, limit)), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise BadInput(f"{_label(path)}: this is not UTF-8 text. Save it as UTF-8.") from error


def _label(path: Path | BinaryIO) -> object:
    return path if isinstance(path, Path) else path.name


def write_atomically(path: Path, content: str | bytes) -> None:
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
