"""What a run may still spend, and how much of its budget is kept for the gate."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from harness.formatting import dollars
from harness.prompts import render
from harness.run.limits import LimitReached, OutOfMoney
from ledger.book import Book
from ledger.budget import BudgetSpent
from ledger.cpu_meter import CpuMeter
from ledger.entries import Charge

# CPU that can be used before a worker next reports: compiling the simulator, and each worker's start.
UNREPORTED_SECONDS, UNREPORTED_SECONDS_PER_WORKER = 60, 3
SECONDS_AN_ENTRY = 10  # of CPU, for each worker
GATE_CPU_SECONDS, GATE_BUDGET_SHARE = 1800, Decimal("0.05")  # the lesser is kept back for the gate


def reserved_seconds(workers: int) -> tuple[float, float]:
    """The CPU that a budget must have room for: one entry's, and what may not have been reported."""
    return SECONDS_AN_ENTRY * workers, UNREPORTED_SECONDS + UNREPORTED_SECONDS_PER_WORKER * workers


@dataclass
class Promise:
    """The most that an outside author's present turn may cost. The ledger holds no money for it until it comes."""

    usd: Decimal = Decimal(0)


@dataclass(frozen=True)
class Meter:
    """One line's account in the ledger, under its budget."""

    book: Book
    line: str
    budget_usd: Decimal
    workers: int
    spares_gate: bool = False  # whether work is cancelled when it reaches the gate's share
    promise: Promise = field(default_factory=Promise)  # shared by all of a run's meters

    @property
    def gate_usd(self) -> Decimal:
        """What is kept back from the author, so that its last draft can be judged."""
        usual = min(self.book.cpu_usd(GATE_CPU_SECONDS), GATE_BUDGET_SHARE * self.budget_usd)
        # Games cannot start without room for their reservation, so that is kept on top of as much again.
        least = 2 * self.book.cpu_usd(sum(reserved_seconds(self.workers)))
        return max(usual, least)

    def left_usd(self) -> Decimal:
        """What is left of the budget, with the gate's share."""
        return self.budget_usd - self.book.spent_usd(self.line)

    def has_eaten_into_a_promise(self) -> bool:
        """Whether what is left would no longer cover both the promised turn and the gate."""
        return bool(self.promise.usd) and self.left_usd() - self.gate_usd < self.promise.usd

    @contextlib.contextmanager
    def billing_cpu(self, charge: Charge, read: Callable[[], float]) -> Iterator[CpuMeter]:
        """Put the CPU seconds that `read` counts on the bill. Tick the result often: that stops work at the budget."""
        step, unseen = reserved_seconds(self.workers)
        budget_usd = self.budget_usd - self.gate_usd if self.spares_gate else self.budget_usd
        try:
            with CpuMeter(self.book, charge, budget_usd, read, step, unseen) as cpu_meter:
                yield cpu_meter
        except BudgetSpent as error:
            if self.spares_gate:
                raise OutOfMoney(render("reserve", what="money")) from error
            raise self.out_of_money() from error

    def out_of_money(self) -> LimitReached:
        bill = self.book.totals(self.line)
        left = dollars(max(self.budget_usd - bill.total_usd, Decimal(0)))
        held = f", with {dollars(bill.uncertain_usd)} held for calls that were lost" if bill.uncertain_usd else ""
        return LimitReached(
            f"The budget of ${self.budget_usd} is as good as spent{held}: the {left} left would not cover useful work. "
            "Raise --budget to carry on.",
            ran_out_of="money",
        )
