"""Checks the ledger against itself: its chain, its arithmetic and its journal."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from ledger import chain
from ledger.book import caching_columns, stored_rates
from ledger.entries import RESERVATIONS
from ledger.prices import Prices, cpu_cost, to_picos, to_usd
from ledger.usage import BUCKETS, Usage

# From a model's name, its raw usage and the cache lifetime that was asked for. None if the form is unknown.
UsageReader = Callable[[str, Any, str | None], Usage | None]
TurnKey = tuple[str, int, str, int]  # line, version, purpose, turn
UNREADABLE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)  # from a column of the wrong shape


@dataclass(frozen=True)
class Problem:
    """A fault that an audit found."""

    entry: int | None  # None when no entry is to blame
    kind: str  # edited, missing, doubled, mispriced or unmatched
    text: str


@dataclass(frozen=True)
class OpenReservation:
    """A reservation that nothing has settled, and so is still on the bill."""

    entry: int
    time: str
    line: str
    version: int
    purpose: str
    model: str | None  # None for CPU
    usd: Decimal


@dataclass(frozen=True)
class PaidCall:
    entry: int
    usage: Usage
    usd: Decimal
    estimated: bool


@dataclass(frozen=True)
class Repricing:
    """The cost of some calls as paid, and at other prices."""

    paid_usd: Decimal
    tokens_usd: Decimal  # for the same tokens at other prices
    estimated: bool


@dataclass
class AuditFindings:
    """The ledger's problems, open reservations and paid calls, as an audit found them."""

    entries: int = 0
    head: str = chain.NO_HASH  # the last hash, which vouches for every entry
    problems: list[Problem] = field(default_factory=list)
    open: dict[int, OpenReservation] = field(default_factory=dict)
    calls: dict[TurnKey, PaidCall] = field(default_factory=dict)

    def repriced(self, prices: Prices, line: str | None = None) -> Repricing:
        """The cost of the answered calls at these prices, on the standard service tier."""
        calls = [call for key, call in self.calls.items() if line in (None, key[0])]
        paid = sum((call.usd for call in calls), Decimal(0))
        would = sum((prices.cost(call.usage) for call in calls), Decimal(0))
        return Repricing(paid, would, any(call.estimated for call in calls))


def examine(connection: sqlite3.Connection, read_usage: UsageReader) -> AuditFindings:
    """Check every entry of one snapshot of the ledger."""
    examiner = _Examiner(read_usage)
    with chain.snapshot(connection):
        for row in chain.rows(connection):
            examiner.take(row)
        examiner.end(*chain.head(connection))
        examiner.found.problems += _journal_problems(connection)
    return examiner.found


