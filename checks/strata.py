"""The mean of several groups of samples, such as one brain's games against each of several opponents."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from checks.intervals import TAIL, Estimate, t_quantile


def stratified_mean(groups: Sequence[NDArray[np.float64]]) -> Estimate:
    """The mean of independent groups' means, with a 95% interval from the spread within each.

    Every sample counts, and differences between the groups do not widen it. Its degrees of freedom are Satterthwaite's.
    """
    mean, count = float(np.mean([group.mean() for group in groups])), sum(map(len, groups))
    if any(len(group) < 2 for group in groups):
        return Estimate(mean, None, count)
    variances = np.array([group.var(ddof=1) / len(group) for group in groups])
    if not variances.any():
        return Estimate(mean, 0.0, count)
    shares = variances / variances.sum()
    freedom = 1 / sum(share**2 / (len(group) - 1) for share, group in zip(shares, groups, strict=True))
    error = math.sqrt(variances.sum()) / len(groups)
    return Estimate(mean, t_quantile(round(freedom) + 1, TAIL) * error, count)
