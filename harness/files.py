"""Reading what users wrote, and writing files that are never seen half done."""

import fcntl
import io
import os
import uuid
from pathlib import Path
from typing import IO, Any, BinaryIO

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
