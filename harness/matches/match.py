"""What a match is, and how it came out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from checks.intervals import Estimate, mean_score
from harness.arenas.brain import Brain
from sim.arena import GAME_BITS, Floats, Lookahead
from sim.scenes import Tape


@dataclass(frozen=True)
class Grants:
    """What a brain may import, beyond the standard library, NumPy and numba."""

    lookahead: Lookahead = "full"
    packages: tuple[str, ...] = ()


@dataclass(frozen=True)
class Player:
    name: str
    brain: Brain
    grants: Grants = Grants()
    # A learner's practice brain gets one row as `view.params`, so that new weights need no compiling.
    weights: NDArray[np.float32] | None = field(default=None, compare=False)
    # Names the drafts that it is an edit of. They share compiled code, which any of them could have tampered with.
    drafts: str = field(default="", compare=False)


def randomness_warning(player: Player) -> str:
    """The reason that this player's results may not repeat, for the user, or "" if its source shows none."""
    if not (calls := player.brain.unseeded_calls):
        return ""
    return (
        f"`{player.name}` calls `{calls[0]}`, which the game does not seed, so the same seed may give other results. "
        "Take all randomness from `view.rng`."
    )


@dataclass(frozen=True)
class Handicap:
    """What the referee does to an opponent's moves, so that it plays differently with the same code."""

    delay: int = 0  # each move is played so many moves late
    noise: float = 0.0  # the chance that its last move is played again, in place of the new one


@dataclass(frozen=True)
class Match:
    """A series of seeded games between two brains.

    `player` takes each seat of its role in turn, game by game. `opponent` takes all the others of its own role.
    """

    arena: str
    player: Player
    opponent: Player
    games: int
    seed: int
    ticks: int | None = None  # the arena's standard length by default
    role: str | None = None  # the first seat's by default
    first_game: int = 0  # so that a later match can carry on from an earlier one
    shadow: Player | None = None  # is shown all that the player sees, to compare their moves
    shadow_alone: bool = False  # it is then shown only the last game of each batch
    variants: tuple[tuple[float, ...], ...] = ()  # of the player's tunables: each plays the same share of the games
    starts: Floats | None = field(default=None, compare=False)  # states in the player's frame, taken in turn
    record: bool = False
    spectate: bool = False  # its recording then has the opponent's moves too, so it is only for people
    pictured: bool = False  # its recording has all that a sketch needs, as a spectator's has
    rules: tuple[tuple[str, float], ...] = ()  # those that are changed
    sampled: tuple[str, ...] = ()  # fields and events for a light recording, in place of a whole one
    sampled_every: int = 1  # ticks
    kept_games: int = 0  # so many of its first games leave a light record, with what the player logged
    handicap: Handicap | None = None  # the opponent's, in a match that is neither shadowed nor recorded

    @property
    def _games_a_variant(self) -> int | None:
        count = len(self.variants if self.player.weights is None else self.player.weights)
        return self.games // count if count else None

    def variant(self, game: int) -> int:
        """The index of the player's variant, or row of weights, that plays this game."""
        return game // share if (share := self._games_a_variant) else 0

    def game_seed(self, game: int) -> int:
        return self.seed << GAME_BITS | (game % share if (share := self._games_a_variant) else game)

    def params(self, game: int) -> Sequence[float]:
        return self.variants[self.variant(game)] if self.variants else tuple(self.player.brain.program.params.values())


@dataclass(frozen=True)
class Fault:
    """Why a brain forfeits. `detail` may come from its sandbox, so it is untrusted text."""

    # "stateful" is no forfeit: it asks the executor for a process a game.
    kind: Literal["raised", "illegal", "exited", "hung", "slow", "flooded", "stateful"]
    detail: str
    tick: int
    while_loading: bool = False  # whether it hung while it was importing or compiling


@dataclass(frozen=True)
class Difference:
    tick: int
    game: int
    view: Mapping[str, object]
    moves: tuple[object, object]  # the player's, the shadow's


@dataclass(frozen=True)
class Comparison:
    states: int = 0
    difference: Difference | None = None  # the first
    fault: Fault | None = None  # the shadow's


@dataclass(frozen=True)
class MatchResult:
    """A match's scores and costs, from the player's side. A brain that faults in any game forfeits them all."""

    match: Match
    scores: Floats  # one a game
    opponent_scores: Floats  # the mean of the other seats
    measures: Mapping[str, Floats]  # each diagnostic, game by game
    ticks: int
    cpu_seconds: float  # of all processes, less start-up and compiling
    think_us: float  # the player's CPU time per tick
    fault: Fault | None
    opponent_fault: Fault | None
    comparison: Comparison
    trespass: str | None  # the player's attempt on forbidden code, as untrusted text
    tapes: Sequence[Tape] = ()  # one a game, if the match was recorded
    kept: Mapping[int, bytes] = field(default_factory=dict)  # the light records, by the games' numbers
    trials: int = 0  # in a game, if its score is a win rate

    @property
    def diagnostics(self) -> dict[str, float]:
        """The mean of each diagnostic, over the games to which it applies."""
        return {name: float(np.nanmean(each)) for name, each in self.measures.items() if not np.isnan(each).all()}

    @property
    def score(self) -> Estimate:
        return mean_score(self.scores, self.trials)

    @property
    def forfeits(self) -> tuple[int, int]:
        return (self.match.games if self.fault else 0, self.match.games if self.opponent_fault else 0)
