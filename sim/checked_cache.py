"""Adds checksums to files of compiled code, so that a damaged one is compiled again and never loaded."""

# mypy: allow-untyped-calls

import contextlib
import io
import secrets
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numba.core import caching, config

CHECKSUM_BYTES = 4


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(CHECKSUM_BYTES)


def read_checked(path: Path) -> bytes | None:
    """What `write_checked` wrote, or None if the file is missing or damaged."""
    try:
        whole = path.read_bytes()
    except OSError:
        return None
    content, checksum = whole[:-CHECKSUM_BYTES], whole[-CHECKSUM_BYTES:]
    return content if content and _checksum(content) == checksum else None


def write_checked(path: Path, content: bytes) -> None:
    """Write a file with its checksum, all at once. On a full disk nothing is written, and the code still runs."""
    partial = path.with_name(f"{path.name}.{secrets.token_hex(8)}")
    with contextlib.suppress(OSError):
        try:
            partial.write_bytes(content + _checksum(content))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


class CheckedCacheFile(caching.IndexDataCacheFile):
    """One function's index and compiled code, in files that end with a checksum. A damaged file counts as missing."""

    def load(self, key: Any) -> Any:
        # An index that was written afresh may point to a file that still holds another signature's code.
        saved_key, data = super().load(key) or (None, None)
        return data if saved_key == key else None

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (key, data))

    def _load_index(self) -> Any:
        return super()._load_index() if read_checked(Path(self._index_path)) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if read_checked(Path(self._data_path(name))) else None

    @contextlib.contextmanager
    def _open_for_write(self, filepath: str) -> Iterator[io.BytesIO]:
        buffer = io.BytesIO()
        yield buffer
        write_checked(Path(filepath), buffer.getvalue())


@contextlib.contextmanager
def caching_in(folder: Path) -> Iterator[None]:
    """Make numba keep checked files in this folder, for the functions that are decorated in this block."""
    outer_folder, outer_class = vars(config)["CACHE_DIR"], caching.IndexDataCacheFile
    vars(config)["CACHE_DIR"] = str(folder)
    vars(caching)["IndexDataCacheFile"] = CheckedCacheFile
    try:
        yield
    finally:
        vars(config)["CACHE_DIR"] = outer_folder
        vars(caching)["IndexDataCacheFile"] = outer_class
