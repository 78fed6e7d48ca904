"""Aims by geometry: each works out which side of the ball to hit for a shot, and heads it off there."""

import math
from typing import Any

import numpy as np
from numba import njit

GOAL_X, GOAL_Y = 1799.0, 400.0
LOW_Y, HIGH_Y, NEAR_X, FAR_X = 8.0, 792.0, 28.0, 1771.0  # where the ball's centre turns
SHOT_SPEED = 20.0
CUE_OFFSET = 19.0  # well inside touching distance, so that a near miss still connects
RUNNING_SPEED, TURNING, SLACK = 8.0, 0.9, 16.0  # a hopeful idea of how far a run goes, and how far it bends
SQUARELY = 0.2  # the least cosine between the approach and the line of the cue
LONGEST_RUN = 80
LENGTHENING = 0.15  # distant meetings are tried less finely
HURRY = 1.9
HOME_X = 55.0
SHARES = (0.05, 0.33, 0.62, 0.9, 1.15)  # of the way from home to the ball, while waiting
WAITING_LEAD, BRAKING_TICKS = 10.0, 4.0


@njit(forceinline=True)
def folded(place: float, low: float, high: float) -> tuple[float, float]:
    """Where a straight run to `place` ends after a cushion, and -1 if that turned it round."""
    if place < low:
        return 2 * low - place, -1.0
    return (2 * high - place, -1.0) if place > high else (place, 1.0)


@njit(forceinline=True)
def cue(view: Any, ticks: float) -> tuple[float, float, float, float]:
    """A contact changes the ball's velocity along the line of centres, so stand opposite the change."""
    x, turn_x = folded(view.ball_pos[0] + ticks * view.ball_vel[0], NEAR_X, FAR_X)
    y, turn_y = folded(view.ball_pos[1] + ticks * view.ball_vel[1], LOW_Y, HIGH_Y)
    scale = SHOT_SPEED / (math.sqrt((GOAL_X - x) ** 2 + (GOAL_Y - y) ** 2) + 1e-9)
    dx, dy = (
        (GOAL_X - x) * scale - turn_x * view.ball_vel[0],
        (GOAL_Y - y) * scale - turn_y * view.ball_vel[1],
    )
    scale = CUE_OFFSET / (math.sqrt(dx * dx + dy * dy) + 1e-9)
    return x - dx * scale, y - dy * scale, dx, dy


@njit(forceinline=True)
def can_run(dx: float, dy: float, vx: float, vy: float, ticks: float) -> bool:
    bend = (dx - vx * ticks) ** 2 + (dy - vy * ticks) ** 2
    near = dx * dx + dy * dy < (RUNNING_SPEED * ticks + SLACK) ** 2
    return near and bend < (TURNING * ticks * (ticks + 1) + SLACK) ** 2


@njit(forceinline=True)
def is_square(vx: float, vy: float, cue_x: float, cue_y: float) -> bool:
    return vx * cue_x + vy * cue_y > SQUARELY * math.sqrt((vx * vx + vy * vy) * (cue_x**2 + cue_y**2))


@njit(forceinline=True)
def push(view: Any, player: int) -> tuple[float, float]:
    at, going, ticks = view.my_pos[player], view.my_vel[player], 1.0
    while ticks < LONGEST_RUN:
        x, y, cue_x, cue_y = cue(view, ticks)
        dx, dy = x - at[0], y - at[1]
        closing_x, closing_y = dx / ticks - view.ball_vel[0], dy / ticks - view.ball_vel[1]
        if can_run(dx, dy, going[0], going[1], ticks) and is_square(closing_x, closing_y, cue_x, cue_y):
            return HURRY * dx - going[0] * ticks, HURRY * dy - going[1] * ticks
        ticks += 1 + LENGTHENING * ticks
    x, y, _, _ = cue(view, WAITING_LEAD)
    x, y = HOME_X + SHARES[player] * (x - HOME_X), GOAL_Y + (1 + 2 * SHARES[player]) / 3 * (y - GOAL_Y)
    return x - at[0] - BRAKING_TICKS * going[0], y - at[1] - BRAKING_TICKS * going[1]


@njit
def move(view: Any) -> Any:
    pushes = np.empty((5, 2))
    for player in range(5):
        pushes[player, 0], pushes[player, 1] = push(view, player)
    return pushes
