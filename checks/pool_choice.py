"""Which opponents a pool keeps, and how much each of them counts."""

import math
from collections.abc import Sequence

import numpy as np

from checks.gains import Floats, Means

ALIKE, UNLIKE = 1.5, 3.0  # distances between two opponents, in standard errors


def weights_by_weakness(scores: Floats, smallest_gain: float) -> Floats:
    """Weights that sum to 1, and grow with the square of how far each score falls short of the best.

    This is prioritised fictitious self-play (Vinyals and others, 2019), with scores in place of win rates.
    """
    shortfalls = scores.max() - scores
    weights: Floats = 0.04 + (shortfalls / max(shortfalls.max(), 4 * smallest_gain)) ** 2
    return weights / float(weights.sum())


def profile_distance(one: Floats, other: Floats) -> float:
    """How unlike two opponents are, from tables with a row for each measure of the incumbent's games against them.

    It is the root mean square of the measures' differences, in standard errors, so about 1 for two that play alike.
    """
    first, second = (_row_moments(each) for each in (one, other))
    differences, errors = (first[0] - second[0]) ** 2, first[1] + second[1]
    known = ~np.isnan(differences) & (differences + errors > 0)
    squares = np.minimum(differences[known] / np.maximum(errors[known], 1e-300), 25)
    return math.sqrt(squares.mean()) if squares.size else 0.0


def _row_moments(table: Floats) -> tuple[Floats, Floats]:
    rows = [Means.of(row[None]) for row in table]
    means = np.array([each.means[0] if each.counts[0] > 1 else np.nan for each in rows])
    return means, np.array([each.errors_squared[0] for each in rows])


def most_worthwhile(weights: Floats, profiles: Sequence[Floats], count: int) -> list[int]:
    """The places of up to so many opponents: the weightiest, but with less for each that is like one already chosen."""
    chosen: list[int] = []
    novelty = np.ones(len(weights))
    while len(chosen) < min(count, len(weights)):
        worth = weights * novelty
        worth[chosen] = -1
        chosen.append(best := int(worth.argmax()))
        distances = [profile_distance(profiles[best], each) for each in profiles]
        novelty = np.minimum(novelty, np.interp(distances, (ALIKE, UNLIKE), (0.1, 1)))
    return sorted(chosen)
