"""The one way to play matches: a pool of referee processes, in which dead and stalled ones are replaced."""

import contextlib
import copy
import importlib.util
import math
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.connection import wait
from typing import Self

from harness.errors import BadInput, HarnessError
from harness.matches import operating_system
from harness.matches.batches import Batch, BatchResult, join, split, split_into_games
from harness.matches.match import Fault, Match, MatchResult, Player, randomness_warning
from harness.matches.worker_handle import LocalWorker
from harness.matches.worker_pool import Priority, WorkerHandle, WorkerPool

STALL_SECONDS = 30  # a worker reports four times a second, even while a brain compiles or hangs
MAX_ATTEMPTS = 4  # at one batch
POLL_SECONDS = 0.25
PACE_PRIOR_SECONDS = 10
BACKGROUND_PARTS = 16  # of a match, if it has the games for them, so that more urgent work soon gets its workers back


@dataclass(frozen=True)
class MatchProgress:
    """The count of games that have been played, with any notice for the user."""

    games: int
    of: int
    notice: str = ""


Watch = Callable[[MatchProgress], None]
Done = Callable[[int, MatchResult], None]  # given a match's place in the list


def unwatched(progress: MatchProgress) -> None:
    pass


@dataclass
class _Job:
    """A batch that is waiting or being played."""

    match: int
    batch: Batch
    attempt: int = 1
    games_done: float = 0.0


class Executor:
    """A player of matches, on this machine's cores or on the Dask cluster whose scheduler is at `cluster`."""

    def __init__(
        self,
        workers: int | None = None,
        sandbox: bool = True,
        stall_seconds: float = STALL_SECONDS,
        cluster: str | None = None,
    ) -> None:
        if cluster is None:
            self.pool = WorkerPool(
                workers or len(operating_system.cores()), partial(LocalWorker, sandbox, stall_seconds), has_spare=True
            )
        else:
            self.pool = _cluster_pool(cluster, workers, sandbox, stall_seconds)
        self.size, self.sandbox, self._is_local = self.pool.size, sandbox, cluster is None
        self.priority = Priority.FOREGROUND
        self.spent = 0.0  # among those of one priority that share its workers, the least goes first
        self.cpu_seconds = 0.0  # of all workers and seats so far, start-up and compiling included
        self.isolated: frozenset[str] = frozenset()  # the brains that were found to need a process a game
        self._warned_of: set[str] = set()  # the ids of brains
        self._first_pace = 1.0  # the share of a core that a worker is taken to get, until its own games show
        self.busy_seconds = 0.0  # of wall time, summed over the workers
        self.queued_seconds = 0.0  # of wall time, lost to those that share its workers

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.pool.close()

    def shared(self, priority: Priority = Priority.FOREGROUND) -> Self:
        """An executor for another thread, with the same workers and its own count of CPU."""
        other = copy.copy(self)
        other.priority, other._first_pace = priority, self.cores / self.size
        other.cpu_seconds = other.busy_seconds = other.queued_seconds = 0.0
        return other

    @property
    def cores(self) -> float:
        """The number of cores that its workers have really had, which is fewer on a busy machine."""
        cpu_seconds = self.cpu_seconds + self._first_pace * PACE_PRIOR_SECONDS
        return self.size * min(cpu_seconds / (self.busy_seconds + PACE_PRIOR_SECONDS), 1)

    def play(self, matches: Sequence[Match], watch: Watch = unwatched, done: Done | None = None) -> list[MatchResult]:
        """Play the matches, and return their results in order.

        `watch` is called a few times a second, and `done` as each match ends. If either raises, the games stop.
        """
        games = sum(match.games for match in matches)
        for warning in self._new_warnings(matches):
            watch(MatchProgress(0, games, warning))
        series = _Series(self, matches, done)
        try:
            while series.waiting or series.busy:
                series.hand_out()
                notice = series.listen()
                watch(MatchProgress(series.games_done(), games, notice))
        finally:
            self.pool.give_up(series)
            for worker in series.busy:
                self.discard(worker)
        return [series.results[index] for index in range(len(matches))]

    def _new_warnings(self, matches: Sequence[Match]) -> Iterator[str]:
        """A warning for each brain whose results may not repeat, the first time that it plays."""
        for match in matches:
            for player in _players(match):
                if player.brain.id not in self._warned_of and (warning := randomness_warning(player)):
                    self._warned_of.add(player.brain.id)
                    yield warning

    @contextlib.contextmanager
    def borrowing_a_core(self, meanwhile: Callable[[], None]) -> Iterator[None]:
        """Hold a core for work that is not a game. It queues like one, and keeps a referee idle while it lasts."""
        acquired, asked = list[WorkerHandle](), time.monotonic()
        try:
            while self._is_local and not (acquired := self.acquire(self, 1, POLL_SECONDS)):
                self.queued_seconds, asked = self.queued_seconds + time.monotonic() - asked, time.monotonic()
                meanwhile()
            yield
        finally:
            self.pool.give_up(self)
            for worker in acquired:
                self.pool.release(worker)

    def acquire(self, claimant: object, most: int, patience_seconds: float) -> list[WorkerHandle]:
        return self.pool.acquire(claimant, most, patience_seconds, self.spent, self.priority)

    def discard(self, worker: WorkerHandle) -> None:
        self.cpu_seconds += worker.unreported_seconds()
        self.pool.discard(worker)


