"""What a Dask worker runs: one batch, through a sandboxed referee of its own. It needs no disk in common with us."""

import functools
import secrets
import time
from dataclasses import dataclass, replace
from importlib.metadata import version
from multiprocessing.connection import wait

from distributed import get_worker

import sim
from harness import shipped
from harness.arenas.plugins import arena_file, is_arena_file
from harness.errors import HarnessError
from harness.files import write_atomically
from harness.matches.batches import Batch
from harness.matches.import_graph import reachable_sources
from harness.matches.worker_handle import WORKER_MODULE, LocalWorker, WorkerReport
from harness.matches.worker_pool import WorkerHandle, WorkerPool
from sim.cache import cache_root, digest_of

POLL_SECONDS = 0.25
MAX_THREADS = 4096  # Dask, not the pool, limits how many batches a worker has at once


@dataclass(frozen=True)
class RemoteBatch:
    """A batch, with all else that another machine needs to play it."""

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
    """The outcome of one attempt at a remote batch."""

    attempt: str  # Dask runs a task again if its worker is lost
    cpu_seconds: float  # of this attempt, in all
    report: WorkerReport | None  # the referee's last, or None if it died or stalled


@functools.cache
def engine() -> str:
    """A description of all that a game's result depends on, besides its batch."""
    code = digest_of(*engine_sources().values())[:8]
    return f"harness {code}, numba {version('numba')}, NumPy {version('numpy')}"


def engine_sources() -> dict[str, str]:
    """The source of every module that can decide a game on a cluster worker.

    That is all that this module and the referee import, and the whole simulator, whose arenas are loaded by name.
    """
    # The top package is left out, since it only offers the layers above to scripts.
    imported = reachable_sources([__name__, WORKER_MODULE], lambda name: name.startswith(("harness.", "checks.")))
    simulator = {
        ".".join(file.relative_to(shipped.ROOT).with_suffix("").parts): file.read_text(encoding="utf-8")
        for file in sorted((shipped.ROOT / sim.__name__).rglob("*.py"))
    }
    return imported | simulator


def run_remote_batch(remote_batch: RemoteBatch) -> RemoteResult:
    """Play a batch on this Dask worker, unless its engine differs from the sender's."""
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
        if ending and ending.report and ending.report.result:
            pool.release(referee)
        else:
            pool.discard(referee)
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
    """Pass on a referee's reports until its batch ends.

    That lets a budget stop the games, and bills a lost worker's CPU.
    """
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
