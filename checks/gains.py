"""A candidate's gain over a baseline, from their scores against several opponents.

Scores are tables with a row for each opponent and a column for each seed. NaN marks a game that was not played.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from checks.intervals import TAIL, Estimate, t_quantile

Floats = NDArray[np.float64]

PRIOR_GAMES = 3  # an opponent's variance is drawn towards that of all opponents, by the worth of so many games
# Pairing halves the variance of unrelated games at this correlation, which is all that an endless bank can do.
PAIRING_CORRELATION = 0.5
# An edit that changes few games gives a run of zeros, which is no proof of a small variance. So paired differences
# count as varying at least as if so many of the games had been unrelated.
MIN_UNRELATED_GAMES = 64


@dataclass(frozen=True)
class Gain:
    """A weighted mean of differences, with the variance of that mean."""

    mean: float
    variance: float
    freedom: float  # degrees of it
    games: int  # the candidate's

    @property
    def error(self) -> float:
        return math.sqrt(self.variance)

    def bound(self, tail: float) -> float:
        """How far the truth lies to one side of the mean with this chance."""
        return t_quantile(round(self.freedom) + 1, tail) * self.error

    def estimate(self) -> Estimate:
        return Estimate(self.mean, self.bound(TAIL), self.games)


@dataclass(frozen=True)
class Means:
    """One table of scores, opponent by opponent."""

    means: Floats  # 0 where there was no game
    variances: Floats  # of one game
    counts: Floats
    pooled_variance: float

    @classmethod
    def of(cls, scores: Floats) -> "Means":
        played = ~np.isnan(scores)
        counts = played.sum(axis=1).astype(float)
        means = np.where(played, scores, 0).sum(axis=1) / np.maximum(counts, 1)
        squares = (np.where(played, scores - means[:, None], 0) ** 2).sum(axis=1)
        freedom = np.maximum(counts - 1, 0)
        pooled = float(squares.sum() / max(freedom.sum(), 1))
        return cls(means, (squares + PRIOR_GAMES * pooled) / (freedom + PRIOR_GAMES), counts, pooled)

    @property
    def errors_squared(self) -> Floats:
        return self.variances / np.maximum(self.counts, 1)

    def weighted(self, weights: Floats) -> Gain:
        """The weighted mean over the opponents that were played. The weights need not sum to 1."""
        return self.contrast(_shares(weights, self.counts))

    def contrast(self, factors: Floats) -> Gain:
        """The sum of the means, each times its factor."""
        return _weighted(self.means, self.errors_squared, self.counts, factors)


@dataclass(frozen=True)
class Gains:
    """The candidate's gain against each opponent."""

    new: Means
    old: Means  # of all that the baseline has banked
    gains: Floats
    errors_squared: Floats
    counts: Floats  # 0 where the two cannot be compared
    is_paired: bool

    @classmethod
    def of(cls, new: Floats, same_seeds: Floats, bank: Floats, is_exact: NDArray[np.bool_]) -> "Gains":
        """Compare seed by seed where that helps, and otherwise with the baseline's whole bank.

        `same_seeds` has the baseline's games in the candidate's columns. Where `is_exact`, the bank has no error.
        """
        mine, theirs, paired = Means.of(new), Means.of(bank), Means.of(new - same_seeds)
        unrelated = mine.pooled_variance + Means.of(same_seeds).pooled_variance
        share_enough_seeds = paired.counts.sum() > mine.counts.sum() / 3
        if share_enough_seeds and paired.pooled_variance < (1 - PAIRING_CORRELATION) * unrelated:
            least = (mine.variances + theirs.variances) * min(MIN_UNRELATED_GAMES / paired.counts.sum(), 1)
            errors = np.maximum(paired.variances, least) / np.maximum(paired.counts, 1)
            return cls(mine, theirs, paired.means, errors, paired.counts, is_paired=True)
        # A short run of wins has no variance of its own, so neither side counts as steadier than both together.
        both = (mine.variances * mine.counts + theirs.variances * theirs.counts) / np.maximum(
            mine.counts + theirs.counts, 1
        )
        own, banked = (np.maximum(each.variances, both) / np.maximum(each.counts, 1) for each in (mine, theirs))
        errors = own + np.where(is_exact, 0, banked)
        counts = np.where(theirs.counts > 0, mine.counts, 0)
        return cls(mine, theirs, mine.means - theirs.means, errors, counts, is_paired=False)

    def covers(self, weights: Floats) -> bool:
        """Whether any opponent with a weight has games to compare."""
        return bool((weights * self.counts).any())

    def weighted(self, weights: Floats) -> Gain:
        """The weighted gain over the opponents that have games to compare. The weights need not sum to 1."""
        return self.contrast(_shares(weights, self.counts))

    def contrast(self, factors: Floats) -> Gain:
        """The sum of the gains, each times its factor."""
        return _weighted(self.gains, self.errors_squared, self.counts, factors)


def _shares(weights: Floats, counts: Floats) -> Floats:
    usable = np.where(counts > 0, weights, 0)
    shares: Floats = usable / usable.sum()
    return shares


def _weighted(values: Floats, errors_squared: Floats, counts: Floats, factors: Floats) -> Gain:
    parts = factors**2 * errors_squared
    variance = float(parts.sum())
    games = int(counts[factors != 0].sum())
    # Satterthwaite's degrees of freedom, which cannot be more than the games give.
    spread = float((parts**2 / (np.maximum(counts - 1, 0) + PRIOR_GAMES)).sum())
    freedom = min(variance**2 / spread if spread else math.inf, max(counts.sum() - np.count_nonzero(counts), 1))
    return Gain(float(factors @ values), variance, freedom, games)
