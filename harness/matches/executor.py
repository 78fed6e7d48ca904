"""The one way to play matches: a pool of referee processes that every command shares."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Self

import psutil

from harness.errors import HarnessError
from harness.matches import host
from harness.matches.batches import Batch, BatchResult, join, split
from harness.matches.match import Match, MatchResult
from sim.cache import cache_root

# A seat is forked from its worker, so a worker's environment must hold no secret.
PASSED_ON = ("PATH", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "PYTHONDONTWRITEBYTECODE")
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Report:
    """From a worker, a few times a second."""

    cpu_seconds: float  # since its last report, start-up and compiling included
    games: float = 0.0  # how much of its batch is done
    notice: str = ""
    result: BatchResult | None = None
    error: HarnessError | None = None


@dataclass(frozen=True)
class Progress:
    games: int
    of: int
    notice: str = ""


Watch = Callable[[Progress], None]


def unwatched(progress: Progress) -> None:
    pass


class Worker:
    def __init__(self, sandbox: bool) -> None:
        _require_cache()
        near, far = socket.socketpair()
        self._scratch = tempfile.mkdtemp(prefix="harness-")
        environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ} | ONE_THREAD
        environment |= {
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            "PYTHONHASHSEED": "0",
            "HARNESS_CACHE": str(cache_root()),
        }
        command = [sys.executable, "-P", "-m", "harness.matches.worker"]
        command += [str(far.fileno()), str(int(sandbox)), self._scratch]
        # Standard input is a lifeline: however this process ends, it closes and the worker's group dies.
        with far:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[far.fileno()],
                env=environment,
                start_new_session=True,
            )
        self.connection = Connection(near.detach())
        self.reported_seconds = 0.0

    def unreported_seconds(self) -> float:
        """CPU that it and its seats have used since its last report, as the system counts it."""
        used = 0.0
        with contextlib.suppress(psutil.Error):
            referee = psutil.Process(self._process.pid)
            for process in (referee, *referee.children(recursive=True)):
                with contextlib.suppress(psutil.Error):
                    used += sum(process.cpu_times()[:4])  # its own, and its ended children's
        return max(used - self.reported_seconds, 0)

    def stop(self) -> None:
        host.kill_group(self._process.pid)
        self._process.communicate()
        self.connection.close()
        shutil.rmtree(self._scratch, ignore_errors=True)


class Executor:
    """Workers start when first needed, and keep their seats warm between matches."""

    def __init__(self, workers: int | None = None, sandbox: bool = True) -> None:
        self.size = workers or len(host.cores())
        self.cpu_seconds = 0.0  # of all workers and seats so far, start-up and compiling included
        self._sandbox = sandbox
        self._idle: list[Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        while self._idle:
            self._idle.pop().stop()

    def play(self, matches: Sequence[Match], watch: Watch = unwatched) -> list[MatchResult]:
        """`watch` is called a few times a second. If it raises, the games stop at once."""
        started = time.thread_time()
        share = -(-self.size // max(len(matches), 1))
        # Every match's first batch goes out before any second one, so that two workers seldom compile one brain.
        parts = [(n, index, batch) for index, each in enumerate(matches) for n, batch in enumerate(split(each, share))]
        waiting = deque((index, batch) for _, index, batch in sorted(parts, key=lambda part: part[:2]))
        played: list[list[tuple[Batch, BatchResult]]] = [[] for _ in matches]
        busy: dict[Connection, tuple[Worker, int, Batch]] = {}
        partly: dict[Connection, float] = {}
        finished, total = 0, sum(match.games for match in matches)
        try:
            while waiting or busy:
                self._hand_out(waiting, busy)
                ready = wait(list(busy))
                for connection in [each for each in busy if each in ready]:
                    report = self._receive(busy[connection][0])
                    partly[connection] = report.games
                    if report.result:
                        worker, index, batch = busy.pop(connection)
                        self._idle.append(worker)
                        played[index].append((batch, report.result))
                        finished += len(batch.games)
                        if _is_settled(report.result):
                            waiting = deque(each for each in waiting if each[0] != index)
                    watch(Progress(finished + int(sum(partly.values())), total, report.notice))
        finally:
            for worker, _, _ in busy.values():
                self.cpu_seconds += worker.unreported_seconds()
                worker.stop()
        overhead = (time.thread_time() - started) / max(len(matches), 1)
        return [join(match, each, overhead) for match, each in zip(matches, played, strict=True)]

    def _hand_out(self, waiting: deque[tuple[int, Batch]], busy: dict[Connection, tuple[Worker, int, Batch]]) -> None:
        # All are started before any is sent a batch, since sending a large one waits for its worker.
        wanted = min(len(waiting), self.size - len(busy))
        self._idle += [Worker(self._sandbox) for _ in range(wanted - len(self._idle))]
        for _ in range(wanted):
            worker, (index, batch) = self._idle.pop(), waiting.popleft()
            busy[worker.connection] = worker, index, batch
            worker.connection.send(batch)

    def _receive(self, worker: Worker) -> Report:
        try:
            report: Report = worker.connection.recv()
        except (EOFError, ConnectionError) as error:
            raise HarnessError("A referee process ended unexpectedly. Run the command again.") from error
        self.cpu_seconds += report.cpu_seconds
        worker.reported_seconds += report.cpu_seconds
        if report.error:
            raise report.error
        return report


def _require_cache() -> None:
    try:
        host.lock_file("simulator").close()
    except OSError as error:
        problem = f"Compiled code cannot be kept in {cache_root()}: {error.strerror}"
        raise HarnessError(f"{problem}. Set HARNESS_CACHE to a folder that you can write to.") from error


def _is_settled(result: BatchResult) -> bool:
    """No other batch can find an earlier fault, or looking for one would cost another long wait."""
    return any(fault.tick == 0 or fault.kind in ("hung", "slow", "flooded") for fault in result.faults.values())
