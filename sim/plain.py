"""Makes an arena of a game that is written one match at a time, in plain Python."""

import copy
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from sim.adjustable import rules_in
from sim.arena import UNFINISHED, Arena, Board, Floats, IllegalMove, Role

MAX_TICKS, FORFEIT_LOSS = 10_000, 1e6
ONE_TRIAL = sys.maxsize  # ticks, however long a game is
GAMES_REPEATED = 2  # of the first batch that a process plays

_repeatable: set[object] = set()


class Game(Protocol):
    """One game in plain Python.

    It may also have `diagnostics()`, which gives a number for each seat under each name.
    """

    def to_move(self) -> Sequence[int]:
        """The seats whose turn it is. Empty when the game is over."""

    def view(self, seat: int) -> Mapping[str, ArrayLike]:
        """The fields of the seat's view: all that it may know."""

    def objection(self, seat: int, move: Any) -> str | None:
        """The reason that a move is illegal, if it is. A move is a finite float, or an array of them."""

    def play(self, moves: Mapping[int, Any]) -> None: ...

    def scores(self) -> Sequence[float]: ...


def plain_arena(
    new_game: Callable[..., Game],
    *,
    name: str,
    seats: Sequence[Role],
    unit: str,
    smallest_gain: float,
    win_rate: bool = False,
    **more: Any,
) -> Arena:
    """Make an arena of a plain `Game`.

    `new_game` takes a NumPy generator. Its other arguments, if they default to numbers, are rules for `--rule`.

    With `win_rate`, a score is 100 or 0. `more` sets any other field of the `Arena`, such as `rules` and `ticks`.
    """
    arena = Arena(
        name=name,
        rules_version=1,
        seats=tuple(seats),
        unit=unit,
        ticks=MAX_TICKS,
        smallest_gain=smallest_gain,
        forfeit_loss=FORFEIT_LOSS,
        start=partial(PlainGames, new_game, seats),
        adjustable=rules_in(new_game),
        ticks_a_trial=ONE_TRIAL if win_rate else 0,
    )
    return replace(arena, **more)


class PlainGames:
    """A batch of plain games. It replays a process's first few, to check that seed and moves decide a game."""

    def __init__(
        self,
        new_game: Callable[..., Game],
        seats: Sequence[Role],
        seeds: Sequence[int],
        ticks: int,
        boards: Sequence[Board],
        /,
        **rules: float,
    ) -> None:
        self._new_game, self._rules, self._seeds = new_game, rules, seeds
        self._games = [self._begin(seed) for seed in seeds]
        watched = () if new_game in _repeatable else range(min(GAMES_REPEATED, len(seeds)))
        self._logs: dict[int, list[Mapping[int, Any]]] = {index: [] for index in watched}
        self._fields = [list(zip(role.view, role.columns().values(), strict=True)) for role in seats]
        self._boards = boards
        self._ticks_left = ticks
        self._ticks_played = 0
        self._turns: dict[int, Sequence[int]] = dict.fromkeys(range(len(seeds)), ())  # of the games that are still on

    def _begin(self, seed: int) -> Game:
        return self._new_game(np.random.default_rng(seed), **self._rules)

    def show(self) -> Sequence[int]:
        turns = {index: _to_move(self._games[index]) for index in self._turns if self._ticks_left}
        self._turns = {index: seats for index, seats in turns.items() if seats}
        moving = {seat for seats in self._turns.values() for seat in seats}
        if unknown := moving - set(range(len(self._boards))):
            raise ValueError(f"to_move() named {unknown.pop()!r}, and the seats are 0 to {len(self._boards) - 1}")
        for board in self._boards:
            board.acting[:] = 0
        for index, seats in self._turns.items():
            for seat in seats:
                self._boards[seat].acting[index] = 1
                self._write_view(seat, self._games[index].view(seat), self._boards[seat].views[index])
        return sorted(moving)

    def _write_view(self, seat: int, view: Mapping[str, Any], row: Floats) -> None:
        for field, columns in self._fields[seat]:
            if field.name not in view:
                raise ValueError(f"view({seat}) has no `{field.name}`, which its role lists")
            values = np.asarray(view[field.name])
            if values.shape != field.shape or values.dtype.kind not in "biuf":
                raise ValueError(
                    f"`{field.name}` should be numbers of shape {field.shape}, not {view[field.name]!r:.200}"
                )
            row[columns] = values.ravel()

    def advance(self) -> None:
        self._ticks_left -= 1
        for index, seats in self._turns.items():
            game, moves = self._games[index], {seat: self._boards[seat].moves[index].copy() for seat in seats}
            for seat, move in moves.items():
                if reason := game.objection(seat, move) if np.isfinite(move).all() else f"{move} is not finite":
                    raise IllegalMove(seat, index, reason)
            if index in self._logs:
                self._logs[index].append(copy.deepcopy(moves))
            game.play(moves)
        self._ticks_played += len(self._turns)

    def ticks_played(self) -> int:
        return self._ticks_played

    def scores(self) -> Floats:
        if not all(map(self._repeats, self._logs)):
            raise ValueError(
                "The same seed and moves gave another game. Take all randomness from the generator or seed that a game "
                "is given, and share no state between games"
            )
        _repeatable.add(self._new_game)
        return np.array([game.scores() for game in self._games], float)

    def _repeats(self, index: int) -> bool:
        again = self._begin(self._seeds[index])
        for moves in self._logs[index]:
            if set(_to_move(again)) != set(moves):
                return False
            for seat in moves:
                again.view(seat)  # which may draw its noise
            if any(again.objection(seat, move) for seat, move in moves.items()):
                return False
            again.play(copy.deepcopy(moves))
        return np.array_equal(again.scores(), self._games[index].scores(), equal_nan=True)

    def diagnostics(self) -> Mapping[str, Floats]:
        each: list[Mapping[str, Any]] = [getattr(game, "diagnostics", dict)() for game in self._games]
        names, missing = dict.fromkeys(name for game in each for name in game), [np.nan] * len(self._boards)
        found = {name: np.array([game.get(name, missing) for game in each], float) for name in names}
        is_cut_off = np.array([bool(_to_move(game)) for game in self._games])
        return found | {UNFINISHED: np.outer(100.0 * is_cut_off, np.ones(len(self._boards)))}


def _to_move(game: Game) -> list[int]:
    seats = game.to_move()
    if not isinstance(seats, Iterable):
        raise TypeError(f"to_move() should give a list of seats, and an empty one at the end, not {seats!r}")
    return list(seats)
