"""How an arena picks moments out of a recorded game, and sketches them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from sim.arena import Floats

# One game as one seat saw it, with a row for each of its moves: the view's fields, `move`, and any `state` and events.
# A spectator's also has `their_move`, in the opponent's own frame.
Tape = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Track:
    label: str
    side: Literal["mine", "theirs", "neutral"]
    radius: float
    points: Floats  # (ticks, 2)
    pushes: Floats | None = None  # (ticks, 2), as a share of the hardest that it can accelerate


@dataclass(frozen=True)
class Sketch:
    size: tuple[float, float]
    markings: Sequence[tuple[float, float, float, float]]  # lines, each from x, y to x, y
    tracks: Sequence[Track]
    goals: Sequence[tuple[int, Literal["mine", "theirs"]]] = ()  # the tick, counted within the sketch, and the scorer


@dataclass(frozen=True)
class Scenes:
    moments: tuple[str, ...]  # the usual one first
    find: Callable[[Tape, str, int], list[range]]  # the rows around each such moment, given the most ticks to show
    sketch: Callable[[Tape, range], Sketch]
