"""The arena protocol: all that the harness knows about a game."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from sim.adjustable import Rule
from sim.scenes import Scenes

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Lookahead = Literal["none", "step", "full"]

GAME_BITS = 32  # the low bits of a seed count the games of its match
LONGEST_ROTATION = 6  # in a larger crowd, a short match should still meet several layouts
UNFINISHED = "% cut off by the limit on ticks"  # a diagnostic that is shown only if any game was
AFRESH = 2  # in `Board.acting`: the brain's memory is cleared before this move


def ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    """Divide element by element, with NaN where there was nothing to count."""
    shares: Floats = top / np.where(bottom, bottom, np.nan)
    return shares


def _as_tuples(record: object, *names: str) -> None:
    """Turn these fields into tuples, so that a list, or one item whose comma was forgotten, also works."""
    for name in names:
        value = getattr(record, name)
        object.__setattr__(record, name, tuple(value) if isinstance(value, list | tuple) else (value,))


@dataclass(frozen=True)
class Field:
    """One attribute of a view: an array of floats, or with no shape a float or a whole number."""

    name: str
    shape: tuple[int, ...] = ()
    whole: bool = False

    def __post_init__(self) -> None:
        _as_tuples(self, "shape")

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class Role:
    """What a seat sees and answers, and the house brains that a line in this role starts from and meets."""

    name: str
    view: tuple[Field, ...]
    move_shape: tuple[int, ...]
    starter: str
    rivals: tuple[str, ...]
    yardsticks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _as_tuples(self, "view", "move_shape", "rivals", "yardsticks")
        if not all(isinstance(each, Field) for each in self.view):
            raise TypeError('a view is made of Fields, such as Field("board", (3, 3))')

    def columns(self) -> dict[str, slice]:
        """The slice that each field takes in a row of `Board.views`."""
        ends = np.cumsum([each.size for each in self.view]).tolist()
        return {each.name: slice(end - each.size, end) for each, end in zip(self.view, ends, strict=True)}

    @property
    def view_size(self) -> int:
        return sum(each.size for each in self.view)


class Board(NamedTuple):
    """Memory shared with one seat, a row per game. The brain can write to all of it: read only `moves`."""

    views: Floats  # (games, view_size)
    moves: Floats  # (games, *move_shape)
    acting: Ints  # (games,) nonzero where the seat must move


class IllegalMove(Exception):
    """The error that `Games.advance` raises to make a seat forfeit."""

    def __init__(self, seat: int, game: int, reason: str) -> None:
        super().__init__(reason)
        self.seat, self.game = seat, game


class Games(Protocol):
    """A batch of independent games in lockstep."""

    def show(self) -> Sequence[int]:
        """Fill the boards of the seats that move now, and name those seats. Empty when all games are over."""

    def advance(self) -> None:
        """Play one tick with the moves on those boards."""

    def ticks_played(self) -> int:
        """The ticks played so far, summed over the games."""

    def scores(self) -> Floats:
        """The scores, (games, seats), in the arena's unit. More is better."""

    def diagnostics(self) -> Mapping[str, Floats]:
        """Named measures of behaviour, each (games, seats). NaN where one does not apply to a game."""


class OpenGames(Games, Protocol):
    """The games of an arena with a `state_shape`. States are in the given seat's own frame."""

    def place(self, seat: int, states: Floats) -> None:
        """Start each game from its state, with enough seeded noise that no two games are the same."""

    def states(self, seat: int) -> Floats:
        """A copy of each game's state."""


@runtime_checkable
class EventfulGames(Protocol):
    """Games that report each tick's events."""

    def events(self, seat: int) -> Mapping[str, NDArray[Any]]:
        """The last tick's events, with a row for each game. Recordings keep them, and authors read those."""


@runtime_checkable
class RunningGames(Protocol):
    """Games of a fixed length whose score builds up as they go, so that a learner can tell which moves earned it."""

    def scores_so_far(self) -> Floats:
        """What `scores` would give if nothing more happened."""


