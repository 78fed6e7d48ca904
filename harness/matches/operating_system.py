"""What matches need from the operating system: cores, shared memory and process groups."""

import contextlib
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from typing import IO

from harness.files import try_lock
from sim.cache import cache_root


def cores() -> list[int]:
    """The numbers of the cores that this process may use."""
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else list(range(os.cpu_count() or 1))


@contextlib.contextmanager
def claimed_core(allowed: list[int]) -> Iterator[int]:
    """Claim a core that no other referee on this machine holds, or share one if none is free."""
    for core in allowed:
        with lock_file(f"core-{core}") as lock:
            if try_lock(lock):
                yield core
                return
    yield allowed[os.getpid() % len(allowed)]


def lock_file(name: str) -> IO[str]:
    """Open the file of this name that processes with the same cache lock."""
    folder = cache_root() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    return (folder / name).open("w")


def pin(pid: int, core: int) -> None:
    """Pin a process to a core.

    A referee and its seats take turns, so one core serves them best, with no pre-empting on wake-up.
    """
    if sys.platform == "linux":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.sched_setaffinity(pid, [core])
            os.sched_setscheduler(pid, os.SCHED_BATCH, os.sched_param(0))


def shared_memory(size: int) -> IO[bytes]:
    """A nameless file of this size, for processes to map."""
    file = os.fdopen(os.memfd_create("board"), "r+b") if sys.platform == "linux" else tempfile.TemporaryFile()  # noqa: SIM115
    file.truncate(size)
    return file


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
