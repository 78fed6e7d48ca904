"""A quick guard that gives ground while it has any, and keeps the rush in front."""

from typing import Any

import numpy as np
from numba import njit

from sim.passrush.rules import SPEED


@njit
def move(view: Any) -> Any:
    x, y = view.opp_pos[0] + 0.4 * view.opp_vel[0], view.opp_pos[1] + 0.4 * view.opp_vel[1]
    share = 0.05 if view.engaged else 0.35 if view.can_engage else 0.6
    return np.array([SPEED, (1 - share) * x, y + share * (view.qb_pos[1] - y)])
