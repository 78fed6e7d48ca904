"""Follows a free ball to an end of the pitch, crossing open space in single jumps."""

import math

import numpy as np

from sim.compiled import inlined
from sim.soccer import bodies
from sim.soccer.bodies import NO_LOSS, Body
from sim.soccer.rules import (
    BALL_RADIUS,
    DT,
    GOAL_DEPTH,
    PITCH_LENGTH,
    PITCH_WIDTH,
    POST_RADIUS,
    SUB_STEPS,
    VX,
    VY,
    X,
    Y,
)

END_ZONE = GOAL_DEPTH + POST_RADIUS + BALL_RADIUS  # farther from the ends, a ball meets only side walls


@inlined
def to_an_end(ball: Body, horizon: int) -> tuple[float, Body]:
    """The tick in which it is in a goal or an end wall turns it (else infinity), and the ball then."""
    if bodies.goal_of(ball):
        return 0.0, ball
    ball = bodies.capped_ball(ball)  # once is enough, since walls and posts keep its speed
    done, limit = 0.0, float(horizon) * SUB_STEPS
    while done < limit:
        jump = min(_open_sub_steps(ball), limit - done - 1)
        before = bodies.coasted(ball, jump * DT)
        ball, turned = bodies.sub_step(before, BALL_RADIUS, NO_LOSS)
        done += jump + 1
        if turned or bodies.goal_of(ball):
            return float(math.ceil(done / SUB_STEPS)), (ball if bodies.goal_of(ball) else before)
    return math.inf, ball


@inlined
def _open_sub_steps(ball: Body) -> float:
    """A whole number of sub-steps in which the ball is sure to meet nothing."""
    if not END_ZONE < ball[X] < PITCH_LENGTH - END_ZONE:
        return 0.0
    to_end = _ticks_within(ball[X], ball[VX], END_ZONE, PITCH_LENGTH - END_ZONE)
    to_side = _ticks_within(ball[Y], ball[VY], BALL_RADIUS, PITCH_WIDTH - BALL_RADIUS)
    return float(np.floor(max(min(to_end, to_side) / DT, 0.0)))


@inlined
def _ticks_within(place: float, speed: float, low: float, high: float) -> float:
    return ((high if speed > 0 else low) - place) / speed if speed != 0 else math.inf
