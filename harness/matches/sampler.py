"""A light recording for learners: a few of one seat's fields and events, in single precision."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from harness.matches.wrapper import GamesWrapper
from sim.arena import Arena, Board, EventfulGames, Games
from sim.scenes import Tape


class SampledGames(GamesWrapper):
    """Every game's tape has a row for each sampled tick, with `move`, and `acting` to say whether it counts."""

    def __init__(self, games: Games, board: Board, seat: int, arena: Arena, names: Sequence[str], every: int) -> None:
        super().__init__(games)
        role = arena.seats[seat]
        self._board, self._seat, self._every, self._tick = board, seat, every, 0
        self._fields = [each for each in role.view if each.name in names]
        self._events = [name for name in names if name not in role.columns()]
        self._columns = np.r_[tuple(role.columns()[each.name] for each in self._fields)]
        self._rows: dict[str, list[Any]] = {name: [] for name in ("views", "acting", "move", *self._events)}

    def show(self) -> Sequence[int]:
        turn = self._games.show()
        if turn and self._tick % self._every == 0:
            self._rows["views"].append(self._board.views.take(self._columns, axis=1).astype(np.float32))
            self._rows["acting"].append((self._board.acting != 0) & (self._seat in turn))
        return turn

    def advance(self) -> None:
        self._games.advance()
        if self._tick % self._every == 0:
            self._rows["move"].append(self._board.moves.astype(np.float32))
            for name in self._events:
                self._rows[name].append(cast(EventfulGames, self._games).events(self._seat)[name])
        self._tick += 1

    def tapes(self) -> list[Tape]:
        whole = {name: np.stack(rows, axis=1) for name, rows in self._rows.items()}
        blocks = np.split(whole.pop("views"), np.cumsum([each.size for each in self._fields])[:-1], axis=2)
        for each, block in zip(self._fields, blocks, strict=True):
            whole[each.name] = block.reshape(*block.shape[:2], *each.shape)
        return [{name: rows[game] for name, rows in whole.items()} for game in range(len(self._board.acting))]
