"""The released files, and ways to read a workspace's database without the harness."""

import contextlib
import json
import sqlite3
from pathlib import Path

RELEASE = Path(__file__).with_name("20f850f")
REPORTS = json.loads((RELEASE / "reports.json").read_text())
DATABASE, CHECKPOINTS = ".harness/workspace.sqlite", ".harness/checkpoints.sqlite"


def query(database, statement):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(statement).fetchall()


def row_counts(database):
    """The number of rows in each table."""
    tables = query(database, "SELECT name FROM sqlite_master WHERE type = 'table'")
    return {table: query(database, f"SELECT COUNT(*) FROM {table}")[0][0] for (table,) in tables}
