"""A guard whose tactic depends on the tackle's alignment, and whose stance on the tackle's tactic."""

import math
from typing import Any

import numpy as np
from numba import njit

from sim.passrush.rules import AGILITY, POWER


@njit
def move(view: Any) -> Any:
    tactic = POWER if abs(view.opp_pos[0]) < 0.9 else AGILITY
    lead = 0.2 if view.opp_tactic == POWER else 0.4
    x, y = view.opp_pos[0] + lead * view.opp_vel[0], view.opp_pos[1] + lead * view.opp_vel[1]
    gap = 0.35 if view.engaged else 1.0 if view.can_engage else 2.5
    bearing = math.atan2(view.qb_pos[1] - y, -x)
    return np.array([tactic, x + gap * math.cos(bearing), y + gap * math.sin(bearing)])
