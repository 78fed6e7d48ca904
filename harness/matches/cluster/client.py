"""A pool whose referees are tasks on a Dask cluster."""

import contextlib
import queue
import secrets
import time
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from multiprocessing import Pipe
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.client import ClosedClientError

from harness.errors import BadInput, HarnessError
from harness.matches.batches import Batch
from harness.matches.cluster.remote_batch import RemoteBatch, RemoteResult, run_remote_batch
from harness.matches.worker_handle import WorkerReport
from harness.matches.worker_pool import WorkerPool

CONNECTING_SECONDS = 10
QUEUING_SECONDS = 600  # for a task to start, since the cluster may have other work


@dataclass(frozen=True)
class _Heartbeat:
    attempt: str
    cpu_seconds: float  # of this attempt so far
    games: float
    notice: str


class ClusterPool(WorkerPool):
    """A pool with a worker for each thread that the cluster has when it connects, unless `workers` is given."""

    def __init__(self, address: str, workers: int | None, stall_seconds: float) -> None:
        self.address, self.stall_seconds = address, stall_seconds
        self.topic, self.by_task = f"harness-{secrets.token_hex(8)}", dict[str, _RemoteWorker]()
        self.client = _connect(address)
        try:
            self.client.wait_for_workers(1, CONNECTING_SECONDS)
        except TimeoutError as error:
            self.client.close()
            raise HarnessError(f"The cluster has no workers. Start some with `dask worker {address}`.") from error
        self.client.subscribe_topic(self.topic, self._pass_on)
        super().__init__(workers or sum(self.client.nthreads().values()), lambda: _RemoteWorker(self))

    def close(self) -> None:
        super().close()
        self.client.close()

    def _pass_on(self, event: tuple[float, tuple[Any, ...]]) -> None:
        _, (key, attempt, cpu_seconds, games, notice) = event
        if worker := self.by_task.get(key):
            worker.tell(key, _Heartbeat(attempt, cpu_seconds, games, notice))


def _connect(address: str) -> Client:
    if not address.strip():  # Dask would start a cluster of its own
        raise BadInput("--cluster needs the scheduler's address, such as tcp://HOST:8786.")
    try:
        return Client(address, timeout=CONNECTING_SECONDS, set_as_default=False)
    except ValueError as error:
        raise BadInput(f"`{address}` is not a scheduler's address, such as tcp://HOST:8786: {error}") from error
    except OSError as error:
        raise HarnessError(f"No Dask scheduler answers at {address}. Is `dask scheduler` running there?") from error


class _RemoteWorker:
    """One place in the pool. Dask's threads pass it heartbeats, and the executor's thread receives them."""

    def __init__(self, pool: ClusterPool) -> None:
        self._pool, self._key, self.deadline = pool, "", 0.0
        self.connection, self._wake_up = Pipe(duplex=False)
        self._news: queue.SimpleQueue[tuple[str, _Heartbeat | None]] = queue.SimpleQueue()
        self._future: Future[RemoteResult] | None = None
        self._billed: dict[str, float] = {}  # by attempt

    def send(self, batch: Batch) -> None:
        pool, key = self._pool, f"games-{secrets.token_hex(8)}"
        self._key, self._billed, pool.by_task[key] = key, {}, self
        self.deadline = time.monotonic() + QUEUING_SECONDS
        try:
            self._future = pool.client.submit(
                run_remote_batch, RemoteBatch.of(batch, pool.topic, pool.stall_seconds), key=key
            )
        except ClosedClientError as error:
            raise HarnessError(f"The scheduler at {pool.address} has gone. The same command carries on.") from error
        self._future.add_done_callback(lambda _: self.tell(key, None))

    def tell(self, key: str, heartbeat: _Heartbeat | None) -> None:
        """Queue a task's heartbeat, or None once the task has ended."""
        self._news.put((key, heartbeat))
        with contextlib.suppress(OSError):  # once stopped
            self._wake_up.send_bytes(b"")

    def receive(self) -> WorkerReport | None:
        self.connection.recv_bytes()
        key, heartbeat = self._news.get()
        if key != self._key:
            return WorkerReport(0.0)  # late news of the batch before
        self.deadline = time.monotonic() + self._pool.stall_seconds
        return (
            WorkerReport(self._bill(heartbeat), heartbeat.games, heartbeat.notice) if heartbeat else self._last_report()
        )

    def unreported_seconds(self) -> float:
        news = (self._news.get() for _ in range(self._news.qsize()))
        return sum(self._bill(heartbeat) for key, heartbeat in news if heartbeat and key == self._key)

    def stop(self) -> None:
        self._forget()
        self._wake_up.close()
        self.connection.close()

    def _last_report(self) -> WorkerReport | None:
        assert self._future is not None
        try:
            ending = self._future.result(self._pool.stall_seconds)
        except (CancelledError, KilledWorker, TimeoutError):
            return None
        except HarnessError as error:
            return WorkerReport(0.0, error=error)
        except Exception as error:  # noqa: BLE001 (whatever the other machine raised)
            problem = f"A cluster worker failed ({type(error).__name__}: {error}). Is this harness installed there?"
            return WorkerReport(0.0, error=HarnessError(problem))
        if not ending.report:
            self._news.put(
                (self._key, _Heartbeat(ending.attempt, ending.cpu_seconds, 0, ""))
            )  # for `unreported_seconds`
            return None
        self._forget()
        return replace(ending.report, cpu_seconds=self._bill(ending))

    def _bill(self, news: _Heartbeat | RemoteResult) -> float:
        before = self._billed.get(news.attempt, 0.0)
        self._billed[news.attempt] = max(news.cpu_seconds, before)
        return self._billed[news.attempt] - before

    def _forget(self) -> None:
        self._pool.by_task.pop(self._key, None)
        if self._future is not None:
            self._future.release()
        self._future, self._key = None, ""
