"""Compares the arms of a study. The unit of evidence is the line: more games never stand in for more lines."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from checks.intervals import TAIL, Estimate, average, difference, estimate, widened


@dataclass(frozen=True)
class Contrast:
    arm: str
    baseline: str
    difference: Estimate
    has_enough_lines: bool

    @property
    def is_clear(self) -> bool:
        return self.has_enough_lines and (self.difference.low > 0 or self.difference.high < 0)


def fewest_lines(arms: int) -> int:
    """In each arm, for any claim. That is 3 for two arms, and 4 for three or four.

    Where a line either finds a design or does not, all n of one arm can find it and none of an identical arm. No
    interval sees that luck, which has a chance of up to 2 / 4^n for each pair.
    """
    return math.ceil(math.log(math.comb(arms, 2) / TAIL, 4))


def arm_score(lines: Sequence[Estimate]) -> Estimate:
    """From each line's score. Lines that share a brain share its games, so their agreement cannot hide that noise."""
    between, games = estimate([each.mean for each in lines]), average(list(dict.fromkeys(lines)))
    return replace(between, margin=None if between.margin is None else max(between.margin, games.margin or 0))


def contrasts(arms: Mapping[str, Sequence[Estimate]]) -> list[Contrast]:
    """Every pair, with intervals that hold together 95% of the time.

    Each arm's margin has its own degrees of freedom (Banerjee's interval), which stays safe when one arm varies more.
    """
    pairs = list(itertools.combinations(arms, 2))
    scores = {name: widened(arm_score(lines), len(pairs)) for name, lines in arms.items()}
    return [
        Contrast(b, a, difference(scores[b], scores[a]), min(len(arms[a]), len(arms[b])) >= fewest_lines(len(arms)))
        for a, b in pairs
    ]