@runtime_checkable
class GridGames(Protocol):
    """Games that are played on a grid of cells."""

    def cells(self, seat: int) -> NDArray[np.uint8]:
        """The grids, (games, height, width), in the codes of `sim.scenes.Grid`. Only pictures use them."""


@dataclass(frozen=True)
class Arena:
    """A game: its seats, how it is started and scored, and what its brains may import."""

    name: str
    rules_version: int  # raise it when the same seed would play differently
    seats: tuple[Role, ...]
    unit: str
    ticks: int  # a standard game's length, or its upper bound
    smallest_gain: float  # the least improvement worth a new version
    forfeit_loss: float  # worse than any score from real play
    start: Callable[..., Games]  # (a seed per game, ticks, a board per seat, **the rules that are changed)
    rules: str = ""  # for the author, unless the arena ships with a template
    patience: float = 1.0  # a brain that averages more CPU-seconds than this a move forfeits
    kernels: tuple[str, ...] = ()  # modules that compile when imported, once per install
    sealed: tuple[str, ...] = ()  # house rivals whose code authors may never read
    modules: Mapping[Lookahead, tuple[str, ...]] = field(default_factory=dict)  # what brains may import
    diagnostic_groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # which a brief can switch off
    scoreline: tuple[str, str] | None = None  # the diagnostics that a league table shows as "for" and "against"
    state_shape: tuple[int, ...] | None = None  # if its games are `OpenGames`
    scenes: Scenes | None = None
    adjustable: Mapping[str, Rule] = field(default_factory=dict)
    # Where nothing is hidden, one process can play all of A's opponents. With a crowd of n, A keeps the first of two
    # seats, the second's board has n rows a game, and the arena itself rotates the starting places.
    crowd: int = 0
    ticks_a_trial: int = 0  # if a score is the percentage won of independent trials, of at most this length
    house: Path | None = None  # the folder of its house brains, if not the usual one

    def __post_init__(self) -> None:
        _as_tuples(self, "seats", "sealed")

    @property
    def players(self) -> int:
        return 1 + self.crowd if self.crowd else len(self.seats)

    @property
    def is_mixed(self) -> bool:
        """Whether its seats have different roles."""
        return len(self.roles) > 1

    @property
    def largest_view(self) -> int:
        return max(role.view_size for role in self.seats)

    def places(self, role: str | None) -> list[int]:
        """The seats that a brain in this role takes in turn. As in a match, no role means the first seat's."""
        role = role or self.seats[0].name
        return [seat for seat, each in enumerate(self.seats) if each.name == role][: 1 if self.crowd else None]

    def rotation(self, role: str) -> int:
        """The number of games in which a brain takes each of its places once."""
        return min(self.players, LONGEST_ROTATION) if self.crowd else len(self.places(role))

    def whole_rotations(self, games: int, role: str) -> int:
        """Round a number of games up to whole rotations, if a rotation is longer than two games."""
        length = self.rotation(role)
        return -(-games // length) * length if length > 2 else games

    def opponents(self, role: str | None) -> int:
        """How many players B plays, if A has this role."""
        return self.players - (len(self.places(role)) if self.is_mixed else 1)

    def rows(self, seat: int) -> int:
        """The number of rows that each game has on a seat's board."""
        return self.crowd if self.crowd and seat == 1 else 1

    def trials(self, ticks: int) -> int:
        """The number of trials in a game of this length, or 0 if its score is no win rate."""
        return max(ticks // self.ticks_a_trial, 1) if self.ticks_a_trial else 0

    @property
    def roles(self) -> dict[str, Role]:
        return {role.name: role for role in self.seats}

    def opposite(self, role: Role) -> Role:
        """The role that this one's opponents play: the first other one, or itself if there is none."""
        return next((other for other in self.seats if other != role), role)
