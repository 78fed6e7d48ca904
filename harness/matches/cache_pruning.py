"""Keeps the cache of compiled code within a size. Whatever is removed can be compiled again."""

import contextlib
import os
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from harness.matches.channel import BRAINS_FOLDER
from sim.cache import cache_folder, cache_root

HOUR, DAY = 3600, 86_400
MAX_CACHE_BYTES = 2 << 30
MAX_IDLE_SECONDS = 30 * DAY
# Of the functions that a series of drafts shares. These are well under what a sandbox may write before it is stopped.
MAX_FUNCTION_FILES, MAX_FUNCTION_BYTES = 600, 128 << 20
RELEASE_FOLDER = re.compile("[0-9a-f]{16}")  # as `cache_folder` names them


def prune_functions(folder: Path) -> None:
    """Remove the oldest files from a folder of compiled functions that has too many."""
    files, total = sorted(_files(folder), reverse=True), 0
    for count, (_, size, path) in enumerate(files, 1):
        total += size
        if count > MAX_FUNCTION_FILES or total > MAX_FUNCTION_BYTES:
            path.unlink(missing_ok=True)


def prune_cache_daily() -> None:
    """Prune the cache, unless that was done in the last day."""
    mark = cache_root() / "pruned"
    with contextlib.suppress(OSError):  # another process may be pruning too
        cache_folder().mkdir(parents=True, exist_ok=True)
        cache_folder().touch()
        if not mark.exists() or time.time() - mark.stat().st_mtime > DAY:
            mark.touch()
            prune_cache()


def prune_cache() -> None:
    """Remove what has not been used for a month, and then the least recently used brains until the rest fits.

    Nothing that was used in the last hour is removed, since a run may be about to load it.
    """
    releases = [each for each in cache_root().iterdir() if RELEASE_FOLDER.fullmatch(each.name)]
    brains = [each for release in releases for each in (release / BRAINS_FOLDER).glob("*") if each.is_dir()]
    now, total = time.time(), 0
    for used, folder in sorted(((each.stat().st_mtime, each) for each in brains), reverse=True):
        total += sum(size for _, size, _ in _files(folder))
        if now - used > (HOUR if total > MAX_CACHE_BYTES else MAX_IDLE_SECONDS):
            shutil.rmtree(folder, ignore_errors=True)
            for suffix in (".lock", ".checked"):
                folder.with_suffix(suffix).unlink(missing_ok=True)
    for release in releases:
        if now - release.stat().st_mtime > MAX_IDLE_SECONDS and not any((release / BRAINS_FOLDER).glob("*/")):
            shutil.rmtree(release, ignore_errors=True)


def _files(folder: Path) -> Iterator[tuple[float, int, Path]]:
    """When each file under a folder was written, its size and its path."""
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                facts = (path := Path(parent, name)).lstat()
                yield facts.st_mtime, facts.st_size, path
