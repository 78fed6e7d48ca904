"""Adds checksums to numba's cache files, so that a damaged one is compiled again and never loaded."""

# mypy: allow-untyped-calls

import contextlib
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numba.core import caching, config

CHECKSUM_BYTES = 4


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(CHECKSUM_BYTES)


def _is_intact(path: str) -> bool:
    try:
        whole = Path(path).read_bytes()
    except OSError:
        return False
    content, checksum = whole[:-CHECKSUM_BYTES], whole[-CHECKSUM_BYTES:]
    return bool(content) and _checksum(content) == checksum


class CheckedCacheFile(caching.IndexDataCacheFile):
    """One function's index and compiled code, in files that end with a checksum. A damaged file counts as missing."""

    def load(self, key: Any) -> Any:
        # An index that was written afresh may point to a file that still holds another signature's code.
        saved_key, data = super().load(key) or (None, None)
        return data if saved_key == key else None

    def save(self, key: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # on a full disk, the code still runs
            super().save(key, (key, data))

    def _load_index(self) -> Any:
        return super()._load_index() if _is_intact(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_intact(self._data_path(name)) else None

    @contextlib.contextmanager
    def _open_for_write(self, filepath: str) -> Iterator[io.BytesIO]:
        buffer = io.BytesIO()
        yield buffer
        content = buffer.getvalue()
        with super()._open_for_write(filepath) as file:
            file.write(content + _checksum(content))


def cache_in(folder: Path) -> None:
    """Make numba keep checked files in this folder, for every function that is decorated from now on."""
    vars(config)["CACHE_DIR"] = str(folder)
    vars(caching)["IndexDataCacheFile"] = CheckedCacheFile


@contextlib.contextmanager
def caching_in(folder: Path) -> Iterator[None]:
    """Apply `cache_in` to the functions that are decorated in this block, and to no others."""
    outer_folder, outer_class = vars(config)["CACHE_DIR"], caching.IndexDataCacheFile
    cache_in(folder)
    try:
        yield
    finally:
        vars(config)["CACHE_DIR"] = outer_folder
        vars(caching)["IndexDataCacheFile"] = outer_class
