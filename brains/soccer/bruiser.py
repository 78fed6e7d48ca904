"""Plays the man: three ram the opponents nearest the ball, while one keeps goal and one dribbles."""

from typing import Any

import numpy as np
from numba import njit

KEEPER, DRIBBLER = 0, 4
KEEPER_X, KEEPER_LOW, KEEPER_HIGH = 55.0, 235.0, 565.0
BEHIND = 18.0
LEAD_TICKS = 4.0


@njit
def opponent_by_nearness(view: Any, rank: int) -> int:
    gaps = np.empty(5)
    for opponent in range(5):
        dx, dy = view.opp_pos[opponent, 0] - view.ball_pos[0], view.opp_pos[opponent, 1] - view.ball_pos[1]
        gaps[opponent] = dx * dx + dy * dy
    for _ in range(rank):
        gaps[gaps.argmin()] = np.inf
    return int(gaps.argmin())


@njit
def target(view: Any, player: int) -> tuple[float, float]:
    x, y = view.ball_pos[0] + LEAD_TICKS * view.ball_vel[0], view.ball_pos[1] + LEAD_TICKS * view.ball_vel[1]
    if player == KEEPER:
        return KEEPER_X, min(max(y, KEEPER_LOW), KEEPER_HIGH)
    if player == DRIBBLER:
        return x - BEHIND, y
    victim = opponent_by_nearness(view, player - 1)
    at, going = view.opp_pos[victim], view.opp_vel[victim]
    return at[0] + LEAD_TICKS * going[0], at[1] + LEAD_TICKS * going[1]


@njit
def move(view: Any) -> Any:
    pushes = np.empty((5, 2))
    for player in range(5):
        x, y = target(view, player)
        pushes[player, 0] = x - view.my_pos[player, 0] - LEAD_TICKS * view.my_vel[player, 0]
        pushes[player, 1] = y - view.my_pos[player, 1] - LEAD_TICKS * view.my_vel[player, 1]
    return pushes
