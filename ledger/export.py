"""Exports the ledger's entries as CSV or JSON lines."""

import csv
import json
import sqlite3
from collections.abc import Iterator
from typing import TextIO

from ledger import chain
from ledger.prices import to_usd

JSON_COLUMNS = ("service", "prices", "raw_usage")
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def write_csv(connection: sqlite3.Connection, file: TextIO, line: str | None = None) -> None:
    # Every cell is quoted, or a spreadsheet that splits on semicolons could start a cell inside one.
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(["usd", "on_bill", *chain.columns(connection)])
    for usd, on_bill, row in _entries(connection, line):
        writer.writerow([usd, int(on_bill), *map(_inert, row.values())])


def write_json_lines(connection: sqlite3.Connection, file: TextIO, line: str | None = None) -> None:
    for usd, on_bill, row in _entries(connection, line):
        nested = {column: _parsed(row[column]) for column in JSON_COLUMNS if row[column]}
        print(json.dumps({"usd": usd, "on_bill": on_bill, **row, **nested}), file=file)


def _entries(connection: sqlite3.Connection, line: str | None) -> Iterator[tuple[str, bool, chain.Row]]:
    """Each entry, with what it adds to the bill as exact text that can be summed.

    A settled reservation adds nothing.
    """
    with chain.snapshot(connection):
        settled = {entry for (entry,) in connection.execute("SELECT settles FROM ledger_entries")}
        for row in chain.rows(connection):
            if line in (None, row["line"]):
                on_bill = row["id"] not in settled
                yield f"{to_usd(row['picodollars'] if on_bill else 0):f}", on_bill, row


def _parsed(text: str) -> object:
    """A column's JSON. A damaged one stays text, so that a ledger that fails its audit can still be looked at."""
    try:
        return json.loads(text)
    except ValueError:
        return text


def _inert(cell: object) -> object:
    """A cell that no spreadsheet runs.

    A server's error message can be a formula, and a leading apostrophe makes it text.
    """
    is_formula = isinstance(cell, str) and (cell[:1].isspace() or cell.startswith(FORMULA_STARTS))
    return f"'{cell}" if is_formula else cell
