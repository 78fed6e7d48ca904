"""The nearest player chases the ball, and the other four stand before their goal."""

from typing import Any

import numpy as np
from numba import njit

WALL_X = 60.0
WALL_YS = (250.0, 350.0, 450.0, 550.0)
BRAKING_TICKS = 4.0


@njit
def nearest_to_ball(view: Any) -> int:
    nearest, least = 0, np.inf
    for player in range(5):
        dx, dy = view.ball_pos[0] - view.my_pos[player, 0], view.ball_pos[1] - view.my_pos[player, 1]
        if dx * dx + dy * dy < least:
            nearest, least = player, dx * dx + dy * dy
    return nearest


@njit
def move(view: Any) -> Any:
    pushes = np.empty((5, 2))
    chaser = nearest_to_ball(view)
    for player in range(5):
        if player == chaser:
            x, y = view.ball_pos[0], view.ball_pos[1]
        else:
            x = WALL_X - BRAKING_TICKS * view.my_vel[player, 0]
            y = WALL_YS[player - (player > chaser)] - BRAKING_TICKS * view.my_vel[player, 1]
        pushes[player, 0], pushes[player, 1] = x - view.my_pos[player, 0], y - view.my_pos[player, 1]
    return pushes
