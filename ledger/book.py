"""The append-only bill, which is also the journal of paid calls."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache, partial

from ledger import chain
from ledger.budget import BudgetSpent, WorstCase
from ledger.caching import Sent, rereading_cost, saving
from ledger.entries import Answer, Call, Charge, Kind, Receipt, Reservation
from ledger.prices import Rates, cpu_cost, to_picos, to_usd
from ledger.totals import SUMS, Totals, from_sums
from ledger.usage import BUCKETS, Service, Usage

SCHEMA = chain.SCHEMA
CPU_USD_PER_HOUR = Decimal("0.04")
GROUPS = {
    "line": "line",
    "version": "IIF(version, printf('%s/v%03d', line, version), line)",
    "stage": "stage",
    "model": "COALESCE(model, 'cpu')",
    "kind": "CASE WHEN kind = 'cpu' THEN 'cpu' WHEN kind IN ('call', 'refusal') THEN 'tokens' ELSE 'uncertain' END",
}


class Book:
    """The ledger's writer and its queries.

    It needs a connection in autocommit mode. A write inside the caller's own transaction joins it.
    """

    def __init__(self, connection: sqlite3.Connection, cpu_usd_per_hour: Decimal = CPU_USD_PER_HOUR) -> None:
        self._connection = connection
        self._cpu_usd_per_hour = cpu_usd_per_hour
        self.clock: Callable[[], datetime] = partial(datetime.now, UTC)

    def cpu_usd(self, seconds: float) -> Decimal:
        return cpu_cost(_microseconds(seconds), self._cpu_usd_per_hour)

    def charge_cpu(self, charge: Charge, seconds: float, settles: int | None = None) -> None:
        """Bill CPU time that has been used, in place of the reservation that it settles."""
        self._append("cpu", charge, self.cpu_usd(seconds), {**self._cpu_details(seconds), "settles": settles})

    def reserve_cpu(self, charge: Charge, seconds: float, budget_usd: Decimal) -> int:
        """Reserve CPU time, and return the entry for `charge_cpu` to settle.

        Raises `BudgetSpent` if it cannot be paid for.
        """
        with self.writing():
            left, needed = budget_usd - self.spent_usd(charge.line), self.cpu_usd(seconds)
            if needed > left:
                raise BudgetSpent(left, needed)
            return self._append("cpu_reservation", charge, needed, {**self._cpu_details(seconds), "estimated": 1})

    def reserve(
        self, call: Call, worst: WorstCase, budget_usd: Decimal, sent_at: datetime | None = None
    ) -> Reservation:
        """Reserve the cost of the longest answer that the line's budget allows, or raise `BudgetSpent`.

        `sent_at` dates a request that has already gone out.
        """
        with self.writing():
            output = worst.output_within(budget_usd - self.spent_usd(call.charge.line))
            entry = self._hold(call, worst.usage(output), worst.rates, sent_at)
        return Reservation(entry, call, output, worst.cost(output))

    def reduce(self, reservation: Reservation, usage: Usage, rates: Rates, cause: str) -> None:
        """Replace a failed request's reservation with one for `usage`, which is the most that it can have used."""
        with self.writing():
            self.release(reservation, cause)
            self._hold(reservation.call, usage, rates)

    def settle(self, reservation: Reservation, receipt: Receipt, response: str) -> None:
        """Bill an answered call in place of its reservation, and store its response."""
        call, charge = reservation.call, reservation.call.charge
        previous = self.answer(charge.line, charge.version, call.turn - 1, charge.purpose)
        details = {
            **caching_columns(receipt.rates, receipt.usage, previous.usage.prompt if previous else 0),
            **_settling(reservation),
            **asdict(receipt.usage),
            "estimated": int(receipt.estimated),
            "service": _json(asdict(receipt.service)),
            "prices": _json(asdict(receipt.rates)),
            "raw_usage": _json(receipt.raw_usage),
            "response_hash": chain.digest(response),
        }
        with self.writing():
            entry = self._append("call", charge, receipt.rates.cost(receipt.usage), details)
            self._connection.execute("INSERT INTO ledger_responses VALUES (?, ?)", (entry, response))

    def release(self, reservation: Reservation, cause: str) -> None:
        """Take off the bill the reservation of a request that is known to have cost nothing."""
        details = {**_settling(reservation), "cause": cause}
        self._append("refusal", reservation.call.charge, Decimal(0), details)

    def answer(self, line: str, version: int, turn: int, purpose: str = "author") -> Answer | None:
        """The answer that has been paid for at this turn, if there is one."""
        row = self._connection.execute(
            f"""SELECT model, response, picodollars, estimated, service, {", ".join(BUCKETS)}
                FROM ledger_entries JOIN ledger_responses ON entry = id
                WHERE line = ? AND version = ? AND turn = ? AND purpose = ? ORDER BY id LIMIT 1""",
            (line, version, turn, purpose),
        ).fetchone()
        if row is None:
            return None
        model, response, picos, estimated, service, *buckets = row
        return Answer(model, response, Usage(*buckets), to_usd(picos), bool(estimated), Service(**json.loads(service)))

    def response(self, entry: int) -> str | None:
        row = self._connection.execute("SELECT response FROM ledger_responses WHERE entry = ?", (entry,)).fetchone()
        return str(row[0]) if row else None

    def prompts_sent(self, line: str, model: str, purpose: str, most: int) -> list[Sent]:
        """The latest prompts that were answered, oldest first. Each is dated by its reservation."""
        query = f"""SELECT (SELECT time FROM ledger_entries WHERE id = call.settles), turn, cache_lifetime,
                    {", ".join(BUCKETS)}
                    FROM ledger_entries AS call WHERE line = ? AND model = ? AND purpose = ? AND kind = 'call'
                    ORDER BY version DESC, turn DESC LIMIT ?"""
        rows = self._connection.execute(query, (line, model, purpose, most)).fetchall()
        sent = []
        for time, turn, lifetime, *counts in reversed(rows):
            usage = Usage(*counts)
            if time:
                sent.append(Sent(datetime.fromisoformat(time), usage.prompt, turn == 0, lifetime, usage.output))
        return sent

    def responses_for(self, purpose: str, model: str) -> list[str]:
        """The answers that any line bought from this model for this purpose, oldest first."""
        query = """SELECT response FROM ledger_responses JOIN ledger_entries ON id = entry
                   WHERE purpose = ? AND model = ? ORDER BY id"""
        return [response for (response,) in self._connection.execute(query, (purpose, model))]

    def lines_that_called(self, models: Collection[str]) -> set[str]:
        """The lines that have had an answer from one of these models."""
        query = """SELECT DISTINCT line FROM ledger_entries
                   WHERE kind = 'call' AND model IN (SELECT value FROM json_each(?))"""
        return {line for (line,) in self._connection.execute(query, (json.dumps(list(models)),))}

    def spent_usd(self, line: str) -> Decimal:
        """The dollars that count against a line's budget: both accounts, and open reservations."""
        query = "SELECT SUM(picodollars) FROM ledger_bill WHERE line = ?"
        return to_usd(self._connection.execute(query, (line,)).fetchone()[0] or 0)

    def totals(
        self, line: str | None = None, through_version: int | None = None, overhead: bool | None = None
    ) -> Totals:
        """The sums of the bill, or of the part that the arguments select."""
        account = None if overhead is None else _account(overhead)
        where, values = _where({"line = ?": line, "version <= ?": through_version, "account = ?": account})
        return from_sums(self._connection.execute(f"SELECT {SUMS} FROM ledger_bill {where}", values).fetchone())

    def grouped(self, by: str, line: str | None = None, version: int | None = None) -> dict[str, Totals]:
        """Totals for each value of a key of `GROUPS`, in the order of first appearance."""
        where, values = _where({"line = ?": line, "version = ?": version})
        query = f"SELECT {GROUPS[by]}, {SUMS} FROM ledger_bill {where} GROUP BY 1 ORDER BY MIN(id)"
        return {key: from_sums(sums) for key, *sums in self._connection.execute(query, values)}

    def by_token_kind(self) -> dict[str, tuple[int, Decimal]]:
        """The answered calls' tokens and dollars in each priced bucket, at the rates that each call paid."""
        kinds = [each.name for each in fields(Rates)]
        query = f"SELECT prices, {', '.join(f'SUM({kind})' for kind in kinds)} FROM ledger_entries WHERE kind = 'call'"
        found = dict.fromkeys(kinds, (0, Decimal(0)))
        for prices, *counts in self._connection.execute(f"{query} GROUP BY prices"):
            rates = stored_rates(prices)
            for kind, count in zip(kinds, counts, strict=True):
                found[kind] = (found[kind][0] + count, found[kind][1] + rates.cost(Usage(**{kind: count})))
        return found

    def by_version(self) -> dict[str, dict[int, Totals]]:
        """The totals that each line spent on each version, leaving out overhead."""
        found: dict[str, dict[int, Totals]] = {}
        query = f"SELECT line, version, {SUMS} FROM ledger_bill WHERE account = ? GROUP BY line, version"
        for line, version, *sums in self._connection.execute(query, (_account(overhead=False),)):
            found.setdefault(line, {})[version] = from_sums(sums)
        return found

    def _cpu_details(self, seconds: float) -> chain.Row:
        return {"cpu_microseconds": _microseconds(seconds), "prices": _json({"cpu_hour": self._cpu_usd_per_hour})}

    def _hold(self, call: Call, usage: Usage, rates: Rates, time: datetime | None = None) -> int:
        bound = {"raw_usage": _json(asdict(usage)), "prices": _json(asdict(rates)), "estimated": 1}
        return self._append("reservation", call.charge, rates.cost(usage), {**_naming(call), **bound}, time)

    def _append(
        self, kind: Kind, charge: Charge, usd: Decimal, details: chain.Row, time: datetime | None = None
    ) -> int:
        row = asdict(charge)
        row.update(kind=kind, account=_account(row.pop("overhead")), picodollars=to_picos(usd), estimated=0)
        with self.writing():
            return chain.append(self._connection, {**row, **details}, time or self.clock())

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A write transaction on the connection, or the one that is already open."""
        if self._connection.in_transaction:
            yield
            return
        with self._connection:  # commits, or rolls back on an error
            self._connection.execute("BEGIN IMMEDIATE")
            yield


@lru_cache(maxsize=256)
def stored_rates(prices: str) -> Rates:
    """The rates in an entry's `prices` column."""
    return Rates(**{bucket: Decimal(rate) for bucket, rate in json.loads(prices).items()})


def caching_columns(rates: Rates, usage: Usage, previous_prompt: int) -> dict[str, int]:
    """A call's columns for what the cache saved and what re-reading cost."""
    return {
        "saved_picodollars": to_picos(saving(rates, usage)),
        "reread_picodollars": to_picos(rereading_cost(rates, usage, previous_prompt)),
    }


def _microseconds(seconds: float) -> int:
    return round(seconds * 1e6)


def _account(overhead: bool) -> str:
    return "overhead" if overhead else "line"


def _naming(call: Call) -> chain.Row:
    return {"model": call.model, "turn": call.turn, "cache_lifetime": call.cache_lifetime}


def _settling(reservation: Reservation) -> chain.Row:
    return {**_naming(reservation.call), "settles": reservation.id}


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), default=str)


def _where(conditions: dict[str, str | int | None]) -> tuple[str, list[str | int]]:
    given = {condition: value for condition, value in conditions.items() if value is not None}
    return ("WHERE " + " AND ".join(given) if given else ""), [*given.values()]
