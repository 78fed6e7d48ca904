from decimal import Decimal
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger.audit import examine
from ledger.book import Book
from ledger.budget import BudgetSpent
from ledger.cpu_meter import CpuMeter
from tests.ledger.test_book import CHARGE, created

A_DOLLAR_A_SECOND = Decimal(3600)


@given(st.lists(st.integers(0, 3), max_size=60), st.integers(0, 120))
def test_wherever_work_ends_the_bill_covers_it_and_the_budget_covers_the_bill(bursts, budget):
    connection, used = created(), 0
    book = Book(connection, A_DOLLAR_A_SECOND)
    try:
        with CpuMeter(book, CHARGE, Decimal(budget), lambda: used, step=10, unseen=3) as meter:
            for used in accumulate(bursts):
                assert used <= book.totals().cpu_usd <= budget  # as a kill would leave it
                meter.tick()
    except BudgetSpent:
        assert used > budget - 13
    totals = book.totals()
    assert (totals.cpu_usd, totals.cpu_seconds, totals.estimated) == (used, used, False)
    assert not examine(connection, None).problems


def test_work_in_progress_is_on_the_bill_as_uncertain_and_interrupted_work_as_measured():
    book, readings = Book(created(), A_DOLLAR_A_SECOND), iter([100, 102])
    with pytest.raises(KeyboardInterrupt), CpuMeter(book, CHARGE, Decimal(50), readings.__next__, 10, 3):
        during = book.totals()
        raise KeyboardInterrupt
    assert (during.uncertain_cpu_usd, during.tokens_usd, during.calls, during.estimated) == (13, 0, 0, True)
    assert book.totals().total_usd == 2
