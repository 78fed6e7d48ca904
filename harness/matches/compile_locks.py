"""Lets one referee compile a new brain while the others wait for its cache, so that the CPU is paid for once."""

import contextlib
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

from harness.files import try_lock

POLL_SECONDS = 0.05


class CompileLocks:
    """The locks that one referee holds on brains that have never been loaded.

    They lie beside the brains' folders, where no sandbox can reach them. A lock that has been written to has had its
    load.
    """

    def __init__(self) -> None:
        self._held: dict[Path, IO[bytes]] = {}

    def claim(self, folders: Iterable[Path], meanwhile: Callable[[], None]) -> None:
        """Lock each brain that has not been loaded yet, and call `meanwhile` while another referee holds one."""
        for folder in sorted(set(folders)):  # in one order, so that two referees never wait for each other
            lock = self._held[folder] = folder.with_suffix(".lock").open("ab", buffering=0)
            while not (is_loaded := lock.seek(0, 2)) and not try_lock(lock):
                meanwhile()
                time.sleep(POLL_SECONDS)
            if is_loaded:
                self._held.pop(folder).close()

    def release(self, folder: Path) -> None:
        """Mark a brain as loaded, even if it hung, so that it cannot hold up one referee after another."""
        if lock := self._held.pop(folder, None):
            with lock, contextlib.suppress(OSError):
                lock.write(b".")

    def release_all(self) -> None:
        for folder in list(self._held):
            self.release(folder)
