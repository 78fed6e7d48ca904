"""Bills CPU as it is used. Like a call, it is reserved first, so a killed process leaves it on the bill."""

from collections.abc import Callable
from decimal import Decimal
from typing import Self

from ledger.book import Book
from ledger.entries import Charge


class CpuMeter:
    """A meter that makes an entry for every `step` seconds of CPU.

    `read` gives CPU seconds so far, and may lag by `unseen` seconds.
    """

    def __init__(
        self, book: Book, charge: Charge, budget_usd: Decimal, read: Callable[[], float], step: float, unseen: float
    ) -> None:
        self._book, self._charge, self._budget_usd = book, charge, budget_usd
        self._read, self._step, self._unseen = read, step, unseen
        self._billed = read()
        self._reservation: int | None = None

    def __enter__(self) -> Self:
        self._reserve()
        return self

    def __exit__(self, *exception: object) -> None:
        self._settle()

    def tick(self) -> None:
        """Bill a step once it has been used. Raises `BudgetSpent` when the next one could pass the budget."""
        if self._read() - self._billed >= self._step:
            self._settle()
            self._reserve()

    def _reserve(self) -> None:
        self._reservation = self._book.reserve_cpu(self._charge, self._step + self._unseen, self._budget_usd)

    def _settle(self) -> None:
        reservation, self._reservation = self._reservation, None
        before, self._billed = self._billed, self._read()
        if reservation or self._billed > before:
            self._book.charge_cpu(self._charge, self._billed - before, settles=reservation)
