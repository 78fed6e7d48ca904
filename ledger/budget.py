"""Fits the worst case of a call into what a budget has left."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from decimal import Decimal

from ledger.prices import Rates
from ledger.usage import Usage


class BudgetSpent(Exception):
    """The error for a budget whose remainder would not pay for a useful call."""

    def __init__(self, left_usd: Decimal, needed_usd: Decimal) -> None:
        super().__init__(left_usd, needed_usd)
        self.left_usd, self.needed_usd = left_usd, needed_usd

    def __str__(self) -> str:
        return (
            f"The budget has ${max(self.left_usd, Decimal(0)):.4f} left, "
            f"and even a short step could cost ${self.needed_usd:.4f}."
        )


@dataclass(frozen=True)
class WorstCase:
    """The highest cost that a call can have, for each output limit that is worth sending."""

    rates: Rates
    prompt: Usage
    least_output: int
    most_output: int

    def usage(self, output: int) -> Usage:
        return replace(self.prompt, output=output)

    def cost(self, output: int) -> Decimal:
        return self.rates.cost(self.usage(output))

    def affordable_output(self, left_usd: Decimal) -> int:
        """The highest output limit that the money covers, or 0 if it does not cover the least."""
        limits = range(self.least_output, self.most_output + 1)
        affordable = bisect_right(limits, left_usd, key=self.cost)
        return limits[affordable - 1] if affordable else 0

    def output_within(self, left_usd: Decimal) -> int:
        """The highest output limit that the money covers. Raises `BudgetSpent` if it does not cover the least."""
        if output := self.affordable_output(left_usd):
            return output
        raise BudgetSpent(left_usd, self.cost(self.least_output))
