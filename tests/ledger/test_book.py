import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger.book import GROUPS, SCHEMA, Book
from ledger.budget import BudgetSpent, WorstCase
from ledger.chain import NO_HASH, row_hash
from ledger.entries import Call, Charge, Receipt
from ledger.prices import Rates
from ledger.totals import Totals
from ledger.usage import Usage

RATES = Rates.of(Decimal("0.1"), Decimal(10), Decimal("0.0125"))
ONE_CENT = WorstCase(RATES, Usage(), 1000, 1000)
CHARGE = Charge("a", 2, "propose", "author")
CALL = Call(CHARGE, "model", turn=0)
PLENTY = Decimal(1000)


def created(path=":memory:"):
    connection = sqlite3.connect(path, isolation_level=None)
    for statement in ("PRAGMA journal_mode = WAL", *SCHEMA):
        connection.execute(statement)
    return connection


def pay(book, usage, call=CALL):
    book.settle(book.reserve(call, ONE_CENT, PLENTY), Receipt(usage, RATES, {"raw": 1}), "response")


def test_a_reservation_is_on_the_bill_until_it_is_settled_or_released():
    book = Book(created())
    first, second = (book.reserve(CALL, ONE_CENT, PLENTY) for _ in range(2))
    assert book.totals() == Totals(Decimal("0.02"), uncertain_usd=Decimal("0.02"), calls=2, estimated=True)
    assert book.answer("a", 2, 0) is None
    book.release(first, "overloaded")
    book.settle(second, Receipt(Usage(output=7), RATES), "response")
    assert book.totals() == Totals(Decimal("0.00007"), calls=1, tokens=Usage(output=7))
    assert book.answer("a", 2, 0).response == "response"
    assert [book.answer(*key) for key in [("b", 2, 0), ("a", 3, 0), ("a", 2, 1)]] == [None] * 3


def test_a_reservation_is_settled_only_once():
    book = Book(created())
    reservation = book.reserve(CALL, ONE_CENT, PLENTY)
    book.release(reservation, "overloaded")
    with pytest.raises(sqlite3.IntegrityError):
        book.settle(reservation, Receipt(Usage(output=7), RATES), "response")
    assert book.totals() == Totals()


def test_totals_are_filtered_by_line_version_and_account():
    book = Book(created(), cpu_usd_per_hour=Decimal("0.36"))
    book.charge_cpu(Charge("a", 1, "measure", "games"), 1)
    book.charge_cpu(Charge("a", 2, "gate", "games"), 10)
    book.charge_cpu(Charge("a", 2, "league", "round", overhead=True), 100)
    book.charge_cpu(Charge("b", 1, "gate", "games"), 1000)
    filters = [(), ("a",), ("a", 1), ("a", 2, False), (None, None, True), ("c",)]
    assert [book.totals(*each).cpu_seconds for each in filters] == [1111, 111, 1, 11, 100, 0]
    assert book.spent_usd("a") == book.cpu_usd(111) == Decimal("0.0111")
    assert list(book.grouped("version", "a")) == ["a/v001", "a/v002"]
    assert json.loads(json.dumps(book.totals().as_json()))["total_usd"] == 0.1111


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 10**6), st.floats(0, 1e5)), max_size=12))
def test_every_grouping_adds_up_to_the_exact_total(spending):
    book = Book(created())
    for version, (line, tokens, seconds) in enumerate(spending):
        pay(book, Usage(input=tokens, cache_read=tokens), Call(Charge(line, version, "propose", ""), line, 0))
        book.charge_cpu(Charge(line, version, "gate", ""), seconds)
    book.reserve(CALL, ONE_CENT, PLENTY)
    totals = book.totals()
    assert totals.tokens_usd == sum(tokens for _, tokens, _ in spending) * Decimal("0.1125e-6") + Decimal("0.01")
    assert totals.cpu_usd == sum(book.cpu_usd(seconds) for _, _, seconds in spending)
    assert all(sum(book.grouped(key).values(), Totals()) == totals for key in GROUPS)


def test_parallel_writers_never_pass_the_budget_or_fork_the_chain(tmp_path):
    connection = created(tmp_path / "book.db")

    def reserve_all(_):
        book = Book(sqlite3.connect(tmp_path / "book.db", isolation_level=None, timeout=30))
        with suppress(BudgetSpent):
            for _ in range(50):
                book.reserve(CALL, ONE_CENT, Decimal("0.405"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(reserve_all, range(4)))
    book = Book(connection)
    assert book.totals().total_usd == Decimal("0.40")
    pay(book, Usage(input=5))
    book.charge_cpu(CHARGE, 1.5)
    connection.row_factory = sqlite3.Row
    rows = [dict(row) for row in connection.execute("SELECT * FROM ledger_entries ORDER BY id")]
    hashes = [row["hash"] for row in rows]
    assert list(map(row_hash, [NO_HASH, *hashes], rows)) == hashes
    assert row_hash(NO_HASH, rows[0] | {"picodollars": 1}) != hashes[0] != row_hash(hashes[1], rows[0])


@pytest.mark.parametrize(
    "change",
    ["UPDATE ledger_entries SET picodollars = 0", "DELETE FROM ledger_entries", "DELETE FROM ledger_responses"],
)
def test_entries_cannot_be_changed(change):
    connection = created()
    pay(Book(connection), Usage(input=5))
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        connection.execute(change)


def test_a_charge_inside_the_callers_transaction_is_undone_with_it():
    connection = created()
    connection.execute("BEGIN IMMEDIATE")
    Book(connection).charge_cpu(CHARGE, 1)
    connection.rollback()
    assert Book(connection).totals() == Totals()
