"""A line across the pitch, one player to a lane, that stays behind the ball and sweeps it forward."""

from typing import Any

import numpy as np
from numba import njit

LANE_YS = (100.0, 400.0, 250.0, 700.0, 550.0)
HALF_LANE = 95.0
DEEPEST_X = 50.0
STAND_OFF = 130.0
LEAD_TICKS = 8.0
BRAKING_TICKS = 3.0


@njit
def target(view: Any, player: int) -> tuple[float, float]:
    x, y = view.ball_pos[0] + LEAD_TICKS * view.ball_vel[0], view.ball_pos[1] + LEAD_TICKS * view.ball_vel[1]
    lane = LANE_YS[player]
    if abs(y - lane) < HALF_LANE and view.my_pos[player, 0] < view.ball_pos[0]:
        return x, y
    return max(x - STAND_OFF, DEEPEST_X), lane


@njit
def move(view: Any) -> Any:
    pushes = np.empty((5, 2))
    for player in range(5):
        x, y = target(view, player)
        pushes[player, 0] = x - view.my_pos[player, 0] - BRAKING_TICKS * view.my_vel[player, 0]
        pushes[player, 1] = y - view.my_pos[player, 1] - BRAKING_TICKS * view.my_vel[player, 1]
    return pushes
