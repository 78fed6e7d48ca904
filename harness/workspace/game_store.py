"""A line's store of practice games, which its authors learn from. When it is full, the oldest games go.

It is a file of its own, beside the workspace's database. No result depends on it, and it can be deleted at any time.
"""

import contextlib
import io
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from harness.matches.kept_games import Record
from harness.validation import Frozen

MAX_BYTES = 1 << 30
BUSY_SECONDS = 60
SCHEMA = """
CREATE TABLE IF NOT EXISTS games (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT UNIQUE, call TEXT, challenger INTEGER, size INTEGER, facts TEXT, record BLOB
)"""
DROP_THE_OLDEST = """
DELETE FROM games WHERE number IN (
    SELECT number FROM (SELECT number, SUM(size) OVER (ORDER BY number DESC) AS total FROM games) WHERE total > ?
)"""

Result = TypeVar("Result")


class GameFacts(Frozen):
    """What is known of a stored game without reading it."""

    brain: str  # a label that lasts, with any settings
    opponent: str
    cycle: int
    call: tuple[int, int, int]  # that played it: its version, its turn, and its place in that turn
    score: float
    is_standard: bool  # whether it was of the usual length and format, from the usual start
    code: str  # a hash that is the same for brains that differ only in tunables and arrays
    logged: dict[str, tuple[int, ...]]  # the shape of each name in the brain's log


@dataclass(frozen=True)
class GameStore:
    """The games that one cycle's author may see. A challenger's cycle, named by its version's number, has its own."""

    path: Path
    challenger: int = 0

    def add(self, games: Iterable[tuple[str, GameFacts, bytes]]) -> None:
        """Store games under their keys. One that is played again stays as it was, unless the same call played both."""
        rows = [
            (key, str(facts.call), self.challenger, len(each), facts.model_dump_json(), each)
            for key, facts, each in games
        ]

        def write(connection: sqlite3.Connection) -> None:
            connection.executemany("DELETE FROM games WHERE key = ? AND call = ?", [row[:2] for row in rows])
            connection.executemany("INSERT OR IGNORE INTO games VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)
            connection.execute(DROP_THE_OLDEST, (MAX_BYTES,))

        if rows:
            self._transact(write)

    def facts(self) -> dict[int, GameFacts]:
        """Each game's facts by its number, the newest first."""
        query = "SELECT number, facts FROM games WHERE challenger = ? ORDER BY number DESC"
        rows = self._transact(lambda connection: connection.execute(query, (self.challenger,)).fetchall())
        return {number: GameFacts.model_validate_json(facts) for number, facts in rows}

    def record(self, number: int, names: Iterable[str] | None = None) -> Record:
        """A game's arrays, or those of these names. There are none if the game has made way for newer ones."""
        query = "SELECT record FROM games WHERE challenger = ? AND number = ?"
        if not (row := self._transact(lambda each: each.execute(query, (self.challenger, number)).fetchone())):
            return {}
        arrays = np.load(io.BytesIO(row[0]))
        return {name: arrays[name] for name in names or arrays if name in arrays}

    def _transact(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """Do some work in one transaction. A file that is damaged is started again, since games can be played again."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with contextlib.closing(sqlite3.connect(self.path, timeout=BUSY_SECONDS)) as connection, connection:
                connection.execute(SCHEMA)
                return work(connection)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
        self.path.unlink(missing_ok=True)
        return self._transact(work)
