"""Work that goes on in a thread of its own while the author is writing."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from harness.matches.worker_pool import Priority
from harness.prompts import render, say
from harness.run.context import Run
from harness.run.limits import OutOfMoney
from harness.run.progress import Progress, Status, Watcher

POLL_SECONDS = 0.1
Result = TypeVar("Result")


class Background(Generic[Result]):
    """A piece of work with its own connection and count of CPU, on the run's bill and its referees.

    It starts at once. It gives way to more urgent games, and stops before it reaches the gate's money or time.
    """

    def __init__(self, run: Run, name: str, priority: Priority, work: Callable[[Run], Result]) -> None:
        self._name, self._priority = name, priority
        self._executor = run.executor.shared(priority)
        self._progress = Progress(_Forwarder(name, run.progress.watcher))
        self._must_stop, self._has_ended = threading.Event(), threading.Event()
        self._result: Result | None = None
        self.error: Exception | None = None  # that it ended with
        threading.Thread(target=self._serve, args=(run, work), daemon=True).start()

    @property
    def has_ended(self) -> bool:
        return self._has_ended.is_set()

    def wait(self, run: Run, until: Callable[[], bool] = lambda: False, hurries: bool = True) -> None:
        """Wait for its end, or for a condition, within this run's time. `hurries` has its games go first meanwhile."""
        self._executor.priority = Priority.FOREGROUND if hurries else self._priority
        try:
            while not (until() or self._has_ended.wait(POLL_SECONDS)):
                run.deadline.check()
                status = self._progress.status
                run.progress.show(activity=status.activity or self._name, seconds_left=status.seconds_left)
        finally:
            self._executor.priority = self._priority
        run.progress.show(seconds_left=None)

    def result(self) -> Result:
        """What the ended work returned. Raises what it raised."""
        if self.error:
            raise self.error
        assert self._result is not None
        return self._result

    def stop(self) -> None:
        """Stop the work, and wait until its CPU is on the bill."""
        self._must_stop.set()
        self._has_ended.wait()

    def _serve(self, run: Run, work: Callable[[Run], Result]) -> None:
        try:
            with run.workspace.for_another_thread() as workspace:
                meter = replace(run.meter, book=workspace.book)
                own = replace(run, workspace=workspace, executor=self._executor, meter=meter, progress=self._progress)
                own = replace(own, deadline=replace(run.deadline, reasons_to_cancel=()))
                try:
                    self._result = work(own.cancellable(lambda: self._why_cancelled(own), spares_gate=True))
                finally:
                    run.progress.watcher.background(self._name, None)
        except Exception as error:  # noqa: BLE001 (raised again in whichever thread asks for the result)
            self.error = error
        finally:
            self._has_ended.set()

    def _why_cancelled(self, run: Run) -> str:
        if run.meter.has_eaten_into_a_promise():
            raise OutOfMoney(render("reserve", what="money"))
        return say("cancelled") if self._must_stop.is_set() else ""


@dataclass
class _Forwarder(Watcher):
    """Passes the reports of background work to the run's watcher, apart from the run's own status."""

    name: str
    watcher: Watcher

    def status(self, status: Status) -> None:
        self.watcher.background(self.name, status)

    def notice(self, text: str) -> None:
        self.watcher.notice(text)
