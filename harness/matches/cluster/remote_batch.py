"""What a Dask worker runs: one batch, through a sandboxed referee of its own. It needs no disk in common with us."""

import functools
import secrets
import time
from dataclasses import dataclass, replace
from importlib.metadata import version
from multiprocessing.connection import wait

from distributed import get_worker

from harness import shipped
from harness.arenas.plugins import arena_file, is_arena_file
from harness.errors import HarnessError
from harness.files import write_atomically
from harness.matches.batches import Batch
from harness.matches.worker_handle import LocalWorker, WorkerReport
from harness.matches.worker_pool import WorkerHandle, WorkerPool
from sim.cache import cache_root, digest_of

POLL_SECONDS = 0.25
MAX_THREADS = 4096  # Dask, not the crew, limits how many batches a worker has at once


@dataclass(frozen=True)
class RemoteBatch:
    batch: Batch
    arena_file: bytes | None
    engine: str
    topic: str  # on which to report
    stall_seconds: float

    @classmethod
    def of(cls, batch: Batch, topic: str, stall_seconds: float) -> "RemoteBatch":
        arena = batch.match.arena
        return cls(
            batch, arena_file(arena).read_bytes() if is_arena_file(arena) else None, engine(), topic, stall_seconds
        )


@dataclass(frozen=True)
class RemoteResult:
    attempt: str  # Dask runs an errand again if its worker is lost
    cpu_seconds: float  # of this attempt, in all
    report: WorkerReport | None  # the referee's last, or None if it died or stalled


@functools.cache
def engine() -> str:
    """All that a game's result depends on, besides its batch."""
    files = sorted(path for folder in ("sim", "harness/matches") for path in (shipped.ROOT / folder).rglob("*.py"))
    code = digest_of(*(path.read_bytes() for path in files))[:8]
    return f"harness {code}, numba {version('numba')}, NumPy {version('numpy')}"


def run_remote_batch(remote_batch: RemoteBatch) -> RemoteResult:
    if remote_batch.engine != engine():
        raise HarnessError(
            f"A cluster worker has {engine()}, and this machine {remote_batch.engine}. Install the same."
        )
    pool = _pool(remote_batch.stall_seconds)
    [referee], ending = pool.acquire(remote_batch, 1), None
    try:
        referee.send(_localised(remote_batch))
        ending = _follow(referee, remote_batch.topic)
    finally:
        (pool.release if ending and ending.report and ending.report.result else pool.discard)(referee)
    return ending


@functools.cache
def _pool(stall_seconds: float) -> WorkerPool:
    return WorkerPool(MAX_THREADS, functools.partial(LocalWorker, True, stall_seconds))


def _localised(remote_batch: RemoteBatch) -> Batch:
    if remote_batch.arena_file is None:
        return remote_batch.batch
    path = cache_root() / "arenas" / f"{digest_of(remote_batch.arena_file)[:16]}.py"
    if not path.exists():
        write_atomically(path, remote_batch.arena_file)
    return replace(remote_batch.batch, match=replace(remote_batch.batch.match, arena=str(path)))


def _follow(referee: WorkerHandle, topic: str) -> RemoteResult:
    """Reports as it goes, so that a budget can stop the games, and a lost worker's CPU is still billed."""
    host, attempt, seconds, games = get_worker(), secrets.token_hex(8), 0.0, 0.0
    key = host.get_current_task()
    # Dask cannot stop a running task. It only marks it, also when the client has died.
    while host.state.tasks[key].state != "cancelled":
        notice = ""
        if wait([referee.connection], POLL_SECONDS):
            if not (report := referee.receive()):
                break
            seconds, games, notice = seconds + report.cpu_seconds, report.games, report.notice
            if report.result or report.error:
                return RemoteResult(attempt, seconds, report)
        elif time.monotonic() > referee.deadline:
            break
        host.log_event(topic, (key, attempt, seconds, games, notice))
    return RemoteResult(attempt, seconds + referee.unreported_seconds(), None)
