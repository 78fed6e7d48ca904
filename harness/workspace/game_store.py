"""A line's store of practice games, which its authors learn from. When it is full, the oldest games go.

It is a file of its own, beside the workspace's database. No result depends on it, and it can be deleted at any time.
"""

import contextlib
import io
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.matches.kept_games import Record
from harness.validation import Frozen

MAX_BYTES = 1 << 30
BUSY_SECONDS = 60
SCHEMA = """
CREATE TABLE IF NOT EXISTS games (
    number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, challenger INTEGER, size INTEGER, facts TEXT, record BLOB
)"""


class GameFacts(Frozen):
    """What is known of a stored game without reading it."""

    brain: str  # a label that lasts, with any settings
    opponent: str
    cycle: int
    call: str  # which of the author's played it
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
        """Store games under their keys. One that is played again is stored once."""
        rows = [(key, self.challenger, len(record), facts.model_dump_json(), record) for key, facts, record in games]
        if not rows:
            return
        with self._open() as connection:
            connection.executemany("INSERT OR REPLACE INTO games VALUES (NULL, ?, ?, ?, ?, ?)", rows)
            totals = "SELECT number, SUM(size) OVER (ORDER BY number DESC) AS total FROM games"
            connection.execute(
                f"DELETE FROM games WHERE number IN (SELECT number FROM ({totals}) WHERE total > ?)", (MAX_BYTES,)
            )

    def facts(self) -> dict[int, GameFacts]:
        """Each game's facts by its number, the newest first."""
        query = "SELECT number, facts FROM games WHERE challenger = ? ORDER BY number DESC"
        with self._open() as connection:
            rows = connection.execute(query, (self.challenger,)).fetchall()
        return {number: GameFacts.model_validate_json(facts) for number, facts in rows}

    def record(self, number: int, names: Iterable[str] | None = None) -> Record:
        """A game's arrays, or those of these names. There are none if the game has made way for newer ones."""
        query = "SELECT record FROM games WHERE challenger = ? AND number = ?"
        with self._open() as connection:
            row = connection.execute(query, (self.challenger, number)).fetchone()
        if not row:
            return {}
        arrays = np.load(io.BytesIO(row[0]))
        return {name: arrays[name] for name in names or arrays if name in arrays}

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(self.path, timeout=BUSY_SECONDS)) as connection, connection:
            connection.execute(SCHEMA)
            yield connection
