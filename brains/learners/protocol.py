"""What the harness knows about a learner. It asks for games, is told how they went, and writes brains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sim.arena import Floats

Weights = NDArray[np.float32]
Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Written:
    """A brain's two files."""

    source: str
    arrays: bytes = b""


@dataclass(frozen=True)
class Recruit:
    """A brain that a coach may pick players from."""

    name: str
    brain: Written
    params: Mapping[str, float]


@dataclass(frozen=True)
class Terms:
    role: str
    options: Mapping[str, str] = field(default_factory=dict)
    squad: Sequence[Recruit] = ()


@dataclass(frozen=True)
class RolloutRequest:
    """Games against one opponent, which the harness draws from the pool."""

    weights: Weights | None  # (variants, size), which share the games equally. With none, the teacher plays
    games: int
    ticks: int | None = None
    starts: Floats | None = None
    sampled: tuple[str, ...] = ()  # the fields and events to keep
    every: int = 1  # ticks between samples


@dataclass(frozen=True)
class Rollout:
    scores: Floats  # one a game, each variant's together
    measures: Mapping[str, Floats]  # the arena's diagnostics, likewise
    samples: Arrays  # each (games, samples, ...), with `move`, and `acting` to say which count


class Learner(Protocol):
    """Built from `Terms` and a generator. All that it has learnt is in `state`, and all its luck comes from `rng`."""

    state: Arrays

    def practice_brain(self) -> Written:
        """It plays by the weights in `view.params`, so that it is compiled only once."""

    def ask(self, rng: np.random.Generator) -> Sequence[RolloutRequest]: ...

    def tell(self, rng: np.random.Generator, played: Sequence[Rollout]) -> None: ...

    def best(self) -> Weights:
        """With which the practice brain makes the moves of `brain`."""

    def brain(self) -> Written: ...
