"""Wrappers that watch a batch of games as it is played: to record it, sample it, or compare a second brain."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from harness.matches.batches import Batch
from harness.matches.match import Comparison, Difference
from sim.arena import Arena, Board, EventfulGames, Floats, Games, GridGames, OpenGames, Role
from sim.scenes import Tape


class GamesWrapper:
    """The base of games that watch other games, and pass on their results."""

    def __init__(self, games: Games) -> None:
        self._games = games

    def ticks_played(self) -> int:
        return self._games.ticks_played()

    def scores(self) -> Floats:
        return self._games.scores()

    def diagnostics(self) -> Mapping[str, Floats]:
        return self._games.diagnostics()


class TapedGames(GamesWrapper):
    """Games that keep all that one seat sees and does."""

    def __init__(
        self, games: Games, board: Board, seat: int, arena: Arena, opponents: Board | None, pictured: bool
    ) -> None:
        super().__init__(games)
        self._opponents = opponents
        self._board, self._seat, self._role = board, seat, arena.seats[seat]
        self._open = cast(OpenGames, games) if arena.state_shape else None
        self._eventful = games if isinstance(games, EventfulGames) else None
        self._grid = _GridRecorder(games, seat) if pictured and isinstance(games, GridGames) else None
        self._rows: dict[str, list[Any]] = defaultdict(list)
        self._shown: dict[str, Any] = {}

    def show(self) -> Sequence[int]:
        turn = self._games.show()
        if self._grid:
            self._grid.record()
        # Copied before the brain can write to its board.
        self._shown = (
            {"views": self._board.views.copy(), "acting": self._board.acting != 0} if self._seat in turn else {}
        )
        return turn

    def advance(self) -> None:
        if not self._shown:
            self._games.advance()
            return
        row = self._shown | {"move": self._board.moves.copy()}
        if self._opponents:
            row["their_move"] = self._opponents.moves.copy()
        if self._open:
            row["state"] = self._open.states(self._seat)
        self._games.advance()
        if self._eventful:
            row.update(self._eventful.events(self._seat))
        for name, values in row.items():
            self._rows[name].append(values)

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
            | (self._grid.tape(game) if self._grid else {})
            for game in range(games)
        ]


class _GridRecorder:
    """A recorder of the cells that change in each tick, whether or not the seat is still playing."""

    def __init__(self, games: GridGames, seat: int) -> None:
        self._games, self._seat = games, seat
        self._last, self._changes = np.zeros_like(games.cells(seat)), list[Any]()

    def record(self) -> None:
        cells = self._games.cells(self._seat)
        changed = np.flatnonzero(cells != self._last)
        game, cell = np.divmod(changed, cells[0].size)
        tick = np.full_like(game, len(self._changes))
        self._changes.append(np.column_stack([game, tick, cell, cells.ravel()[changed]]).astype(np.int32))
        self._last = cells.copy()

    def tape(self, game: int) -> dict[str, Any]:
        changes = np.vstack(self._changes)
        size = np.array([len(self._changes), *self._last.shape[1:]])
        return {"grid_size": size, "grid_changes": changes[changes[:, 0] == game, 1:]}


class SampledGames(GamesWrapper):
    """Games that keep a light recording for learners: a few of one seat's fields and events, in single precision.

    Every game's tape has a row for each sampled tick, with `move`, and `acting` to say whether it counts.
    """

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


class ShadowedGames(GamesWrapper):
    """Games that show a second brain every view that the player sees, and compare their moves.

    That brain has one more seat, the last, and its moves are never played. The games stop at the first difference.
    """

    def __init__(self, games: Games, boards: Sequence[Board], batch: Batch, role: Role) -> None:
        super().__init__(games)
        self._seat, self._role, self._numbers = batch.seat, role, batch.games
        self._real, self._shadow, self._shadow_seat = boards[batch.seat], boards[-1], len(boards) - 1
        self._shown = np.array(batch.games) >= (batch.games[-1] if batch.match.shadow_alone else 0)
        self._tick = self._states = 0
        self._difference: Difference | None = None

    @property
    def comparison(self) -> Comparison:
        return Comparison(self._states, self._difference)

    def show(self) -> Sequence[int]:
        turn = () if self._difference else self._games.show()
        # Private copies, since either brain can write to its board.
        self._views = self._real.views.copy()
        self._acting = (self._real.acting != 0) & self._shown & (self._seat in turn)
        if self._seat not in turn:
            return turn
        self._shadow.views[self._shown] = self._views[self._shown]
        self._shadow.acting[:] = np.where(self._acting, self._real.acting, 0)
        return *turn, self._shadow_seat

    def advance(self) -> None:
        real, shadow = (board.moves.reshape(len(self._acting), -1) for board in (self._real, self._shadow))
        differs = ((real != shadow) & ~(np.isnan(real) & np.isnan(shadow))).any(axis=1) & self._acting
        self._states += int(self._acting.sum())
        if differs.any():
            self._difference = self._describe(int(differs.argmax()))
        else:
            self._games.advance()
            self._tick += 1

    def _describe(self, game: int) -> Difference:
        row, columns = self._views[game], self._role.columns()
        view = {each.name: row[columns[each.name]].reshape(each.shape).tolist() for each in self._role.view}
        moves = self._real.moves[game].tolist(), self._shadow.moves[game].tolist()
        return Difference(self._tick, self._numbers[game], view, moves)
