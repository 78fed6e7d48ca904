"""Defence in depth: a file of players strung between their own goal and the ball, whose head prods it on."""

from typing import Any

import numpy as np
from numba import njit

GOAL_X, GOAL_Y = 40.0, 400.0
SHARES = (0.08, 0.3, 0.55, 0.8, 1.0)  # of the way from the goal to the ball
LEAD_TICKS = (14.0, 12.0, 10.0, 8.0, 4.0)
BEHIND = 15.0
BRAKING_TICKS = 3.0


@njit
def place_in_file(view: Any, player: int) -> int:
    place = 0
    for other in range(5):
        place += (view.my_pos[other, 0], other) < (view.my_pos[player, 0], player)
    return place


@njit
def move(view: Any) -> Any:
    pushes = np.empty((5, 2))
    for player in range(5):
        place = place_in_file(view, player)
        ball_x = view.ball_pos[0] + LEAD_TICKS[place] * view.ball_vel[0] - BEHIND
        ball_y = view.ball_pos[1] + LEAD_TICKS[place] * view.ball_vel[1]
        x, y = GOAL_X + SHARES[place] * (ball_x - GOAL_X), GOAL_Y + SHARES[place] * (ball_y - GOAL_Y)
        pushes[player, 0] = x - view.my_pos[player, 0] - BRAKING_TICKS * view.my_vel[player, 0]
        pushes[player, 1] = y - view.my_pos[player, 1] - BRAKING_TICKS * view.my_vel[player, 1]
    return pushes
