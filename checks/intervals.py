"""A mean and how far to trust it."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

TAIL, NORMAL_QUANTILE = 0.025, 1.959963984540054  # for 95%


@dataclass(frozen=True)
class Estimate:
    mean: float
    margin: float | None  # half the interval's width; one sample gives none
    count: int
    wilson: tuple[float, float] | None = None  # a win rate's interval, which is not centred on it
    is_forfeit: bool = False  # so its figure is only nominal

    @property
    def low(self) -> float:
        if self.wilson:
            return self.wilson[0]
        return -math.inf if self.margin is None else self.mean - self.margin

    @property
    def high(self) -> float:
        if self.wilson:
            return self.wilson[1]
        return math.inf if self.margin is None else self.mean + self.margin

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.margin is None else (self.low, self.high)

    def __str__(self) -> str:
        if self.is_forfeit:
            return "forfeit"
        if self.wilson:
            return f"{self.mean:.1f} ({self.low:.1f} to {self.high:.1f})"
        digits = 1 if self.margin is None or self.margin >= 0.25 else 2
        return f"{self.mean:+.{digits}f} ± " + ("?" if self.margin is None else f"{self.margin:.{digits}f}")


@functools.lru_cache
def t_quantile(count: int, tail: float) -> float:
    from scipy.special import stdtrit  # slow to import, and referees never need it

    return float(stdtrit(count - 1, 1 - tail))


def estimate(samples: Sequence[float] | NDArray[np.float64]) -> Estimate:
    """With Student's 95% interval."""
    values = np.asarray(samples, float)
    count, mean = len(values), float(values.mean())
    if count < 2:
        return Estimate(mean, None, count)
    return Estimate(mean, t_quantile(count, TAIL) * float(values.std(ddof=1)) / math.sqrt(count), count)


def mean_score(scores: Sequence[float] | NDArray[np.float64], trials: int = 0) -> Estimate:
    """If each score is the percentage won of so many independent trials, the interval is Wilson's."""
    share, count = float(np.mean(scores)) / 100, len(scores) * trials
    if not (count and 0 <= min(scores) <= max(scores) <= 100):
        return estimate(scores)
    weight = NORMAL_QUANTILE**2 / count
    centre = (share + weight / 2) / (1 + weight)
    half = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    bounds = 100 * max(min(centre - half, share), 0), 100 * min(max(centre + half, share), 1)
    return Estimate(100 * share, 100 * half, len(scores), bounds)


def widened(score: Estimate, claims: int) -> Estimate:
    """Student's interval, made wide enough that so many hold together."""
    if score.margin is None:
        return score
    return replace(score, margin=score.margin * t_quantile(score.count, TAIL / claims) / t_quantile(score.count, TAIL))


def average(estimates: Sequence[Estimate], weights: Sequence[float] | None = None) -> Estimate:
    """The mean of independent estimates, equally weighted by default."""
    weights = weights or [1] * len(estimates)
    return weighted_sum(estimates, [each / sum(weights) for each in weights])


def difference(one: Estimate, other: Estimate) -> Estimate:
    """The difference between two independent estimates."""
    return weighted_sum((one, other), (1, -1))


def weighted_sum(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """The sum of independent estimates, each times its weight."""
    terms = list(zip(estimates, weights, strict=True))
    margins = [weight * each.margin for each, weight in terms if each.margin is not None]
    margin = math.hypot(*margins) if len(margins) == len(terms) else None
    mean, bounds = sum(weight * each.mean for each, weight in terms), None
    if all(each.wilson for each in estimates):  # each side by itself, as Newcombe does
        ends = [sorted(weight * (end - each.mean) for end in (each.low, each.high)) for each, weight in terms]
        bounds = mean - math.hypot(*(below for below, _ in ends)), mean + math.hypot(*(above for _, above in ends))
    return Estimate(
        mean, margin, sum(each.count for each in estimates), bounds, any(each.is_forfeit for each in estimates)
    )
