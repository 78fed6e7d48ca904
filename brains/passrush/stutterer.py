"""A tackle with a random tactic, which goes against the guard's momentum."""

from typing import Any

import numpy as np
from numba import njit


@njit
def move(view: Any) -> Any:
    tactic = np.floor(3 * view.rng.random())
    depth_to_go = view.qb_pos[1] - view.my_pos[1]
    is_blocked = view.engaged or (view.can_engage and view.opp_pos[1] > view.my_pos[1] + 0.5)
    sway = 0.0
    if is_blocked and depth_to_go > 2:
        lean = view.my_pos[0] - view.opp_pos[0] - 0.4 * view.opp_vel[0]
        sway = 0.6 * depth_to_go * np.sign(lean)
    return np.array([tactic, sway, view.qb_pos[1]])
