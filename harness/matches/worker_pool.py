"""A fixed number of referees, which executors share. The most urgent goes first, then whoever has spent least."""

import threading
import time
from collections.abc import Callable
from enum import IntEnum
from multiprocessing.connection import Connection
from typing import Protocol

from harness.matches.batches import Batch
from harness.matches.worker_handle import WorkerReport

GIVE_WAY_SECONDS = 0.5  # twice the time between a waiting series' requests


class WorkerHandle(Protocol):
    """A handle on one referee, on this machine or another."""

    connection: Connection  # readable when there is something to receive
    deadline: float  # on the monotonic clock, after which its silence means that it has stalled

    def send(self, batch: Batch) -> None: ...

    def receive(self) -> WorkerReport | None:
        """The worker's next report, or None if it has died."""

    def unreported_seconds(self) -> float: ...

    def stop(self) -> None: ...


class Priority(IntEnum):
    """Whose games go first. The lowest does."""

    FOREGROUND = 0  # games that somebody is waiting for
    JOB = 1  # an author's call in the background
    LEAGUE = 2  # league and yardstick games in the background


class WorkerPool:
    """A pool of referees, which start when first needed and keep their seats warm between matches.

    With `has_spare`, one more may run while background work holds them all, so that no trial waits for a long batch.
    """

    def __init__(self, size: int, start: Callable[[], WorkerHandle], has_spare: bool = False) -> None:
        self.size, self._start, self._has_spare = size, start, has_spare
        self._idle: list[WorkerHandle] = []
        self._busy: dict[WorkerHandle, Priority] = {}
        # Those with work and no referee, in the order that they asked.
        self._queue: dict[object, tuple[Priority, float]] = {}
        self._active_at: dict[Priority, float] = {}  # when each last asked for a referee or gave one back
        self._changed = threading.Condition()

    def acquire(
        self,
        claimant: object,
        most: int,
        patience_seconds: float = 0,
        spent: float = 0,
        priority: Priority = Priority.FOREGROUND,
    ) -> list[WorkerHandle]:
        """Take up to `most` free workers.

        With patience, the claimant joins the queue, and nobody behind it is served first.
        """

        def may_acquire() -> bool:
            first = min(self._queue, key=self._queue.__getitem__, default=claimant)
            is_next = first is claimant or (priority, spent) < self._queue[first]
            return is_next and self._has_room(priority) and not self._must_give_way(priority)

        with self._changed:
            self._active_at[priority] = time.monotonic()
            if patience_seconds:
                self._queue[claimant] = priority, spent
            if not self._changed.wait_for(may_acquire, patience_seconds):
                return []
            self.give_up(claimant)
            waiting = sum(theirs <= priority for theirs, _ in self._queue.values())
            count = min(most, max(self.size - len(self._busy) - waiting, 1))
            # All are started before any is sent a batch, since sending a large one waits for its referee.
            self._idle += [self._start() for _ in range(count - len(self._idle))]
            taken = [self._idle.pop() for _ in range(count)]
            self._busy |= dict.fromkeys(taken, priority)
            return taken

    def _has_room(self, priority: Priority) -> bool:
        takes_spare = self._has_spare and priority == Priority.FOREGROUND and priority not in self._busy.values()
        return len(self._busy) < self.size + takes_spare

    def _must_give_way(self, priority: Priority) -> bool:
        """Whether more urgent work was here a moment ago. A gate or a search plays many short series."""
        since = time.monotonic() - GIVE_WAY_SECONDS
        return any(theirs < priority and active_at > since for theirs, active_at in self._active_at.items())

    def give_up(self, claimant: object) -> None:
        """Take a claimant out of the queue."""
        with self._changed:
            self._queue.pop(claimant, None)
            self._changed.notify_all()

    def release(self, worker: WorkerHandle) -> None:
        """Return a worker to the pool, to be used again."""
        with self._changed:
            self._idle.append(worker)
            self._active_at[self._busy.pop(worker)] = time.monotonic()
            self._changed.notify_all()

    def discard(self, worker: WorkerHandle) -> None:
        """Stop a worker, and free its place."""
        worker.stop()
        with self._changed:
            self._busy.pop(worker, None)
            self._changed.notify_all()

    def stop_idle(self) -> None:
        with self._changed:
            while self._idle:
                self._idle.pop().stop()

    def close(self) -> None:
        self.stop_idle()
