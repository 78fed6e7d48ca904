"""A fast tackle that runs a wide arc, and cuts in once it is level with the guard."""

from typing import Any

import numpy as np
from numba import njit

from sim.passrush.rules import SPEED


@njit
def move(view: Any) -> Any:
    if view.time == 0:
        view.memory[0] = 1.0 if view.my_pos[0] > 0 else -1.0
    if view.engaged or view.time > 2 or view.my_pos[1] > view.opp_pos[1] - 0.4:
        return np.array([SPEED, 0.0, view.qb_pos[1]])
    return np.array([SPEED, view.opp_pos[0] + 1.6 * view.memory[0], view.opp_pos[1] + 1])
