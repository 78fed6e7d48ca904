"""What a Dask worker runs: one batch, through a sandboxed referee of its own. It needs no disk in common with us."""

import functools
import secrets
import time
from dataclasses import dataclass, replace
from importlib.metadata import version
from multiprocessing.connection import wait
from pathlib import Path

from distributed import get_worker

from harness import shipped
from harness.arenas.plugins import is_arena_file
from harness.errors import HarnessError
from harness.files import write_atomically
from harness.matches.batches import Batch
from harness.matches.worker_handle import Report, Worker
from harness.matches.worker_pool import Crew, Link
from sim.cache import cache_root, digest_of

GLANCE_SECONDS = 0.25
MOST_THREADS = 4096  # Dask, not the crew, limits how many batches a worker has at once


@dataclass(frozen=True)
class Errand:
    batch: Batch
    arena_file: bytes | None
    engine: str
    topic: str  # on which to report
    stall_seconds: float

    @classmethod
    def of(cls, batch: Batch, topic: str, stall_seconds: float) -> "Errand":
        arena = batch.match.arena
        return cls(batch, Path(arena).read_bytes() if is_arena_file(arena) else None, engine(), topic, stall_seconds)


@dataclass(frozen=True)
class Ending:
    attempt: str  # Dask runs an errand again if its worker is lost
    cpu_seconds: float  # of this attempt, in all
    report: Report | None  # the referee's last, or None if it died or stalled


@functools.cache
def engine() -> str:
    """All that a game's result depends on, besides its batch."""
    files = sorted(path for folder in ("sim", "harness/matches") for path in (shipped.ROOT / folder).rglob("*.py"))
    code = digest_of(*(path.read_bytes() for path in files))[:8]
    return f"harness {code}, numba {version('numba')}, NumPy {version('numpy')}"


def run_errand(errand: Errand) -> Ending:
    if errand.engine != engine():
        raise HarnessError(f"A cluster worker has {engine()}, and this machine {errand.engine}. Install the same.")
    crew = _crew(errand.stall_seconds)
    [referee], ending = crew.hire(errand, 1), None
    try:
        referee.send(_localised(errand))
        ending = _follow(referee, errand.topic)
    finally:
        (crew.release if ending and ending.report and ending.report.result else crew.dismiss)(referee)
    return ending


@functools.cache
def _crew(stall_seconds: float) -> Crew:
    return Crew(MOST_THREADS, functools.partial(Worker, True, stall_seconds))


def _localised(errand: Errand) -> Batch:
    if errand.arena_file is None:
        return errand.batch
    path = cache_root() / "arenas" / f"{digest_of(errand.arena_file)[:16]}.py"
    if not path.exists():
        write_atomically(path, errand.arena_file)
    return replace(errand.batch, match=replace(errand.batch.match, arena=str(path)))


def _follow(referee: Link, topic: str) -> Ending:
    """Reports as it goes, so that a budget can stop the games, and a lost worker's CPU is still billed."""
    host, attempt, seconds, games = get_worker(), secrets.token_hex(8), 0.0, 0.0
    key = host.get_current_task()
    # Dask cannot stop a running task. It only marks it, also when the client has died.
    while host.state.tasks[key].state != "cancelled":
        notice = ""
        if wait([referee.connection], GLANCE_SECONDS):
            if not (report := referee.receive()):
                break
            seconds, games, notice = seconds + report.cpu_seconds, report.games, report.notice
            if report.result or report.error:
                return Ending(attempt, seconds, report)
        elif time.monotonic() > referee.deadline:
            break
        host.log_event(topic, (key, attempt, seconds, games, notice))
    return Ending(attempt, seconds + referee.unreported_seconds(), None)
