"""A guard that draws a new tactic and new distances at each snap, so that no two reps look alike."""

from typing import Any

import numpy as np
from numba import njit

from sim.passrush.lookahead import blocking_spot


@njit
def move(view: Any) -> Any:
    style = view.memory
    if view.time == 0:
        for trait in range(5):
            style[trait] = view.rng.random()
    gap = 0.1 + 0.5 * style[1] if view.engaged else 0.8 + 1.7 * style[2] + (1 - view.can_engage) * 1.5 * style[3]
    x, y = blocking_spot(view.state, gap, 0.25 + 0.3 * style[4])
    return np.array([np.floor(3 * style[0]), x, y])
