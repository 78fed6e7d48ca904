"""A yardstick that decides as ai-soccer's DefendersAndAttackers does (strategy by eparkinson, MIT)."""

import math
from typing import Any

import numpy as np
from numba import njit

BASES = ((100.0, 200.0), (180.0, 600.0), (600.0, 300.0), (600.0, 500.0))
STRIKER = 4
RETREAT = (-1.0, 0.0)
WIDTH = 800.0


@njit(forceinline=True)
def crossing(view: Any, line_x: float) -> float:
    """The y at which the ball will cross a line, bouncing off the side walls."""
    y = view.ball_pos[1]
    if view.ball_vel[0] != 0:
        y += view.ball_vel[1] * abs((view.ball_pos[0] - line_x) / view.ball_vel[0])
        y = abs(y - 2 * WIDTH * np.rint(y / (2 * WIDTH)))
    return float(np.trunc(y))


@njit(forceinline=True)
def push(view: Any, player: int) -> tuple[float, float]:
    x, y = view.my_pos[player, 0], view.my_pos[player, 1]
    dx, dy = view.ball_pos[0] - x, view.ball_pos[1] - y
    behind = x < view.ball_pos[0] - 5
    if player == STRIKER or 25 < math.sqrt(dx * dx + dy * dy) < 100 * (player + 1):
        return (dx, dy) if behind else RETREAT
    base_x, base_y = BASES[player]
    if view.ball_vel[0] > 0:
        return base_x - x, base_y - y
    return (base_x - 15 - x, crossing(view, base_x) - y) if behind else RETREAT


@njit
def move(view: Any) -> Any:
    pushes = np.empty((5, 2))
    for player in range(5):
        pushes[player, 0], pushes[player, 1] = push(view, player)
    return pushes
