"""Bounds on how soon a lone player can get to the ball, or to a wall or post."""

import math

import numpy as np

from sim.arena import Floats
from sim.compiled import inlined
from sim.soccer import bodies
from sim.soccer.bodies import TOUCHING, Body
from sim.soccer.rules import (
    BALL_TOP_SPEED,
    DT,
    GOAL_DEPTH,
    PITCH_LENGTH,
    PITCH_WIDTH,
    PLAYER_RADIUS,
    PLAYER_TOP_SPEED,
    POST_RADIUS,
    SUB_STEPS,
    TOP_ACCELERATION,
    VX,
    VY,
    X,
    Y,
)
from sim.vectors import capped

END_ZONE = GOAL_DEPTH + POST_RADIUS + PLAYER_RADIUS  # farther from the ends, a player meets only side walls
TURNING_TICKS = PLAYER_TOP_SPEED / TOP_ACCELERATION  # roughly how long a player's velocity still matters
ROUNDING = 1e-6
BOUNCE_SLACK = 2 * BALL_TOP_SPEED  # a post and a wall in one sub-step can move a body farther than its speed


@inlined
def ticks_in_play(path: Floats) -> int:
    """How many ticks of the path start with the ball outside the goals."""
    ticks = len(path) - 1
    while ticks > 0 and bodies.goal_of(bodies.load(path, ticks - 1)):
        ticks -= 1
    return ticks


@inlined
def ticks_from_ends(player: Body) -> float:
    """A whole number of ticks in which the player is sure to meet no end wall or post."""
    return _ticks_short_of(min(player[X], PITCH_LENGTH - player[X]) - END_ZONE)


@inlined
def _ticks_from_sides(player: Body) -> float:
    return _ticks_short_of(min(player[Y], PITCH_WIDTH - player[Y]) - PLAYER_RADIUS)


@inlined
def _ticks_short_of(distance: float) -> float:
    return float(np.floor(max(distance - ROUNDING, 0.0) / PLAYER_TOP_SPEED))


@inlined
def in_range(player: Body, path: Floats, tick: int) -> bool:
    """A cheap test that every touch in this tick passes."""
    dx, dy = path[tick - 1, X] - player[X], path[tick - 1, Y] - player[Y]
    farthest = TOUCHING + PLAYER_TOP_SPEED * tick + BALL_TOP_SPEED + BOUNCE_SLACK
    return bool(dx * dx + dy * dy <= farthest * farthest)


@inlined
def earliest_tick(player: Body, path: Floats, ticks: int) -> float:
    """A lower bound on the tick of the player's first touch, or infinity if the ball stays out of reach."""
    vx, vy = capped(player[VX], player[VY], PLAYER_TOP_SPEED)
    player, free = (player[X], player[Y], vx, vy), min(ticks_from_ends(player), _ticks_from_sides(player))
    speed = math.sqrt(vx * vx + vy * vy)
    for tick in range(1, ticks + 1):
        if in_range(player, path, tick) and _could_touch(player, speed, free, path, tick):
            return float(tick)
    return math.inf


@inlined
def _could_touch(player: Body, speed: float, free: float, path: Floats, tick: int) -> bool:
    """Whether the player can draw level with the ball along one direction, as a touch needs along all."""
    ball = bodies.capped_ball(bodies.load(path, tick - 1))
    ux, uy = _direction(bodies.coasted(player, min(tick - DT, TURNING_TICKS)), bodies.coasted(ball, DT))
    towards = ux * player[VX] + uy * player[VY]
    gained = _most_gained(towards, speed, free, tick - 1.0)
    stride = (_most_gained(towards, speed, free, float(tick)) - gained) * DT
    for _ in range(SUB_STEPS):
        gap = ux * (ball[X] - player[X]) + uy * (ball[Y] - player[Y]) - gained
        closed = stride - (ux * ball[VX] + uy * ball[VY]) * DT
        if gap - max(closed, 0.0) <= TOUCHING + ROUNDING:
            return True
        ball, gained = bodies.ball_sub_step(ball), gained + stride
    return False


@inlined
def _direction(start: Body, end: Body) -> tuple[float, float]:
    dx, dy = end[X] - start[X], end[Y] - start[Y]
    scale = 1 / (math.sqrt(dx * dx + dy * dy) + ROUNDING**2)
    return dx * scale, dy * scale


@inlined
def _most_gained(towards: float, speed: float, free: float, ticks: float) -> float:
    """The most ground that a player gains along one direction.

    After the `free` ticks, a bounce may have turned all of its speed that way.
    """
    before = min(free, ticks)
    return _sprint(towards, before) + _sprint(speed, ticks) - _sprint(speed, before)


@inlined
def _sprint(speed: float, ticks: float) -> float:
    """The distance run in a line from this speed, at full acceleration."""
    rising = min(ticks, float(np.floor(max(PLAYER_TOP_SPEED - speed, 0.0) * (1 / TOP_ACCELERATION))))
    return rising * (speed + TOP_ACCELERATION * (rising + 1) / 2) + (ticks - rising) * PLAYER_TOP_SPEED
