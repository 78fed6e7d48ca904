"""The ledger's tables, in which each row's hash covers the row and the hash before it."""

import hashlib
import json
import sqlite3
from collections.abc import Mapping
from datetime import UTC, datetime

Row = Mapping[str, str | int | None]
NO_HASH = "0" * 64

SCHEMA = (
    """CREATE TABLE ledger_entries (
        id INTEGER PRIMARY KEY,
        time TEXT NOT NULL,
        kind TEXT NOT NULL,
        line TEXT NOT NULL,
        version INTEGER NOT NULL,
        stage TEXT NOT NULL,
        purpose TEXT NOT NULL,
        account TEXT NOT NULL,
        picodollars INTEGER NOT NULL CHECK (picodollars >= 0),
        estimated INTEGER NOT NULL,
        cpu_microseconds INTEGER,
        model TEXT,
        turn INTEGER,
        settles INTEGER UNIQUE REFERENCES ledger_entries (id),
        input INTEGER,
        cache_read INTEGER,
        cache_write_5m INTEGER,
        cache_write_30m INTEGER,
        cache_write_1h INTEGER,
        cache_write_12h INTEGER,
        output INTEGER,
        reasoning INTEGER,
        service TEXT,
        prices TEXT,
        raw_usage TEXT,
        cause TEXT,
        response_hash TEXT,
        hash TEXT NOT NULL
    )""",
    "CREATE INDEX ledger_entries_by_turn ON ledger_entries (line, version, turn)",
    # Apart from the entries, so that adding up a bill does not read transcripts.
    """CREATE TABLE ledger_responses (
        entry INTEGER PRIMARY KEY REFERENCES ledger_entries (id),
        response TEXT NOT NULL
    )""",
    """CREATE VIEW ledger_bill AS
        SELECT * FROM ledger_entries AS entry
        WHERE kind != 'reservation' OR NOT EXISTS (SELECT 1 FROM ledger_entries WHERE settles = entry.id)""",
    *(
        f"""CREATE TRIGGER {table}_no_{change.lower()} BEFORE {change} ON {table}
            BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"""
        for table in ("ledger_entries", "ledger_responses")
        for change in ("UPDATE", "DELETE")
    ),
)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def row_hash(previous: str, row: Row) -> str:
    """Nulls are left out, so a column added later changes no earlier hash."""
    content = {column: value for column, value in row.items() if value is not None and column != "hash"}
    return digest(previous + json.dumps(content, sort_keys=True))


def append(connection: sqlite3.Connection, content: Row) -> int:
    """Adds a row inside the caller's write transaction, and returns its id."""
    newest = connection.execute("SELECT id, hash FROM ledger_entries ORDER BY id DESC LIMIT 1").fetchone()
    last_id, previous = newest or (0, NO_HASH)
    row = {**content, "id": last_id + 1, "time": datetime.now(UTC).isoformat(timespec="milliseconds")}
    row["hash"] = row_hash(previous, row)
    places = ", ".join("?" * len(row))
    connection.execute(f"INSERT INTO ledger_entries ({', '.join(row)}) VALUES ({places})", [*row.values()])
    return int(last_id) + 1
