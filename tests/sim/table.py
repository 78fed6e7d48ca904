"""An arena's games with no seats or sandbox, for tests that choose the moves themselves."""

from types import SimpleNamespace

import numpy as np

from harness.arenas.registry import load_arena
from sim.arena import Board


class Table:
    def __init__(self, reference, seeds, ticks=None, **rules):
        self.arena = arena = load_arena(reference)
        self.boards = [
            Board(np.zeros((rows, role.view_size)), np.zeros((rows, *role.move_shape)), np.zeros(rows, np.int64))
            for seat, role in enumerate(arena.seats)
            for rows in [len(seeds) * arena.rows(seat)]
        ]
        self.games = arena.start(list(seeds), ticks or arena.ticks, self.boards, **rules)
        self.seen = [self._fields(board, role) for board, role in zip(self.boards, arena.seats, strict=True)]

    def _fields(self, board, role):
        columns = role.columns()
        return SimpleNamespace(**{f.name: board.views[:, columns[f.name]].reshape(-1, *f.shape) for f in role.view})

    def view(self, seat, row):
        fields = vars(self.seen[seat])
        role = self.arena.seats[seat]
        return SimpleNamespace(
            **{f.name: int(fields[f.name][row]) if f.whole else fields[f.name][row].copy() for f in role.view}
        )

    def ticks(self, choose):
        """Yields once the moves are on the boards, and before they are played."""
        while self.games.show():
            for seat, board in enumerate(self.boards):
                board.moves[:] = choose(seat, self.seen[seat])
            yield
            self.games.advance()

    def finish(self, choose):
        for _ in self.ticks(choose):
            pass
        return self.games
