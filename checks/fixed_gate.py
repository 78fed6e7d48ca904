"""The gate's test for a fixed pool: is a candidate better? It stops as soon as the paired scores allow."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from checks.intervals import t_quantile

Outcome = Literal["accepted", "rejected", "inconclusive"]

FIRST_LOOK = 8  # seeds
# The likelihood ratio grows only with the logarithm of a huge gain, so the first looks also try a plain t-test.
EARLY_SEEDS, EARLY_TAIL = 32, 0.001
# Wald's bounds, for what the early looks leave of a 5% chance of a false accept and a 10% chance of a miss.
FALSE_ACCEPTS, MISSES = 0.046, 0.096
ACCEPT_ABOVE, REJECT_BELOW = math.log((1 - MISSES) / FALSE_ACCEPTS), math.log(MISSES / (1 - FALSE_ACCEPTS))
# An edit that changes few games gives a run of zeros, which is no proof of a small variance. So the squared
# deviations count as at least those of this many seeds in which the two brains played unrelated games.
MIN_SPREAD = 16
# Between looks the evidence overshoots a bound by about this many deviations of one step (Siegmund has 0.583).
OVERSHOOT, MAX_OVERSHOOT = 0.4, 0.5


def looks(most_seeds: int) -> Iterator[int]:
    """How many seeds have been played at each look. The steps grow, since larger batches cost less a game."""
    seeds = FIRST_LOOK
    while seeds < most_seeds:
        yield seeds
        seeds += FIRST_LOOK * (1 + seeds // 128)
    yield max(most_seeds, FIRST_LOOK)


def judge(candidate: NDArray[np.float64], incumbent: NDArray[np.float64], smallest_gain: float) -> Outcome:
    """Each array has a score per seed. "inconclusive" asks for more seeds."""
    differences = candidate - incumbent
    seeds, gain = len(differences), float(differences.mean())
    unrelated_variance = float(candidate.var(ddof=1) + incumbent.var(ddof=1))
    spread = max(seeds * float(differences.var()), MIN_SPREAD * unrelated_variance, 1e-12 * smallest_gain**2)
    evidence = seeds / 2 * math.log((spread + seeds * gain**2) / (spread + seeds * (gain - smallest_gain) ** 2))
    overshoot = min(OVERSHOOT * smallest_gain * math.sqrt(FIRST_LOOK * seeds / spread), MAX_OVERSHOOT)
    margin = math.inf
    if seeds <= EARLY_SEEDS:
        margin = t_quantile(seeds, EARLY_TAIL) * math.sqrt(spread / (seeds - 1) / seeds)
    if evidence + overshoot >= ACCEPT_ABOVE or gain - margin > 0:
        return "accepted"
    return "rejected" if evidence - overshoot <= REJECT_BELOW or gain + margin < smallest_gain else "inconclusive"
