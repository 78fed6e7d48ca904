"""Makes a learner's training matches, against a pool of its past selves and its line's rivals."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from brains.learners.protocol import Rollout, RolloutRequest, Weights
from harness.evaluation.matchup import Matchup
from harness.matches.match import Match, MatchResult, Player

SELF_PLAY = 0.4  # the share of rollouts, where a brain can play itself
SEALED_SHARE = 0.25  # of another rival's rollouts: the sealed ones look ahead, and cost ten times as much
MAX_SELVES, STEPS_A_SELF = 8, 20


@dataclass
class RolloutMatches:
    """A learner's pool of opponents, which turns its requests for rollouts into matches."""

    matchup: Matchup
    player: Player  # the practice brain
    teacher: Player | None = None
    selves: list[Weights] = field(default_factory=list)
    dropped: set[str] = field(default_factory=set)  # rivals that have forfeited

    @property
    def has_opponents(self) -> bool:
        return bool(self.selves) or len(self.dropped) < len(self.matchup.rivals)

    def remember(self, weights: Weights) -> None:
        """Add a past self to the pool, where a brain can play itself."""
        if self.matchup.is_symmetric:
            self.selves = [*self.selves, weights][-MAX_SELVES:]

    def matches(self, requests: Sequence[RolloutRequest], rng: np.random.Generator) -> list[Match]:
        return [self._match(request, rng) for request in requests]

    def _match(self, request: RolloutRequest, rng: np.random.Generator) -> Match:
        player = self.teacher if request.weights is None else replace(self.player, weights=request.weights)
        assert player
        seed = int(rng.integers(1 << 48))  # drawn before the opponent is
        return Match(
            arena=self.matchup.reference,
            player=player,
            opponent=self._opponent(rng),
            games=request.games,
            seed=seed,
            ticks=request.ticks,
            role=self.matchup.role.name,
            starts=request.starts,
            sampled=request.sampled,
            sampled_every=request.every,
        )

    def _opponent(self, rng: np.random.Generator) -> Player:
        rivals = [each for each in self.matchup.rivals if each.name not in self.dropped]
        if self.selves and (rng.random() < SELF_PLAY or not rivals):
            return replace(self.player, name="a past self", weights=self.selves[rng.integers(len(self.selves))][None])
        shares = np.array([SEALED_SHARE if self.matchup.is_sealed(each) else 1 for each in rivals])
        return rivals[rng.choice(len(rivals), p=shares / shares.sum())]


def as_rollout(result: MatchResult) -> Rollout:
    """A match's result as a learner reads it. A tape that ends early is padded with samples that do not count."""
    tapes, samples = result.tapes, {}
    for name, first in tapes[0].items() if tapes else ():
        samples[name] = np.zeros((len(tapes), max(len(tape[name]) for tape in tapes), *first.shape[1:]), first.dtype)
        for rows, tape in zip(samples[name], tapes, strict=True):
            rows[: len(tape[name])] = tape[name]
    return Rollout(result.scores, result.measures, samples)
