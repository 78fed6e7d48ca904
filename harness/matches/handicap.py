"""Delays an opponent's moves, or repeats some of them, in any arena."""

from collections.abc import Sequence

import numpy as np

from harness.matches.match import Handicap
from harness.matches.observers import GamesWrapper
from sim.arena import AFRESH, Board, Games

NOISE_PERIOD = 1021  # moves, after which a player's pattern of repeats starts again


class HandicappedGames(GamesWrapper):
    """Games in which the moves of some seats are changed before they are played."""

    def __init__(self, games: Games, boards: dict[int, Board], handicap: Handicap, seeds: Sequence[int]) -> None:
        super().__init__(games)
        self._seats = {seat: _HandicappedSeat(board, handicap, seeds, seat) for seat, board in boards.items()}
        self._moving: list[_HandicappedSeat] = []

    def show(self) -> Sequence[int]:
        turn = self._games.show()
        self._moving = [self._seats[seat] for seat in turn if seat in self._seats]
        for seat in self._moving:
            seat.note_who_acts()
        return turn

    def advance(self) -> None:
        for seat in self._moving:
            seat.change_moves()
        self._games.advance()


class _HandicappedSeat:
    """Each row of its board counts its own moves, so that the other games of a batch make no difference to it."""

    def __init__(self, board: Board, handicap: Handicap, seeds: Sequence[int], seat: int) -> None:
        self._board, self._handicap, rows = board, handicap, len(board.acting)
        self._earlier = np.zeros((max(handicap.delay, 1), *board.moves.shape))  # the oldest first
        self._moves_made, self._rows = np.zeros(rows, int), np.arange(rows)
        shape = (rows // len(seeds), NOISE_PERIOD if handicap.noise else 0)
        self._repeats = np.vstack(
            [np.random.default_rng((seed, seat)).random(shape) < handicap.noise for seed in seeds]
        )

    def note_who_acts(self) -> None:
        self._acting = self._board.acting.copy()  # since the brain can write to its board

    def change_moves(self) -> None:
        moves, earlier, acts = self._board.moves, self._earlier, self._acting != 0
        starts = acts & ((self._acting == AFRESH) | (self._moves_made == 0))
        if starts.any():
            earlier[:, starts] = moves[starts]
        rows = slice(None) if acts.all() else acts
        if self._handicap.noise:
            repeats = acts & self._repeats[self._rows, self._moves_made % NOISE_PERIOD]
            moves[repeats] = earlier[-1, repeats]
        oldest = earlier[0, rows].copy()
        earlier[:-1, rows] = earlier[1:, rows]
        earlier[-1, rows] = moves[rows]
        if self._handicap.delay:
            moves[rows] = oldest
        self._moves_made += acts
