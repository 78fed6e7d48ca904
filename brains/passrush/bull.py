"""A tackle that drives through the guard's chest, and runs for the quarterback once free."""

from typing import Any

import numpy as np
from numba import njit

from sim.passrush.rules import POWER


@njit
def move(view: Any) -> Any:
    x, y = view.qb_pos[0], view.qb_pos[1]
    if view.engaged:
        x, y = 0.7 * x + view.opp_pos[0] - 0.7 * view.my_pos[0], 0.7 * y + view.opp_pos[1] - 0.7 * view.my_pos[1]
    return np.array([POWER, x, y])
