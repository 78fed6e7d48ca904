"""What a run tells whoever is watching."""

from dataclasses import dataclass
from decimal import Decimal

from harness.models.call_progress import CallProgress
from harness.models.conversation import ToolCall, ToolResult, Turn
from harness.workspace.brief import UNCAPPED
from harness.workspace.records import Version


@dataclass(frozen=True)
class Status:
    cycle: int = 0
    cycles: int = 0
    stage: str = "brief"
    activity: str = ""
    games: int = 0
    score: str = ""
    spent_usd: Decimal = Decimal(0)
    budget_usd: Decimal = Decimal(0)
    estimated: bool = False
    step: int = 0  # a learner's

    @property
    def heading(self) -> str:
        return f"Cycle {max(self.cycle, 1)}" + f" of {self.cycles}" * (0 < self.cycles < UNCAPPED)

    @property
    def doing(self) -> str:
        return self.activity + f", step {self.step:,}" * (self.activity == "training")


class Watcher:
    """Ignores everything. Override what you want to see."""

    def status(self, status: Status) -> None: ...

    def notice(self, text: str) -> None: ...

    def call(self, progress: CallProgress) -> None:
        """Hears of a paid call as it streams. An `OSError` raised here waits until the answer is stored."""

    def turn(self, turn: Turn, recorded: bool) -> None: ...

    def tool(self, call: ToolCall, result: ToolResult, recorded: bool) -> None: ...

    def verdict(self, version: Version) -> None: ...
