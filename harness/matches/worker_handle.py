"""The executor's handle on one referee process."""

import contextlib
import shutil
import tempfile
import time
from dataclasses import dataclass

from harness.errors import HarnessError
from harness.matches import operating_system
from harness.matches.batches import Batch, BatchResult
from harness.matches.child_process import ChildProcess
from sim.cache import cache_root

WORKER_MODULE = "harness.matches.worker"
COMPILING_SECONDS = 600  # the silence that is allowed after a notice


@dataclass(frozen=True)
class WorkerReport:
    """A worker's progress, which it sends a few times a second."""

    cpu_seconds: float  # since its last report, start-up and compiling included
    games: float = 0.0  # how much of its batch is done
    notice: str = ""
    result: BatchResult | None = None
    error: HarnessError | None = None


class LocalWorker:
    """A referee process on this machine.

    It must report within `stall_seconds` of being sent a batch, and of its last report.
    """

    def __init__(self, sandbox: bool, stall_seconds: float) -> None:
        _require_cache()
        self._scratch, self._stall_seconds = tempfile.mkdtemp(prefix="harness-"), stall_seconds
        self._process = ChildProcess(WORKER_MODULE, [str(int(sandbox)), self._scratch], patience_seconds=stall_seconds)
        self.connection = self._process.connection
        self._reported_seconds = self.deadline = 0.0

    def send(self, batch: Batch) -> None:
        """Send a batch. A worker that cannot take it is found dead or stalled when its report is due."""
        self.deadline = time.monotonic() + self._stall_seconds
        with contextlib.suppress(OSError):
            self.connection.send(batch)

    def receive(self) -> WorkerReport | None:
        """The worker's next report, or None if it has died."""
        try:
            report: WorkerReport = self.connection.recv()
        except (EOFError, OSError):
            return None
        self._reported_seconds += report.cpu_seconds
        self.deadline = time.monotonic() + (COMPILING_SECONDS if report.notice else self._stall_seconds)
        return report

    def unreported_seconds(self) -> float:
        """CPU that it and its seats have used since its last report, as the system counts it."""
        return max(self._process.tree_cpu_seconds() - self._reported_seconds, 0)

    def stop(self) -> None:
        self._process.kill()
        shutil.rmtree(self._scratch, ignore_errors=True)


def _require_cache() -> None:
    try:
        operating_system.lock_file("simulator").close()
    except OSError as error:
        problem = f"Compiled code cannot be kept in {cache_root()}: {error.strerror}"
        raise HarnessError(f"{problem}. Set HARNESS_CACHE to a folder that you can write to.") from error
