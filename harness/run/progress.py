"""What a run tells whoever is watching."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from harness.models.call_progress import CallProgress
from harness.models.conversation import ToolCall, ToolResult, Turn
from harness.prompts import say
from harness.workspace.brief import UNCAPPED
from harness.workspace.records import Version


@dataclass(frozen=True)
class Status:
    """Where a run stands, for display only. Nothing is billed or decided by it."""

    cycle: int = 0
    cycles: int = 0
    stage: str = "brief"
    activity: str = ""
    seconds_left: float | None = None  # of an author's long call, by estimate
    games: int = 0
    score: str = ""
    evidence: str = ""  # the gate's so far, and about how long it has to go
    spent_usd: Decimal = Decimal(0)
    budget_usd: Decimal = Decimal(0)
    estimated: bool = False
    step: int = 0  # a learner's

    @property
    def heading(self) -> str:
        cycle = f"Cycle {max(self.cycle, 1)}"
        return f"{cycle} of {self.cycles}" if 0 < self.cycles < UNCAPPED else cycle

    @property
    def doing(self) -> str:
        return f"training, step {self.step:,}" if self.activity == "training" else self.activity + self.time_left

    @property
    def time_left(self) -> str:
        """The end of a phrase, such as ", about 3 minutes left", or nothing if that is not known."""
        return "" if self.seconds_left is None else f", about {say('duration', seconds=self.seconds_left)} left"


class Watcher:
    """Hears what a run does. This one ignores it all, so override what you want to see."""

    def status(self, status: Status) -> None: ...

    def notice(self, text: str) -> None: ...

    def background(self, name: str, status: Status | None) -> None:
        """Hears of work that goes on beside the author, and None when it ends.

        This is called from that work's own thread, as `notice` may be.
        """

    def call(self, progress: CallProgress) -> None:
        """Hears of a paid call as it streams. An `OSError` raised here waits until the answer is stored."""

    def turn(self, turn: Turn, recorded: bool) -> None: ...

    def tool(self, call: ToolCall, result: ToolResult, recorded: bool) -> None: ...

    def verdict(self, version: Version) -> None: ...


class Progress:
    """Keeps a run's latest status, and passes each change to its watcher."""

    def __init__(self, watcher: Watcher) -> None:
        self.watcher, self.status = watcher, Status()

    def show(self, **changes: Any) -> None:
        """Change these fields of the status. With none, the watcher still hears it, and may raise to stop the run."""
        self.status = replace(self.status, **changes)
        self.watcher.status(self.status)

    def notice(self, text: str) -> None:
        self.watcher.notice(text)
