"""Plays a learner's bouts, in the sandbox, against a pool of its past selves and its line's rivals."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from brains.learners.protocol import Bout, Played, Weights
from harness.evaluation.matchup import Cast
from harness.matches.match import Match, MatchResult, Player

SELF_PLAY = 0.4  # the share of bouts, where a brain can play itself
SEALED_SHARE = 0.25  # of another rival's bouts: the sealed ones look ahead, and cost ten times as much
MOST_SELVES, STEPS_A_SELF = 8, 20


@dataclass
class Practice:
    cast: Cast
    player: Player  # the practice brain
    teacher: Player | None = None
    selves: list[Weights] = field(default_factory=list)
    dropped: set[str] = field(default_factory=set)  # rivals that have forfeited

    @property
    def has_opponents(self) -> bool:
        return bool(self.selves) or len(self.dropped) < len(self.cast.rivals)

    def remember(self, weights: Weights) -> None:
        self.selves = [*self.selves, weights][-MOST_SELVES:] * self.cast.is_symmetric

    def matches(self, bouts: Sequence[Bout], rng: np.random.Generator) -> list[Match]:
        return [self._match(bout, rng) for bout in bouts]

    def _match(self, bout: Bout, rng: np.random.Generator) -> Match:
        player = self.teacher if bout.weights is None else replace(self.player, weights=bout.weights)
        assert player
        terms = bout.games, int(rng.integers(1 << 48)), bout.ticks, self.cast.role.name
        match = Match(self.cast.reference, player, self._opponent(rng), *terms)
        return replace(match, starts=bout.starts, sampled=bout.sampled, sampled_every=bout.every)

    def _opponent(self, rng: np.random.Generator) -> Player:
        rivals = [each for each in self.cast.rivals if each.name not in self.dropped]
        if self.selves and (rng.random() < SELF_PLAY or not rivals):
            return replace(self.player, name="a past self", weights=self.selves[rng.integers(len(self.selves))][None])
        shares = np.array([SEALED_SHARE if self.cast.is_sealed(each) else 1 for each in rivals])
        return rivals[rng.choice(len(rivals), p=shares / shares.sum())]


def as_played(result: MatchResult) -> Played:
    """A tape that ends early is padded with samples that do not count."""
    tapes, samples = result.tapes, {}
    for name, first in tapes[0].items() if tapes else ():
        samples[name] = np.zeros((len(tapes), max(len(tape[name]) for tape in tapes), *first.shape[1:]), first.dtype)
        for rows, tape in zip(samples[name], tapes, strict=True):
            rows[: len(tape[name])] = tape[name]
    return Played(result.scores, result.measures, samples)
