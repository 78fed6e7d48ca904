"""Shows a second brain every view that the player sees, and compares their moves."""

from collections.abc import Sequence

import numpy as np

from harness.matches.batches import Batch
from harness.matches.match import Comparison, Difference
from harness.matches.wrapper import GamesWrapper
from sim.arena import Board, Games, Role


class ShadowedGames(GamesWrapper):
    """Games with one more seat, the last, whose moves are never played. They stop at the first difference."""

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
        self._views, self._acting = (
            self._real.views.copy(),
            (self._real.acting != 0) & self._shown & (self._seat in turn),
        )
        if self._seat not in turn:
            return turn
        self._shadow.views[self._shown], self._shadow.acting[:] = (
            self._views[self._shown],
            self._acting * self._real.acting,
        )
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