class _Examiner:
    def __init__(self, read_usage: UsageReader) -> None:
        self.found = AuditFindings()
        self._read_usage = read_usage
        self._last = 0
        self._hashes: dict[str, int] = {}

    def take(self, row: chain.Row) -> None:
        self.found.entries += 1
        if (original := self._hashes.setdefault(row["hash"], row["id"])) != row["id"]:
            self._report(row["id"], "doubled", f"is a copy of entry {original}")
        else:
            self._follow_chain(row)
            self._check_content(row)
        self._last, self.found.head = row["id"], str(row["hash"])

    def end(self, last: int, last_hash: str) -> None:
        if last > self._last:
            self._report_gap(last)
        elif (last, last_hash) != (self._last, self.found.head):
            self._report(self._last, "edited", "is not the last entry that the ledger wrote")

    def _follow_chain(self, row: chain.Row) -> None:
        if row["id"] > self._last + 1:
            self._report_gap(row["id"] - 1)  # and the hash that this row builds on went with it
        elif chain.row_hash(self.found.head, row) != row["hash"]:
            self._report(row["id"], "edited", "does not match its hash")

    def _check_content(self, row: chain.Row) -> None:
        try:
            self._pair(row)
            for column, picos in self._amounts(row).items():
                if row[column] not in (picos, None):
                    stated = f"has {column} of {row[column]}, but its usage and prices give {picos}"
                    self._report(row["id"], "mispriced", stated)
        except UNREADABLE as error:
            self._report(row["id"], "edited", f"cannot be repriced ({type(error).__name__})")

    def _pair(self, row: chain.Row) -> None:
        if row["kind"] in RESERVATIONS:
            names = {column: row[column] for column in ("time", "line", "version", "purpose", "model")}
            self.found.open[row["id"]] = OpenReservation(row["id"], usd=to_usd(row["picodollars"]), **names)
        elif row["kind"] != "cpu" or row["settles"]:
            held = self.found.open.pop(row["settles"], None)
            if not held or (held.line, held.version, held.model) != (row["line"], row["version"], row["model"]):
                self._report(row["id"], "unmatched", f"settles entry {row['settles']}, which is not its reservation")

    def _amounts(self, row: chain.Row) -> dict[str, int]:
        """What the row's columns of money should hold."""
        match row["kind"]:
            case "call":
                return self._call_amounts(row)
            case "reservation":
                usd = stored_rates(row["prices"]).cost(Usage(**json.loads(row["raw_usage"])))
            case "cpu" | "cpu_reservation":
                usd = cpu_cost(row["cpu_microseconds"], Decimal(json.loads(row["prices"])["cpu_hour"]))
            case "refusal":
                usd = Decimal(0)
            case unknown:
                raise ValueError(unknown)
        return {"picodollars": to_picos(usd)}

    def _call_amounts(self, row: chain.Row) -> dict[str, int]:
        rates, usage = stored_rates(row["prices"]), self._usage(row)
        line, version, purpose, turn = key = (row["line"], row["version"], row["purpose"], row["turn"])
        call = PaidCall(row["id"], usage, to_usd(row["picodollars"]), bool(row["estimated"]))
        first = self.found.calls.setdefault(key, call)
        if first.entry != row["id"]:
            self._report(row["id"], "doubled", f"pays for the same turn as entry {first.entry}")
        previous = self.found.calls.get((line, version, purpose, turn - 1))
        caching = caching_columns(rates, usage, previous.usage.prompt if previous else 0)
        # Re-reading depends on the call before, whose loss is reported where it happened.
        return {"picodollars": to_picos(rates.cost(usage))} | (caching if previous or not turn else {})

    def _usage(self, row: chain.Row) -> Usage:
        stated = Usage(*(row[bucket] for bucket in BUCKETS))
        if row["estimated"]:
            return stated
        usage = self._read_usage(row["model"], json.loads(row["raw_usage"]), row["cache_lifetime"]) or stated
        if usage != stated:
            self._report(row["id"], "mispriced", "has token counts that are not those of its raw usage")
        return usage

    def _report_gap(self, last_missing: int) -> None:
        first = self._last + 1
        others = f", as are those up to {last_missing}" if last_missing > first else ""
        self._report(first, "missing", f"is missing{others}")

    def _report(self, entry: int, kind: str, text: str) -> None:
        self.found.problems.append(Problem(entry, kind, f"Entry {entry} {text}."))


def _journal_problems(connection: sqlite3.Connection) -> Iterator[Problem]:
    query = """SELECT id, response_hash, response FROM ledger_entries LEFT JOIN ledger_responses ON entry = id
               WHERE kind = 'call'"""
    for entry, response_hash, response in connection.execute(query):
        if response is None:
            yield Problem(entry, "missing", f"Entry {entry} has lost the answer that it paid for.")
        elif chain.digest(str(response)) != response_hash:
            yield Problem(entry, "edited", f"Entry {entry}'s answer does not match its hash.")
    query = "SELECT entry FROM ledger_responses WHERE entry NOT IN (SELECT id FROM ledger_entries)"
    for (entry,) in connection.execute(query):
        yield Problem(entry, "missing", f"Entry {entry} is missing, though the answer that it paid for is there.")
