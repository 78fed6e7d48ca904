"""An agile tackle that works round the guard's open shoulder."""

import math
from typing import Any

import numpy as np
from numba import njit

from sim.passrush.rules import AGILITY


@njit
def move(view: Any) -> Any:
    to_x, to_y = view.qb_pos[0] - view.my_pos[0], view.qb_pos[1] - view.my_pos[1]
    guard_x, guard_y = view.opp_pos[0] - view.my_pos[0], view.opp_pos[1] - view.my_pos[1]
    if to_x * guard_x + to_y * guard_y <= 0.3 * math.hypot(to_x, to_y):
        return np.array([AGILITY, view.qb_pos[0], view.qb_pos[1]])
    side = 1.2 if guard_x * to_y - guard_y * to_x > 0 else -1.2
    return np.array([AGILITY, view.opp_pos[0] - side * guard_y, view.opp_pos[1] + side * guard_x])
