"""The ledger's tables, in which each row's hash covers the row and the hash before it."""

import contextlib
import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

Row = Mapping[str, Any]  # text, whole numbers and nulls, by column
NO_HASH = "0" * 64

TABLES = (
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
AUDIT_TABLES = (
    "ALTER TABLE ledger_entries ADD COLUMN cache_lifetime TEXT",
    "ALTER TABLE ledger_entries ADD COLUMN saved_picodollars INTEGER",
    "ALTER TABLE ledger_entries ADD COLUMN reread_picodollars INTEGER",
    # A chain with its end cut off is still a chain, so the end is also noted here.
    "CREATE TABLE ledger_head (entry INTEGER NOT NULL, hash TEXT NOT NULL)",
    f"INSERT INTO ledger_head SELECT IFNULL(MAX(id), 0), IFNULL(hash, '{NO_HASH}') FROM ledger_entries",
    """CREATE TRIGGER ledger_head_follows AFTER INSERT ON ledger_entries
        BEGIN UPDATE ledger_head SET entry = NEW.id, hash = NEW.hash WHERE entry < NEW.id; END""",
    "DROP VIEW ledger_bill",
    """CREATE VIEW ledger_bill AS SELECT * FROM ledger_entries AS entry
        WHERE kind NOT IN ('reservation', 'cpu_reservation')
        OR NOT EXISTS (SELECT 1 FROM ledger_entries WHERE settles = entry.id)""",
)
SCHEMA = (*TABLES, *AUDIT_TABLES)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def row_hash(previous: str, row: Row) -> str:
    """The hash of a row and the hash before it. Nulls are left out, so a column added later changes no earlier hash."""
    content = {column: value for column, value in row.items() if value is not None and column != "hash"}
    return digest(previous + json.dumps(content, sort_keys=True, default=repr))


def append(connection: sqlite3.Connection, content: Row, time: datetime) -> int:
    """Add a row inside the caller's write transaction, and return its id."""
    last_id, previous = head(connection)
    row = {**content, "id": last_id + 1, "time": time.isoformat(timespec="milliseconds")}
    row["hash"] = row_hash(previous, row)
    places = ", ".join("?" * len(row))
    connection.execute(f"INSERT INTO ledger_entries ({', '.join(row)}) VALUES ({places})", [*row.values()])
    return last_id + 1


def head(connection: sqlite3.Connection) -> tuple[int, str]:
    """The id and hash of the last entry that was written, even if it has been removed."""
    return connection.execute("SELECT entry, hash FROM ledger_head").fetchone() or (0, NO_HASH)


def columns(connection: sqlite3.Connection) -> list[str]:
    return [name for name, *_ in connection.execute("SELECT * FROM ledger_entries LIMIT 0").description]


def rows(connection: sqlite3.Connection) -> Iterator[Row]:
    names = columns(connection)
    for values in connection.execute("SELECT * FROM ledger_entries ORDER BY id"):
        yield dict(zip(names, values, strict=True))


@contextlib.contextmanager
def snapshot(connection: sqlite3.Connection) -> Iterator[None]:
    """A read transaction, whose queries see one moment and hold up no writer."""
    connection.execute("SAVEPOINT snapshot")
    try:
        yield
    finally:
        connection.execute("RELEASE snapshot")
