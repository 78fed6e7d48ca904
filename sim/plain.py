"""Runs a game written one match at a time, in plain Python, as a batch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from sim.arena import Board, Floats, IllegalMove, Role


class Game(Protocol):
    def to_move(self) -> Sequence[int]:
        """The seats whose turn it is. Empty when the game is over."""

    def view(self, seat: int) -> Mapping[str, ArrayLike]:
        """All that this seat may know."""

    def objection(self, seat: int, move: Floats) -> str | None:
        """Why the move is illegal, if it is."""

    def play(self, moves: Mapping[int, Floats]) -> None: ...

    def scores(self) -> Sequence[float]: ...

    def diagnostics(self) -> Mapping[str, Sequence[float]]: ...


class PlainGames:
    """For `Arena.start`, bind the first two arguments with `functools.partial`."""

    def __init__(
        self,
        new_game: Callable[[np.random.Generator], Game],
        seats: Sequence[Role],
        seeds: Sequence[int],
        ticks: int,
        boards: Sequence[Board],
    ) -> None:
        self._games = [new_game(np.random.default_rng(seed)) for seed in seeds]
        self._columns = [role.columns() for role in seats]
        self._boards = boards
        self._ticks_left = ticks
        self._ticks_played = 0
        self._turns: list[Sequence[int]] = []

    def show(self) -> Sequence[int]:
        self._turns = [game.to_move() if self._ticks_left else () for game in self._games]
        for board in self._boards:
            board.acting[:] = 0
        for index, (game, seats) in enumerate(zip(self._games, self._turns, strict=True)):
            for seat in seats:
                board, view = self._boards[seat], game.view(seat)
                board.acting[index] = 1
                for name, columns in self._columns[seat].items():
                    board.views[index, columns] = np.ravel(view[name])
        return sorted({seat for seats in self._turns for seat in seats})

    def advance(self) -> None:
        self._ticks_left -= 1
        for index, (game, seats) in enumerate(zip(self._games, self._turns, strict=True)):
            moves = {seat: self._boards[seat].moves[index].copy() for seat in seats}
            for seat, move in moves.items():
                if reason := game.objection(seat, move):
                    raise IllegalMove(seat, index, reason)
            if moves:
                game.play(moves)
                self._ticks_played += 1

    def ticks_played(self) -> int:
        return self._ticks_played

    def scores(self) -> Floats:
        return np.array([game.scores() for game in self._games], float)

    def diagnostics(self) -> Mapping[str, Floats]:
        each = [game.diagnostics() for game in self._games]
        return {name: np.array([game[name] for game in each], float) for name in each[0]}
