"""Cuts a learner's budget into cycles. Each is longer than the last, so that judging takes a falling share."""

import math
from decimal import Decimal

from harness.run.context import Run
from harness.run.meter import reserved_seconds
from harness.workspace.records import Version
from ledger.book import Book

# In seconds of CPU.
SHORTEST, USUAL = 10, 60  # of training in a cycle
FIRST_JUDGING = 100  # a guess at the gate, a league round and the yardsticks
JUDGING_MARGIN, SPARE = 1.5, 45  # after that, by the dearest so far. A close gate plays more games
GROWTH = 0.75  # a cycle trains for this share of all that came before it


def least_budget(book: Book, workers: int) -> Decimal:
    """The smallest budget that pays for a moment's training and for judging it."""
    return book.cpu_usd(2 * SHORTEST + FIRST_JUDGING + sum(reserved_seconds(workers)))


def seconds_left(run: Run) -> float:
    """The CPU-seconds that are left for training, once enough is kept back to judge what comes of it."""
    book = run.workspace.book
    if not (price := book.cpu_usd(1)):
        return math.inf
    unspent = float(run.meter.left_usd() / price)
    return unspent - _judging_seconds(run) - sum(reserved_seconds(run.executor.size))


def seconds_to_train(run: Run, version: Version) -> float:
    """The CPU-seconds of training that this version is still owed.

    It takes all that is left, if it is the last, or the rest is too little.
    """
    book, left, number = run.workspace.book, seconds_left(run), version.number
    before, so_far = (book.totals(run.line.name, through_version=n).cpu_seconds for n in (number - 1, number))
    whole = max(USUAL, GROWTH * before)
    owed = whole - (so_far - before)
    is_last = version.cycle >= run.cycles or left - owed - _judging_seconds(run) < whole
    return left if is_last and math.isfinite(left) else owed


def _judging_seconds(run: Run) -> float:
    book, judged = run.workspace.book, (v for v in run.workspace.store.versions(run.line.name)[1:] if v.finished)
    bills = (book.grouped("stage", run.line.name, each.number) for each in judged if each.accepted)
    costs = [sum(each.cpu_seconds for stage, each in bill.items() if stage != "propose") for bill in bills]
    return JUDGING_MARGIN * max(costs) + SPARE if costs else FIRST_JUDGING
