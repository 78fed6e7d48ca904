"""The append-only bill, which is also the journal of paid calls."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from decimal import Decimal

from ledger import chain
from ledger.budget import WorstCase
from ledger.entries import Answer, Call, Charge, Kind, Receipt, Reservation
from ledger.money import to_picos, to_usd
from ledger.totals import SUMS, Totals, from_sums
from ledger.usage import BUCKETS, Usage

SCHEMA = chain.SCHEMA
CPU_USD_PER_HOUR = Decimal("0.04")
MICROSECONDS_PER_HOUR = 3_600_000_000
GROUPS = {
    "line": "line",
    "version": "printf('%s/v%03d', line, version)",
    "stage": "stage",
    "model": "COALESCE(model, 'cpu')",
    "kind": "CASE kind WHEN 'cpu' THEN 'cpu' WHEN 'reservation' THEN 'uncertain' ELSE 'tokens' END",
}


class Book:
    """Needs a connection in autocommit mode. A write inside the caller's own transaction joins it."""

    def __init__(self, connection: sqlite3.Connection, cpu_usd_per_hour: Decimal = CPU_USD_PER_HOUR) -> None:
        self._connection = connection
        self._cpu_usd_per_hour = cpu_usd_per_hour

    def cpu_usd(self, seconds: float) -> Decimal:
        return to_usd(to_picos(_microseconds(seconds) * self._cpu_usd_per_hour / MICROSECONDS_PER_HOUR))

    def charge_cpu(self, charge: Charge, seconds: float) -> None:
        prices = _json({"cpu_hour": self._cpu_usd_per_hour})
        details: chain.Row = {"cpu_microseconds": _microseconds(seconds), "prices": prices}
        self._append("cpu", charge, self.cpu_usd(seconds), details)

    def reserve(self, call: Call, worst: WorstCase, budget_usd: Decimal) -> Reservation:
        """Holds the longest answer that the line's budget allows, or raises `BudgetSpent`."""
        with self.writing():
            output = worst.output_within(budget_usd - self.spent_usd(call.charge.line))
            bound = {"raw_usage": _json(asdict(worst.usage(output))), "prices": _json(asdict(worst.rates))}
            details = {**_naming(call), **bound, "estimated": 1}
            entry = self._append("reservation", call.charge, worst.cost(output), details)
        return Reservation(entry, call, output)

    def settle(self, reservation: Reservation, receipt: Receipt, response: str) -> None:
        details = {
            **_settling(reservation),
            **asdict(receipt.usage),
            "estimated": int(receipt.estimated),
            "service": _json(asdict(receipt.service)),
            "prices": _json(asdict(receipt.rates)),
            "raw_usage": _json(receipt.raw_usage),
            "response_hash": chain.digest(response),
        }
        with self.writing():
            entry = self._append("call", reservation.call.charge, receipt.rates.cost(receipt.usage), details)
            self._connection.execute("INSERT INTO ledger_responses VALUES (?, ?)", (entry, response))

    def release(self, reservation: Reservation, cause: str) -> None:
        """For a request that is known to have cost nothing."""
        details = {**_settling(reservation), "cause": cause}
        self._append("refusal", reservation.call.charge, Decimal(0), details)

    def answer(self, line: str, version: int, turn: int, purpose: str = "author") -> Answer | None:
        row = self._connection.execute(
            f"""SELECT model, response, picodollars, estimated, {", ".join(BUCKETS)}
                FROM ledger_entries JOIN ledger_responses ON entry = id
                WHERE line = ? AND version = ? AND turn = ? AND purpose = ? ORDER BY id LIMIT 1""",
            (line, version, turn, purpose),
        ).fetchone()
        if row is None:
            return None
        model, response, picos, estimated, *buckets = row
        return Answer(model, response, Usage(*buckets), to_usd(picos), bool(estimated))

    def response_for(self, purpose: str, model: str) -> str | None:
        """The first answer that any line bought from this model for this purpose."""
        query = (
            "SELECT response FROM ledger_responses JOIN ledger_entries ON id = entry WHERE purpose = ? AND model = ?"
        )
        row = self._connection.execute(query, (purpose, model)).fetchone()
        return str(row[0]) if row else None

    def spent_usd(self, line: str) -> Decimal:
        """What counts against a line's budget: both accounts, and open reservations."""
        query = "SELECT SUM(picodollars) FROM ledger_bill WHERE line = ?"
        return to_usd(self._connection.execute(query, (line,)).fetchone()[0] or 0)

    def totals(
        self, line: str | None = None, through_version: int | None = None, overhead: bool | None = None
    ) -> Totals:
        account = None if overhead is None else _account(overhead)
        where, values = _where({"line = ?": line, "version <= ?": through_version, "account = ?": account})
        return from_sums(self._connection.execute(f"SELECT {SUMS} FROM ledger_bill {where}", values).fetchone())

    def grouped(self, by: str, line: str | None = None) -> dict[str, Totals]:
        """Totals for each value of a key of `GROUPS`, in the order of first appearance."""
        where, values = _where({"line = ?": line})
        query = f"SELECT {GROUPS[by]}, {SUMS} FROM ledger_bill {where} GROUP BY 1 ORDER BY MIN(id)"
        return {key: from_sums(sums) for key, *sums in self._connection.execute(query, values)}

    def _append(self, kind: Kind, charge: Charge, usd: Decimal, details: chain.Row) -> int:
        row = asdict(charge)
        row.update(kind=kind, account=_account(row.pop("overhead")), picodollars=to_picos(usd), estimated=0)
        with self.writing():
            return chain.append(self._connection, {**row, **details})

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A write transaction on the connection, or the one that is already open."""
        if self._connection.in_transaction:
            yield
            return
        with self._connection:  # commits, or rolls back on an error
            self._connection.execute("BEGIN IMMEDIATE")
            yield


def _microseconds(seconds: float) -> int:
    return round(seconds * 1e6)


def _account(overhead: bool) -> str:
    return "overhead" if overhead else "line"


def _naming(call: Call) -> chain.Row:
    return {"model": call.model, "turn": call.turn}


def _settling(reservation: Reservation) -> chain.Row:
    return {**_naming(reservation.call), "settles": reservation.id}


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), default=str)


def _where(conditions: dict[str, str | int | None]) -> tuple[str, list[str | int]]:
    given = {condition: value for condition, value in conditions.items() if value is not None}
    return ("WHERE " + " AND ".join(given) if given else ""), [*given.values()]