def _cluster_pool(address: str, workers: int | None, sandbox: bool, stall_seconds: float) -> WorkerPool:
    if not sandbox:
        raise BadInput("A cluster's workers always sandbox their brains. Drop --no-sandbox or --cluster.")
    if not importlib.util.find_spec("distributed"):
        raise BadInput("--cluster needs Dask. Install the harness with its extra: pip install '.[cluster]'")
    from harness.matches.cluster.client import ClusterPool

    return ClusterPool(address, workers, stall_seconds)


class _Series:
    """The state of one call of `play`: the batches that wait, those being played, and the results."""

    def __init__(self, executor: Executor, matches: Sequence[Match], done: Done | None) -> None:
        self._executor, self._matches, self._done = executor, matches, done
        share = math.ceil(executor.size / max(len(matches), 1))
        if executor.priority != Priority.FOREGROUND:
            share = BACKGROUND_PARTS
        # Every match's first batch goes out before any second one, so that two workers seldom compile one brain.
        parts = [(n, index, batch) for index, each in enumerate(matches) for n, batch in enumerate(split(each, share))]
        self.waiting = deque(_Job(index, batch) for _, index, batch in sorted(parts, key=lambda part: part[:2]))
        self.busy: dict[WorkerHandle, _Job] = {}
        self.results: dict[int, MatchResult] = {}
        self._played: dict[int, list[tuple[Batch, BatchResult]]] = {index: [] for index in range(len(matches))}
        self._games_owed = [match.games for match in matches]
        self._finished, self._clock = 0, time.thread_time()

    def games_done(self) -> int:
        return self._finished + int(sum(job.games_done for job in self.busy.values()))

    def hand_out(self) -> None:
        self._split_for_isolation()
        if not self.waiting:
            return
        asked, patience = time.monotonic(), 0 if self.busy else POLL_SECONDS
        workers = self._executor.acquire(self, len(self.waiting), patience)
        acquired = {each: self.waiting.popleft() for each in workers}
        self._executor.queued_seconds += time.monotonic() - asked if patience else 0
        self.busy |= acquired
        for worker, job in acquired.items():
            worker.send(job.batch)

    def _split_for_isolation(self) -> None:
        """Split into single games each of the next jobs that has a brain which needs a process a game."""
        ready: list[_Job] = []
        while self.waiting and len(ready) < self._executor.size:
            job = self.waiting.popleft()
            isolated = self._executor.isolated.intersection(player.brain.id for player in _players(job.batch.match))
            if isolated <= job.batch.isolated:
                ready.append(job)
            else:
                self.waiting.extendleft(_Job(job.match, batch) for batch in split_into_games(job.batch, isolated))
        self.waiting.extendleft(reversed(ready))

    def listen(self) -> str:
        """Take in the workers' reports, and return any notice for the user."""
        now, notice = time.monotonic(), ""
        ready = wait([worker.connection for worker in self.busy], POLL_SECONDS if self.busy else 0)
        seconds, wanted = time.monotonic() - now, min(len(self.busy) + len(self.waiting), self._executor.size)
        self._executor.busy_seconds += len(self.busy) * seconds
        self._executor.queued_seconds += seconds * (1 - len(self.busy) / wanted)
        for worker, job in list(self.busy.items()):
            if worker.connection not in ready:
                notice = self._replace(worker, "stalled") if now > worker.deadline else notice
            elif report := worker.receive():
                self._executor.cpu_seconds += report.cpu_seconds
                if report.error:
                    raise report.error
                job.games_done, notice = report.games, report.notice or notice
                if report.result:
                    del self.busy[worker]
                    self._executor.pool.release(worker)
                    self._take(job, report.result)
            else:
                notice = self._replace(worker, "died")
        return notice

    def _replace(self, worker: WorkerHandle, fate: str) -> str:
        job = self.busy.pop(worker)
        self._executor.discard(worker)
        if job.attempt >= MAX_ATTEMPTS:
            names = " against ".join(player.name for player in _players(job.batch.match)[:2])
            raise HarnessError(f"{job.attempt} referees in a row failed to finish {names}. The last one {fate}.")
        self._try_again(job)
        return f"A referee {fate}, and was replaced. Its games are played again."

    def _try_again(self, job: _Job) -> None:
        self.waiting.appendleft(replace(job, attempt=job.attempt + 1, games_done=0))

    def _take(self, job: _Job, result: BatchResult) -> None:
        match = job.batch.match
        faults = [
            (match.player if job.batch.is_players(seat) else match.opponent, f) for seat, f in result.faults.items()
        ]
        faults += [(match.shadow, result.comparison.fault)] if match.shadow and result.comparison.fault else []
        if stateful := {player.brain.id for player, fault in faults if fault.kind == "stateful"}:
            self._executor.isolated |= stateful
            return self.waiting.appendleft(_Job(job.match, job.batch))
        if job.attempt < MAX_ATTEMPTS and any(_may_be_from_outside(fault) for _, fault in faults):
            return self._try_again(job)
        self._played[job.match].append((job.batch, result))
        over = [job]
        if _is_settled(result):
            over += [each for each in self.waiting if each.match == job.match]
            self.waiting = deque(each for each in self.waiting if each.match != job.match)
        games = sum(len(each.batch.games) for each in over)
        self._finished += games
        self._games_owed[job.match] -= games
        return None if self._games_owed[job.match] else self._finish(job.match)

    def _finish(self, index: int) -> None:
        since, self._clock = self._clock, time.thread_time()
        self.results[index] = join(self._matches[index], self._played.pop(index), self._clock - since)
        if self._done:
            self._done(index, self.results[index])


def _players(match: Match) -> list[Player]:
    return [match.player, match.opponent, *filter(None, [match.shadow])]


def _may_be_from_outside(fault: Fault) -> bool:
    """Whether a person or a shortage of memory may have killed the seat. A sandbox cannot send a signal."""
    return fault.kind == "exited" and fault.detail in map(signal.strsignal, (signal.SIGKILL, signal.SIGTERM))


def _is_settled(result: BatchResult) -> bool:
    """Whether this batch's faults decide its match.

    They do if no other batch can find an earlier one, or if looking for one would cost another long wait.
    """
    return any(fault.tick == 0 or fault.kind in ("hung", "slow", "flooded") for fault in result.faults.values())
