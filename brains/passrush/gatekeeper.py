"""A guard that imagines the rest of the rep from several spots in the tackle's way."""

from typing import Any

import numpy as np
from numba import njit

from sim.passrush.lookahead import blocking_spot, sack_chance
from sim.passrush.rules import GUARD, POWER

SPOTS = ((0.6, 0.3), (0.1, 0.25), (1.5, 0.45), (3.0, 0.4))  # gap and lead


@njit
def move(view: Any) -> Any:
    seed, best, least = int(view.rng.random() * 1e12), np.zeros(3), 2.0
    for gap, lead in SPOTS:
        x, y = blocking_spot(view.state, gap, lead)
        option = np.array([POWER, x, y])
        chance = sack_chance(view.state, GUARD, option, 2, POWER, 4, seed)
        if chance < least:
            best, least = option, chance
    return best
