"""Plays games whose CPU goes on a bill: a line's, a study's or the league's."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from harness.matches.executor import Done, Executor, MatchProgress, Watch
from harness.matches.match import Match, MatchResult
from ledger.cpu_meter import CpuMeter

# Opens a meter on the CPU seconds that its argument counts.
Billing = Callable[[Callable[[], float]], AbstractContextManager[CpuMeter]]


class BilledPlay(Protocol):
    """Plays matches on somebody's bill. `purpose` is what the ledger and the display call them."""

    def __call__(self, purpose: str, matches: Sequence[Match], done: Done | None = None) -> list[MatchResult]: ...


def play_billed(
    executor: Executor, billing: Billing, matches: Sequence[Match], watch: Watch, done: Done | None
) -> list[MatchResult]:
    """Play the matches, and pay for them as they run, so that they cannot pass the budget."""
    if not matches:
        return []
    with billing(lambda: executor.cpu_seconds) as meter:

        def pay_and_watch(progress: MatchProgress) -> None:
            meter.tick()
            watch(progress)

        watch(MatchProgress(0, sum(match.games for match in matches)))
        return executor.play(matches, pay_and_watch, done)
