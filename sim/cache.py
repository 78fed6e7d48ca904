"""Where compiled code is kept between runs."""

import functools
import hashlib
import os
import sys
from importlib.metadata import version
from pathlib import Path


def digest_of(*parts: str | bytes) -> str:
    """A hash in which the boundaries between the parts count."""
    each = (hashlib.sha256(part.encode() if isinstance(part, str) else part).digest() for part in parts)
    return hashlib.sha256(b"".join(each)).hexdigest()


def cache_root() -> Path:
    """The folder that holds all caches and locks."""
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("HARNESS_CACHE") or base / "brain-harness").absolute()


@functools.cache
def cache_folder() -> Path:
    """The folder for compiled code.

    It is keyed by all of the simulator's source, because numba misses changes in imported functions.
    """
    here = Path(__file__).parent
    sources = (path.read_bytes() for path in sorted(here.rglob("*.py")))
    return cache_root() / digest_of(str(here), sys.version, version("numba"), version("numpy"), *sources)[:16]
