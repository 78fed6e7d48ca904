"""Nobody defends: all five circle round behind the ball and shove it at the far goal."""

import math
from typing import Any

import numpy as np
from numba import njit

GOAL_X, GOAL_Y = 1799.0, 400.0
ORBIT = 80.0
LINED_UP = 0.3  # the cosine between a player's way to the ball and the ball's way to the goal
SPEED = 12.0


@njit(forceinline=True)
def unit(x: float, y: float) -> tuple[float, float]:
    length = math.sqrt(x * x + y * y) + 1e-9
    return x / length, y / length


@njit
def move(view: Any) -> Any:
    pushes = np.empty((5, 2))
    aim_x, aim_y = unit(GOAL_X - view.ball_pos[0], GOAL_Y - view.ball_pos[1])
    for player in range(5):
        dx, dy = view.ball_pos[0] - view.my_pos[player, 0], view.ball_pos[1] - view.my_pos[player, 1]
        way_x, way_y = unit(dx, dy)
        if way_x * aim_x + way_y * aim_y < LINED_UP:
            side = math.copysign(1.0, way_x * aim_y - way_y * aim_x)
            way_x, way_y = unit(dx - ORBIT * (aim_x + side * aim_y), dy - ORBIT * (aim_y - side * aim_x))
        pushes[player, 0] = SPEED * way_x - view.my_vel[player, 0]
        pushes[player, 1] = SPEED * way_y - view.my_vel[player, 1]
    return pushes
