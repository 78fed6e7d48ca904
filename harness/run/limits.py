"""A line's limits on money, cycles and time, and the exceptions that stop work at them."""

from dataclasses import dataclass
from decimal import Decimal

from harness.workspace.brief import Brief
from harness.workspace.records import LineLimits, Resource


class LimitReached(Exception):
    """The run stops here, and the same command with a higher limit carries on."""

    def __init__(self, message: str, ran_out_of: Resource | None = None) -> None:
        super().__init__(message)
        self.ran_out_of = ran_out_of


class Cancelled(Exception):
    """The tool call that is running must stop. The message tells the author why."""


class OutOfMoney(Cancelled):
    """The work has reached the money that is held for the gate, or for a turn that the author is taking."""


@dataclass(frozen=True, kw_only=True)
class LimitOverrides:
    """Limits that a command gives in place of a brief's. The budget and the cycles are totals for a line."""

    budget_usd: Decimal | None = None
    cycles: int | None = None
    minutes: float | None = None

    def applied_to(self, brief: Brief) -> LineLimits:
        """The limits in force under this brief."""
        return LineLimits(
            budget_usd=brief.budget_usd if self.budget_usd is None else self.budget_usd,
            cycles=self.cycles or brief.cycles,
            max_minutes=self.minutes or brief.max_minutes,
        )
