"""A tackle that imagines the rest of the rep for each way that it could go."""

import math
from typing import Any

import numpy as np
from numba import njit

from sim.passrush.lookahead import sack_chance
from sim.passrush.rules import POWER, SPEED, TACKLE

TURNS = (0.0, -0.45, 0.45, -0.95, 0.95)  # from the line to the quarterback, in radians


@njit
def move(view: Any) -> Any:
    bearing = math.atan2(view.qb_pos[1] - view.my_pos[1], -view.my_pos[0])
    seed, best, most = int(view.rng.random() * 1e12), np.zeros(3), -1.0
    for turn in TURNS:
        x, y = view.my_pos[0] + 3 * math.cos(bearing + turn), view.my_pos[1] + 3 * math.sin(bearing + turn)
        option = np.array([POWER if abs(view.my_pos[0]) < 0.9 else SPEED, x, y])
        chance = sack_chance(view.state, TACKLE, option, 2, POWER, 3, seed)
        if chance > most:
            best, most = option, chance
    return best
