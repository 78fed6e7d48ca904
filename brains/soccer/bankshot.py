"""Plays wide and high: two pairs of wingers curl in behind the ball, and bank it off the side walls."""

import math
from typing import Any

import numpy as np
from numba import njit

CLOSING, LONGEST_LEAD = 11.3, 13.0  # a guess at how fast a chase closes, and the most ticks to lead it by
CUE, CURL, WIDEST_CURL = 26.0, 0.64, 30.0  # a player aims this far behind the ball, and further when off line
SPEED = 11.0  # more than a player has, so that it never eases off
DRIFT = 0.044  # how much of the ball's own motion a shot leans against
DIRECT_X = 1270.0
WRONG_SIDE, PACK = 2.25, 58.0  # being off line counts as distance, and wingers nearly as well placed join in
FLANK, HIGH_LEAD, LOW_SHARE = 210.0, 235.0, 0.7  # one pair waits ahead of the ball, and one behind it
LAST_X, LAST_SLIDE = 75.0, 0.57
# Points are complex numbers, measured from the middle of our goal.
ORIGIN, GOAL = 400j, 1799.0
CUSHION = 394.0  # how far from the middle the ball turns
LAST_MAN, HIGHEST_X, BRAKING_TICKS, TINY = 0, 1550.0, 4.0, 1e-9


@njit(forceinline=True)
def size(z: complex) -> float:
    return math.sqrt(z.real * z.real + z.imag * z.imag) + TINY


@njit(forceinline=True)
def attack(me: complex, ball: complex, roll: complex) -> tuple[float, complex]:
    """How hard it is for a player to play the ball, and the velocity that curls it in to do so."""
    spot = ball
    for _ in range(2):  # the lead depends on the distance, which depends on the lead
        spot = ball + roll * min(max(size(spot - me) - CUE, 0.0) / CLOSING, LONGEST_LEAD)
    wall = math.copysign(CUSHION, spot.imag)
    if abs(spot.imag) > CUSHION:
        spot, roll = spot.conjugate() + 2j * wall, roll.conjugate()
    # A bank shot is a straight one at the goal's reflection. Close in, it would be too steep.
    shot = GOAL + 2j * wall * (spot.real < DIRECT_X) - spot
    line = shot * (1 / size(shot)) - DRIFT * roll
    line *= 1 / size(line)
    seen = (me - spot) * line.conjugate()  # the real part is how far the player is past the ball
    askew = size(seen) + seen.real
    sidestep = math.copysign(WIDEST_CURL, seen.imag) if seen.real > 0 else 0.0
    swing = complex(-CUE - min(CURL * askew, WIDEST_CURL), sidestep)
    way = spot + swing * line - me
    if askew < CUE / 4:
        way += line * CUE / 2  # lined up, so follow through
    return size(seen) + WRONG_SIDE * askew, way * (SPEED / size(way))


@njit
def move(view: Any) -> Any:
    ball, roll = complex(view.ball_pos[0], view.ball_pos[1]) - ORIGIN, complex(view.ball_vel[0], view.ball_vel[1])
    pushes, efforts, easiest = np.empty((5, 2)), np.empty(5), math.inf
    for k in range(5):
        efforts[k], run = attack(complex(view.my_pos[k, 0], view.my_pos[k, 1]) - ORIGIN, ball, roll)
        pushes[k, 0], pushes[k, 1] = run.real - view.my_vel[k, 0], run.imag - view.my_vel[k, 1]
        easiest = min(easiest, efforts[k])
    for k in range(5):
        if efforts[k] > easiest + PACK * (k != LAST_MAN):
            depth = min(ball.real + HIGH_LEAD, HIGHEST_X) if k > 2 else LOW_SHARE * ball.real
            post = complex(depth, FLANK if k % 2 else -FLANK)
            if k == LAST_MAN:
                post = complex(LAST_X, LAST_SLIDE * ball.imag)
            pushes[k, 0] = post.real - (view.my_pos[k, 0] + BRAKING_TICKS * view.my_vel[k, 0])
            pushes[k, 1] = (post + ORIGIN).imag - (view.my_pos[k, 1] + BRAKING_TICKS * view.my_vel[k, 1])
    return pushes
