"""Keeps all that one seat sees and does."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from harness.matches.wrapper import GamesWrapper
from sim.arena import Arena, Board, EventfulGames, Games, GridGames, OpenGames
from sim.scenes import Tape


class TapedGames(GamesWrapper):
    def __init__(
        self, games: Games, board: Board, seat: int, arena: Arena, opponents: Board | None, pictured: bool
    ) -> None:
        super().__init__(games)
        self._opponents = opponents
        self._board, self._seat, self._role = board, seat, arena.seats[seat]
        self._open = cast(OpenGames, games) if arena.state_shape else None
        self._eventful = games if isinstance(games, EventfulGames) else None
        self._camera = _Camera(games, seat) if pictured and isinstance(games, GridGames) else None
        self._rows: dict[str, list[Any]] = defaultdict(list)
        self._shown: dict[str, Any] = {}

    def show(self) -> Sequence[int]:
        turn = self._games.show()
        if self._camera:
            self._camera.shoot()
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
        for name, values in (row | dict(self._eventful.events(self._seat) if self._eventful else {})).items():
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
        return [
            {name: rows[acting[:, game], game] for name, rows in (fields | whole).items()}
            | (self._camera.film(game) if self._camera else {})
            for game in range(games)
        ]


class _Camera:
    """Keeps only the cells that change, whether or not the seat is still playing."""

    def __init__(self, games: GridGames, seat: int) -> None:
        self._games, self._seat = games, seat
        self._last, self._changes = np.zeros_like(games.cells(seat)), list[Any]()

    def shoot(self) -> None:
        cells = self._games.cells(self._seat)
        changed = np.flatnonzero(cells != self._last)
        game, cell = np.divmod(changed, cells[0].size)
        tick = np.full_like(game, len(self._changes))
        self._changes.append(np.column_stack([game, tick, cell, cells.ravel()[changed]]).astype(np.int32))
        self._last = cells.copy()

    def film(self, game: int) -> dict[str, Any]:
        changes = np.vstack(self._changes)
        size = np.array([len(self._changes), *self._last.shape[1:]])
        return {"grid_size": size, "grid_changes": changes[changes[:, 0] == game, 1:]}
