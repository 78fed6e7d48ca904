"""When a run must stop, and how much of its time is kept for the gate."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from harness.matches.executor import Executor
from harness.prompts import render
from harness.run.limits import Cancelled, LimitReached

GATE_SHARE, MAX_GATE_SECONDS = 0.15, 1200  # of a run's time, kept back so that its last draft can be judged


@dataclass(frozen=True)
class Deadline:
    """A run's clock. Time spent queueing behind other lines' games does not count."""

    minutes: float
    started: float  # on the monotonic clock
    executor: Executor
    spares_gate: bool = False  # whether work is cancelled when it reaches the gate's share
    reasons_to_cancel: tuple[
        Callable[[], str], ...
    ] = ()  # each gives a reason once the work must stop, and until then ""

    @classmethod
    def from_now(cls, minutes: float, executor: Executor) -> Self:
        # What the executor lost before this run is not this run's to make up.
        return cls(minutes, time.monotonic() - executor.queued_seconds, executor)

    def postponed(self, seconds: float) -> Self:
        return replace(self, started=self.started + seconds)

    def check(self) -> None:
        """Raise `Cancelled` or `LimitReached` if the work must stop now."""
        for why_cancelled in self.reasons_to_cancel:
            if why := why_cancelled():
                raise Cancelled(why)
        if self.spares_gate and self.author_seconds() <= 0:
            raise Cancelled(render("reserve", what="time"))
        if self._seconds_left() <= 0:
            raise self.out_of_time()

    def sleep(self, seconds: float) -> None:
        """Wait, but not past the deadline."""
        time.sleep(max(min(seconds, self._seconds_left()), 0))
        self.check()

    def author_seconds(self) -> float:
        """The time that is left, less the gate's share."""
        return self._seconds_left() - self._gate_seconds()

    def has_time_for_a_cycle(self) -> bool:
        """Whether a cycle is worth starting. With only moments left, an author can only submit the incumbent."""
        return self.author_seconds() > self._gate_seconds() / 2

    def out_of_time(self) -> LimitReached:
        return LimitReached(
            f"The run's {self.minutes:g} minutes are up, or too nearly for a cycle. Run it again to carry on. "
            "Unfinished games start over, so raise --minutes if that repeats.",
            ran_out_of="time",
        )

    def _gate_seconds(self) -> float:
        return min(GATE_SHARE * 60 * self.minutes, MAX_GATE_SECONDS)

    def _seconds_left(self) -> float:
        return self.started + 60 * self.minutes + self.executor.queued_seconds - time.monotonic()
