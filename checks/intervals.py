"""A mean and how far to trust it."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Estimate:
    mean: float
    margin: float | None  # half the interval's width; one sample gives none
    count: int

    @property
    def low(self) -> float:
        return -math.inf if self.margin is None else self.mean - self.margin

    @property
    def high(self) -> float:
        return math.inf if self.margin is None else self.mean + self.margin

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.margin is None else (self.low, self.high)

    def __str__(self) -> str:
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
    return Estimate(mean, t_quantile(count, 0.025) * float(values.std(ddof=1)) / math.sqrt(count), count)


def average(estimates: Sequence[Estimate]) -> Estimate:
    """Of independent estimates."""
    return _combined(estimates, [1 / len(estimates)] * len(estimates))


def difference(one: Estimate, other: Estimate) -> Estimate:
    """Of independent estimates."""
    return _combined((one, other), (1, -1))


def _combined(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    terms = list(zip(estimates, weights, strict=True))
    margins = [weight * each.margin for each, weight in terms if each.margin is not None]
    margin = math.hypot(*margins) if len(margins) == len(terms) else None
    return Estimate(sum(weight * each.mean for each, weight in terms), margin, sum(each.count for each in estimates))
