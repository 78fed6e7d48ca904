"""Keeps all that one seat sees and does."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from harness.matches.relayed import Relayed
from sim.arena import Arena, Board, Games, OpenGames
from sim.scenes import Tape


class Recorded(Relayed):
    def __init__(self, games: Games, board: Board, seat: int, arena: Arena, opponents: Board | None) -> None:
        super().__init__(games)
        self._opponents = opponents
        self._board, self._seat, self._role = board, seat, arena.seats[seat]
        self._open = cast(OpenGames, games) if arena.state_shape else None
        self._rows: dict[str, list[Any]] = defaultdict(list)
        self._shown: dict[str, Any] = {}

    def show(self) -> Sequence[int]:
        turn = self._games.show()
        # Copied before the brain can write to its board.
        self._shown = (
            {"views": self._board.views.copy(), "acting": self._board.acting != 0} if self._seat in turn else {}
        )
        return turn

    def advance(self) -> None:
        if not self._shown:
            return self._games.advance()
        row = self._shown | {"move": self._board.moves.copy()}
        row |= {"their_move": self._opponents.moves.copy()} if self._opponents else {}
        row |= {"state": self._open.states(self._seat)} if self._open else {}
        self._games.advance()
        for name, values in (row | dict(self._open.events(self._seat) if self._open else {})).items():
            self._rows[name].append(values)
        return None

    def tapes(self) -> list[Tape]:
        games = len(self._board.acting)
        if not self._rows:  # the seat never moved
            empty = {"views": self._board.views, "acting": np.zeros(games, bool), "move": self._board.moves}
            self._rows.update({name: [values] for name, values in empty.items()})
        whole = {name: np.array(self._rows.pop(name)) for name in list(self._rows)}
        views, acting, columns = whole.pop("views"), whole.pop("acting"), self._role.columns()
        fields = {
            each.name: views[..., columns[each.name]].reshape(len(views), games, *each.shape)
            for each in self._role.view
        }
        return [{name: rows[acting[:, game], game] for name, rows in (fields | whole).items()} for game in range(games)]
