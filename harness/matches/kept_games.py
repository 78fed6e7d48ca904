"""Keeps a light record of the player's games, with what its brain logged, for an author to learn from later."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from harness.matches.observers import GamesWrapper
from sim.arena import AFRESH, Arena, Board, EventfulGames, Games, OpenGames, RunningGames
from sim.npz import packed

MAX_ROWS, MAX_NUMBERS = 900, 150_000  # of a whole game, from which the ticks between rows follow
DENSE_TICKS = 300  # all of which are kept in a game that may end at any time, since most such games are short
LOG_PREFIX, EVENT_PREFIX = "log.", "events."

Record = dict[str, NDArray[Any]]


class KeptGames(GamesWrapper):
    """Games of which the first few keep a row every so many ticks. What is kept never depends on the batch.

    Between two such rows, a game also keeps the first tick in which each name of its log is written. So a name that
    is seldom logged is seldom missed.
    """

    def __init__(
        self,
        watched: Games,
        games: Games,
        board: Board,
        logs: NDArray[np.void] | None,
        seat: int,
        arena: Arena,
        count: int,
    ) -> None:
        """`watched` is what plays, and may wrap `games`, which are the arena's own."""
        super().__init__(watched)
        self._seat, self._role, self._count = seat, arena.seats[seat], count
        self._board = Board(board.views[:count], board.moves[:count], board.acting[:count])
        names = logs.dtype.names if logs is not None else None
        self._logs = {name: logs[name][:count] for name in names} if logs is not None and names else {}
        self._open = cast(OpenGames, games) if arena.state_shape else None
        self._eventful = games if isinstance(games, EventfulGames) else None
        self._running = games if isinstance(games, RunningGames) else None
        numbers = self._role.view_size + sum(each[0].size for each in (board.moves, *self._logs.values()))
        self._every = max(arena.ticks // min(MAX_ROWS, max(MAX_NUMBERS // numbers, 1)), 1)
        self._has_trials = arena.trials(arena.ticks) > 1
        self._tick, self._trials = 0, np.zeros(count, np.int32)
        # Whether each game still owes a row at all, and then one with each name of its log.
        self._owed, self._is_any_owed = np.zeros((1 + len(self._logs), count), bool), False
        self._shown: Record = {}
        self._rows: dict[str, list[Any]] = defaultdict(list)
        self._events: dict[str, list[Any]] = defaultdict(list)

    def show(self) -> Sequence[int]:
        turn, self._shown = self._games.show(), {}
        if self._tick % self._every == 0 or (self._tick < DENSE_TICKS and not self._running):
            self._owed[:] = self._is_any_owed = True
        if self._seat in turn and self._has_trials:
            self._trials += self._board.acting == AFRESH
        if self._seat in turn and self._is_any_owed:  # copied before the brain can write to its board
            self._shown = {"views": self._board.views.astype(np.float32), "acting": self._board.acting != 0}
        return turn

    def advance(self) -> None:
        if self._shown:
            self._keep_rows()
        self._games.advance()
        self._tick += 1
        for name, values in self._eventful.events(self._seat).items() if self._eventful else ():
            if values.ndim == 1:
                self._events[name].append(values[: self._count].copy())

    def _keep_rows(self) -> None:
        paid = self._owed & self._shown["acting"]
        for owed, values in zip(paid[1:], self._logs.values(), strict=True):
            owed &= ~np.isnan(values.reshape(self._count, -1)[:, 0])
        if not paid.any():
            return
        games = np.flatnonzero(paid.any(axis=0))
        self._owed &= ~paid
        self._is_any_owed = bool(self._owed.any())
        row = {"views": self._shown["views"], "move": self._board.moves, "trial": self._trials}
        row |= {LOG_PREFIX + name: values for name, values in self._logs.items()}
        if self._open:
            row["state"] = self._open.states(self._seat)
        if self._running:
            row["score_so_far"] = self._running.scores_so_far()[:, self._seat]
        with np.errstate(over="ignore"):  # a move may be any number
            for name, values in row.items():
                self._rows[name].append(values[games].astype(np.int32 if name == "trial" else np.float32))
        self._rows["game"].append(games)
        self._rows["tick"].append(np.full(len(games), self._tick, np.int32))

    def records(self) -> list[bytes]:
        """Each kept game as an `.npz` file. It is empty for a game in which the player never moved."""
        if not self._rows:
            return [b""] * self._count
        rows = {name: np.concatenate(parts) for name, parts in self._rows.items()}
        owners, views = rows.pop("game"), rows.pop("views")
        for field, columns in zip(self._role.view, self._role.columns().values(), strict=True):
            rows.setdefault(field.name, views[:, columns].reshape(-1, *field.shape))
        events = {EVENT_PREFIX + name: np.array(parts, np.float32).T for name, parts in self._events.items()}
        return [
            _record({name: values[owners == game] for name, values in rows.items()}, events, game)
            for game in range(self._count)
        ]


def _record(rows: Record, events: Record, game: int) -> bytes:
    if not len(rows["tick"]):
        return b""
    return packed(rows | {name: each[game] for name, each in events.items()})
