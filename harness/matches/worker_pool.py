"""A fixed number of referees, which executors share. Whoever has spent least goes first, and equals take turns."""

import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Protocol

from harness.matches.batches import Batch
from harness.matches.worker_handle import WorkerReport


class WorkerHandle(Protocol):
    """A handle on one referee, on this machine or another."""

    connection: Connection  # readable when there is something to receive
    deadline: float  # on the monotonic clock, after which its silence means that it has stalled

    def send(self, batch: Batch) -> None: ...

    def receive(self) -> WorkerReport | None:
        """The worker's next report, or None if it has died."""

    def unreported_seconds(self) -> float: ...

    def stop(self) -> None: ...


class WorkerPool:
    """A pool of referees, which start when first needed and keep their seats warm between matches."""

    def __init__(self, size: int, start: Callable[[], WorkerHandle]) -> None:
        self.size, self._start = size, start
        self._idle: list[WorkerHandle] = []
        self._busy = 0
        self._queue: dict[object, float] = {}  # those with work and no referee, in the order that they asked
        self._changed = threading.Condition()

    def acquire(self, claimant: object, most: int, patience_seconds: float = 0, spent: float = 0) -> list[WorkerHandle]:
        """Take up to `most` free workers.

        With patience, the claimant joins the queue, and nobody behind it is served first.
        """

        def may_acquire() -> bool:
            first = min(self._queue, key=self._queue.__getitem__, default=claimant)
            return self._busy < self.size and (first is claimant or spent < self._queue[first])

        with self._changed:
            if patience_seconds:
                self._queue[claimant] = spent
            if not self._changed.wait_for(may_acquire, patience_seconds):
                return []
            self.give_up(claimant)
            count = min(most, max(self.size - self._busy - len(self._queue), 1))
            # All are started before any is sent a batch, since sending a large one waits for its referee.
            self._idle += [self._start() for _ in range(count - len(self._idle))]
            self._busy += count
            return [self._idle.pop() for _ in range(count)]

    def give_up(self, claimant: object) -> None:
        """Take a claimant out of the queue."""
        with self._changed:
            self._queue.pop(claimant, None)
            self._changed.notify_all()

    def release(self, worker: WorkerHandle) -> None:
        """Return a worker to the pool, to be used again."""
        with self._changed:
            self._idle.append(worker)
            self._busy -= 1
            self._changed.notify_all()

    def discard(self, worker: WorkerHandle) -> None:
        """Stop a worker, and free its place."""
        worker.stop()
        with self._changed:
            self._busy -= 1
            self._changed.notify_all()

    def stop_idle(self) -> None:
        with self._changed:
            while self._idle:
                self._idle.pop().stop()

    def close(self) -> None:
        self.stop_idle()
