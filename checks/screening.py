"""Estimates the effects of many parameters from games in which all of them were moved at once."""

import math

import numpy as np
from numpy.typing import NDArray

from checks.intervals import TAIL, Estimate, t_quantile

MAX_GROUPS = 32  # that are left out in turn


def main_effects(signs: NDArray[np.float64], differences: NDArray[np.float64]) -> list[Estimate]:
    """For each parameter, the score at its high value less the score at its low one, with a 95% interval.

    `signs` is (blocks, pairs, parameters), with 1 for high and -1 for low. `differences` is (blocks, pairs): the score
    at those values less the score at their opposites. The pairs of one block share their seeds, so the least-squares
    fit gets its interval from a jackknife over whole blocks.
    """
    blocks, _, parameters = signs.shape

    def fit(chosen: NDArray[np.int_]) -> NDArray[np.float64]:
        return np.linalg.lstsq(signs[chosen].reshape(-1, parameters), differences[chosen].ravel())[0].astype(float)

    every, count = np.arange(blocks), min(blocks, MAX_GROUPS)
    partial = np.array([fit(np.setdiff1d(every, group)) for group in np.array_split(every, count)])
    margins = t_quantile(count, TAIL) * math.sqrt(count - 1) * partial.std(axis=0)
    return [Estimate(float(mean), float(margin), count) for mean, margin in zip(fit(every), margins, strict=True)]
