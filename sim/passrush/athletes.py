"""What a player's attributes and tactic come to, and the odds of an engagement."""

import math
from typing import NamedTuple

import numpy as np

from sim.compiled import inlined
from sim.passrush.adjustable import PassRushRules
from sim.passrush.rules import TACKLE, TACTICS

FACTORS = np.array(TACTICS)
HEAVIEST = 360.0  # the weight that counts as a rating of 100


class Athlete(NamedTuple):
    """A player's abilities under one tactic."""

    weight: float
    contest: float
    power: float
    shuffle: float  # yards a second, sideways or backwards while engaged
    top_speed: float
    acceleration: float


@inlined
def athlete(rules: PassRushRules, side: int, tactic: int) -> Athlete:
    strength, technique, speed, weight = (
        (rules.tackle_strength, rules.tackle_technique, rules.tackle_speed, rules.tackle_weight)
        if side == TACKLE
        else (rules.guard_strength, rules.guard_technique, rules.guard_speed, rules.guard_weight)
    )
    return Athlete(
        weight,
        0.3 * strength + 0.4 * technique + 0.2 * (100 * weight / HEAVIEST) + 0.1 * speed,
        (0.5 * strength + 0.12 * weight) * FACTORS[tactic, 0],
        (0.5 + 0.01 * speed) * FACTORS[tactic, 1],
        (2 + 0.03 * speed) * FACTORS[tactic, 2],
        2400 / weight,
    )


@inlined
def guards_odds(tackle: Athlete, guard: Athlete) -> float:
    """The chance that the guard wins a contest."""
    return guard.contest / (guard.contest + tackle.contest)


@inlined
def risk(checked: float, age: float, timescale: float) -> float:
    """The chance that a check resolves the engagement. The chances of lasting multiply to exp(-(age / timescale)²)."""
    return 1 - math.exp((checked * checked - age * age) / (timescale * timescale))
