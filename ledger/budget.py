"""Fits the worst case of a call into what a budget has left."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from decimal import Decimal

from ledger.prices import Rates
from ledger.usage import Usage

STAKE = 3  # a call that is lost stays on the bill, so its reservation is at most one part in so many of what is left


class BudgetSpent(Exception):
    """What is left would not pay for a useful call."""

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
    """The dearest that a call can be, for each output limit that is worth sending."""

    rates: Rates
    prompt: Usage
    least_output: int
    most_output: int
    roomy_output: int | None = None  # if given, the limit passes this only as far as `STAKE` allows

    def usage(self, output: int) -> Usage:
        return replace(self.prompt, output=output)

    def cost(self, output: int) -> Decimal:
        return self.rates.cost(self.usage(output))

    def output_within(self, left_usd: Decimal) -> int:
        limits = range(self.least_output, self.most_output + 1)
        affordable = bisect_right(limits, left_usd, key=self.cost)
        if not affordable:
            raise BudgetSpent(left_usd, self.cost(self.least_output))
        if self.roomy_output is None:
            return limits[affordable - 1]
        staked = bisect_right(limits, left_usd / STAKE, key=self.cost)
        return min(limits[affordable - 1], max(limits[max(staked - 1, 0)], self.roomy_output))
