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
