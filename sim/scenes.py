"""How an arena picks moments out of a recorded game, and sketches them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

# One game as one seat saw it, with a row for each of its moves: the view's fields, `move`, and any `state` and events.
# A spectator's also has `their_move`, in the opponent's own frame. A pictured one of `GridGames` also has
# `grid_size` (ticks, height, width) and `grid_changes`, as in `Grid`.
Tape = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Track:
    """One body's path through a sketch."""

    label: str
    side: Literal["mine", "theirs", "neutral"]
    radius: float
    points: NDArray[np.float64]  # (ticks, 2)
    pushes: NDArray[np.float64] | None = None  # (ticks, 2), as a share of the hardest that it can accelerate


@dataclass(frozen=True)
class Grid:
    """A board of cells over time.

    A cell is 0 if empty, 2p + 1 if it is player p's, and 2p + 2 if p stands on it. Player 0 is the viewer.
    """

    shape: tuple[int, int]  # height, width
    changes: NDArray[np.int32]  # (N, 3): tick, cell and code, in order of time, from an empty board
    tally: NDArray[np.int64]  # (ticks, 2): the figures to show as the score

    def at(self, tick: int) -> NDArray[np.uint8]:
        """The board's codes after a tick's changes."""
        cells = np.zeros(math.prod(self.shape), np.uint8)
        _, where, codes = self.changes[: np.searchsorted(self.changes[:, 0], tick, "right")].T
        cells[where] = codes
        return cells.reshape(self.shape)


@dataclass(frozen=True)
class Sketch:
    """A stretch of a game as shapes, from which every picture and video is drawn."""

    size: tuple[float, float]
    markings: Sequence[tuple[float, float, float, float]]  # lines, each from x, y to x, y
    tracks: Sequence[Track]
    goals: Sequence[tuple[int, Literal["mine", "theirs"]]] = ()  # the tick, counted within the sketch, and the scorer
    goal_name: str = "goal"
    grid: Grid | None = None
    rate: int = 60  # ticks a second, at normal speed

    @property
    def ticks(self) -> int:
        return len(self.grid.tally) if self.grid else len(self.tracks[0].points)

    def score(self, tick: int) -> tuple[int, int]:
        """The viewer's and the opponent's score at a tick. A goal shows from the next tick, or in the last at once."""
        if self.grid:
            return int(self.grid.tally[tick, 0]), int(self.grid.tally[tick, 1])
        scorers = [side for when, side in self.goals if when < tick or tick == self.ticks - 1]
        return scorers.count("mine"), scorers.count("theirs")


@dataclass(frozen=True)
class Scenes:
    """An arena's functions for finding and drawing the moments of a recorded game."""

    moments: tuple[str, ...]  # the usual one first
    find: Callable[[Tape, str, int], list[range]]  # the rows around each such moment, given the most ticks to show
    sketch: Callable[[Tape, range], Sketch]
    diagram: Callable[[Tape, int], str] | None = None  # of one row, for an author who cannot see images
