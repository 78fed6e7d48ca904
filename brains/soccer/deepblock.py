"""Sits deep and breaks: a keeper reads each shot, a sliding block clears long, and a poacher waits upfield."""

import math
from typing import Any

import numpy as np
from numba import njit

# Each part of the team waits on a line, and leaves it only for a ball that it can meet within its range.
KEEPER_X, KEEPER_RANGE = 45.0, 255.0
BLOCK_DEPTH, BLOCK_RANGE, BLOCK_GAP, BLOCK_SLIDE = 430.0, 800.0, 145.0, 0.27
POACHER_X, POACHER_RANGE = 1200.0, 730.0
STRIDE, STRETCH = 7.4, 35.0  # a player reaches this far for each tick, and this much further
BACKTRACK = 22.0  # going further back than this for the ball would knock it the wrong way
OFFSET, LEAN, URGENCY = 25.0, 0.034, 1.24
KEEPER, ANCHOR, POACHER = 0, 2, 4  # the block is the anchor and a player on each side of it
MIDDLE, HALF_PLAY, HALF_GUARD, TARGET_X = 400.0, 394.0, 175.0, 1799.0
FORESIGHT, SETTLING = 60, 3.5  # ticks


@njit(forceinline=True)
def ball_y(y: float, vy: float, ticks: float) -> float:
    """Between two side walls, the ball traces a triangle wave."""
    phase = (y + vy * ticks - MIDDLE + HALF_PLAY) / (4 * HALF_PLAY)
    return MIDDLE + HALF_PLAY * (1 - 4 * abs(phase - math.floor(phase) - 0.5))


@njit
def move(view: Any) -> Any:
    x, y, vx, vy = view.ball_pos[0], view.ball_pos[1], view.ball_vel[0], view.ball_vel[1]
    wanted = np.empty((5, 2))  # velocities
    clearer, clear_by, clearance = -1, FORESIGHT, (0.0, 0.0)
    for man in range(5):
        px, py = view.my_pos[man, 0], view.my_pos[man, 1]
        line, low, high = BLOCK_DEPTH, 0.0, BLOCK_RANGE
        if man == KEEPER:
            line, high = KEEPER_X, KEEPER_RANGE
        elif man == POACHER:
            line, low, high = POACHER_X, POACHER_RANGE, TARGET_X
        else:
            line = min(line, max(x - BLOCK_GAP, KEEPER_X))  # the block retreats before the ball
        crossing = ball_y(y, vy, max((line - x) / vx, 0.0) if vx < -1 else 0.0) - MIDDLE
        if man == KEEPER:
            across = min(max(crossing, -HALF_GUARD), HALF_GUARD)
        else:
            across = BLOCK_SLIDE * crossing + (man != POACHER) * (man - ANCHOR) * BLOCK_GAP
        wanted[man, 0], wanted[man, 1] = (line - px) / SETTLING, (MIDDLE + across - py) / SETTLING

        tick = 1
        while tick < (FORESIGHT if man == POACHER else clear_by):
            meet_x, meet_y = x + vx * tick, ball_y(y, vy, tick)
            run = (meet_x - px) ** 2 + (meet_y - py) ** 2
            if max(low, px - BACKTRACK) < meet_x < high and run < (STRIDE * tick + STRETCH) ** 2:
                # Lean against the ball's sideways drift, so that it leaves towards their goal.
                drift = ball_y(y, vy, tick + 1) - meet_y
                slope = (MIDDLE - meet_y) / (TARGET_X + OFFSET - meet_x) - LEAN * drift
                back = OFFSET / math.sqrt(1 + slope * slope)
                dash = (meet_x - back - px) * URGENCY / tick, (meet_y - back * slope - py) * URGENCY / tick
                if man == POACHER:
                    wanted[man, 0], wanted[man, 1] = dash
                else:  # only the quickest clears, so that the rest keep their shape
                    clearer, clear_by, clearance = man, tick, dash
                break
            tick += 1 + tick // 8
    for man in range(5):
        going = clearance if man == clearer else (wanted[man, 0], wanted[man, 1])
        wanted[man, 0], wanted[man, 1] = going[0] - view.my_vel[man, 0], going[1] - view.my_vel[man, 1]
    return wanted
