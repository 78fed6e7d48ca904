"""What the gate remembers about a line: each version's pool, the games played against it, and forfeits."""

import sqlite3
from collections.abc import Sequence
from typing import Literal

from pydantic import Field, TypeAdapter

from harness.matches.match import Fault, Handicap
from harness.validation import Frozen
from harness.workspace.records import Entrant, Version
from sim.cache import digest_of

OpponentKind = Literal["rival", "incumbent", "champion", "contender", "challenger"]


class Opponent(Frozen):
    """One member of a pool."""

    entrant: Entrant
    kind: OpponentKind
    weight: float = 0.0
    is_held_back: bool = False  # for the gate alone
    variant_of: str | None = None  # the name of the opponent that it is a changed copy of
    handicap: Handicap | None = None

    @property
    def name(self) -> str:
        return self.entrant.name

    @property
    def key(self) -> str:
        """What identifies its play, whatever it is called in one pool or another."""
        return digest_of(self.entrant.brain, repr(self.entrant.grants), repr(self.handicap))[:16]


class Series(Frozen):
    """One version's games against one opponent, on one stream of seeds. None marks a game that was forfeited."""

    scores: tuple[float | None, ...] = ()
    opponent_scores: tuple[float | None, ...] = ()
    measures: dict[str, tuple[float | None, ...]] = Field(default_factory=dict)  # of the first few games
    # Cheap games are played ahead of need, by a count that depends on the machine. Only these have had a say.
    counted: int = 0
    ticks: int = 0
    think_seconds: float = 0.0
    other_us: float = 0.0  # a tick's CPU in the last match, less this version's thinking and the batch's own cost
    fault: Fault | None = None  # the first of each side's
    opponent_fault: Fault | None = None


class Forfeit(Frozen):
    """Enough to play again the games in which one of a line's brains forfeited."""

    brain: Entrant
    other: Entrant
    is_player: bool  # or else it was the match's opponent
    format: str | None = None  # if it was not the line's own
    seed: int
    first_game: int
    games: int  # 1 once the game itself has been found, and 0 if it could not be
    handicap: Handicap | None = None


POOL = TypeAdapter(list[Opponent])


class GateStore:
    """One line's. It sees only the games that were played under the given rules."""

    def __init__(self, connection: sqlite3.Connection, line: str, rules: str = "") -> None:
        self._sql, self._line, self._rules = connection.execute, line, rules

    def save_pool(self, version: Version, pool: Sequence[Opponent]) -> None:
        row = (self._line, version.number, POOL.dump_json(list(pool), exclude_defaults=True).decode())
        self._sql("INSERT OR REPLACE INTO pools VALUES (?, ?, ?)", row)

    def pool(self, version: Version) -> list[Opponent]:
        """The opponents of a version's cycle. There are none if it was judged against a fixed pool."""
        query = "SELECT record FROM pools WHERE line = ? AND version = ?"
        row = self._sql(query, (self._line, version.number)).fetchone()
        return POOL.validate_json(row[0]) if row else []

    def series(self, version: int, opponent: Opponent, seeds: int) -> Series:
        query = "SELECT record FROM series WHERE line = ? AND version = ? AND opponent = ? AND seeds = ? AND rules = ?"
        row = self._sql(query, (self._line, version, opponent.key, seeds, self._rules)).fetchone()
        return Series.model_validate_json(row[0]) if row else Series()

    def save_series(self, version: int, opponent: Opponent, seeds: int, series: Series) -> None:
        row = (self._line, version, opponent.key, seeds, self._rules, series.model_dump_json())
        self._sql("INSERT OR REPLACE INTO series VALUES (?, ?, ?, ?, ?, ?)", row)

    def drop_series(self, version: int) -> None:
        self._sql("DELETE FROM series WHERE line = ? AND version = ?", (self._line, version))

    def add_forfeit(self, forfeit: Forfeit) -> None:
        """Store a forfeit, unless the same brain's in the same match is already known."""
        key = digest_of(forfeit.model_dump_json())[:16]
        self._sql("INSERT OR IGNORE INTO forfeits VALUES (?, ?, ?)", (self._line, key, forfeit.model_dump_json()))

    def forfeits(self) -> dict[str, Forfeit]:
        """By their keys, the oldest first."""
        rows = self._sql("SELECT match, record FROM forfeits WHERE line = ? ORDER BY rowid", (self._line,))
        return {key: Forfeit.model_validate_json(record) for key, record in rows}

    def update_forfeit(self, key: str, forfeit: Forfeit) -> None:
        query = "UPDATE forfeits SET record = ? WHERE line = ? AND match = ?"
        self._sql(query, (forfeit.model_dump_json(), self._line, key))
