"""Races of many players to many free balls, in closed form and 16 at a time."""

import math
from typing import NamedTuple

import numpy as np
from numba import float64, int64

from sim.arena import Floats, Ints
from sim.compiled import inlined, kernel, reads
from sim.network_format import Singles
from sim.simd import Vector, any_lane, floor, load, maximum, minimum, splat, sqrt, store, where
from sim.simd_types import LANES
from sim.soccer import bodies, motion
from sim.soccer.bodies import TOUCHING, Body
from sim.soccer.motion import TINY, Bodies
from sim.soccer.rules import (
    BALL_RADIUS,
    BALL_TOP_SPEED,
    DT,
    GOAL_DEPTH,
    MOUTH_HIGH,
    MOUTH_LOW,
    PITCH_LENGTH,
    PITCH_WIDTH,
    PLAYER_TOP_SPEED,
    POST_RADIUS,
    TEAM_SIZE,
    VX,
    VY,
    X,
    Y,
)

ROWS = reads(2, layout="A")
USUAL_LAG = 3.0  # ticks, between a start from rest and a full turn
FOREVER = 10_000.0  # ticks
LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


class Race(NamedTuple):
    """Where balls are at some times, how far each team is from them then, and how their flights end."""

    x: Singles
    y: Singles
    ours: Singles
    theirs: Singles
    goal: Singles
    end_tick: Singles
    margin: Singles


@inlined
def _launched(balls: Floats, first: int) -> Bodies:
    """16 of the balls, within their top speed."""
    x, y, vx, vy = motion.rows_from(balls, first)
    vx, vy = motion.capped(vx, vy, BALL_TOP_SPEED)
    return x, y, vx, vy


@inlined
def _y_after(ball: Bodies, ticks: Vector) -> Vector:
    """The balls' y, folded at the side walls. On average a ball sinks half a sub-step into a wall."""
    low = BALL_RADIUS - abs(ball[VY]) * (DT / 2)
    round_trip = 2.0 * (PITCH_WIDTH - 2.0 * low)
    trips = (ball[Y] - low + ball[VY] * ticks) * (1.0 / round_trip)
    return low + round_trip * abs(trips - floor(trips + 0.5))


@inlined
def _place_after(ball: Bodies, ticks: Vector, goal: Vector, end_tick: Vector) -> tuple[Vector, Vector]:
    """The balls' x and y. Those that score stop on the goal line, and the rest bounce off the end walls."""
    ticks = where(goal == 0.0, ticks, minimum(ticks, end_tick))
    low = where(goal == 0.0, GOAL_DEPTH + BALL_RADIUS - abs(ball[VX]) * (DT / 2), 0.0)
    x = ball[X] + ball[VX] * ticks
    x = minimum(x, 2.0 * (PITCH_LENGTH - low) - x)
    return maximum(x, 2.0 * low - x), _y_after(ball, ticks)


@inlined
def _ending(ball: Bodies) -> tuple[Vector, Vector, Vector]:
    """The goal that each ball scores, when it reaches a goal line, and by how much it clears the posts there."""
    x, _, vx, vy = ball
    pace = abs(vx) + TINY
    to_line = where(vx > 0.0, PITCH_LENGTH - GOAL_DEPTH - x, x - GOAL_DEPTH)
    end_tick = minimum(maximum(to_line / pace, 0.0), FOREVER)
    post = (POST_RADIUS + BALL_RADIUS) * sqrt(vx * vx + vy * vy) / pace  # wider to a ball that comes at a slant
    margin = (MOUTH_HIGH - MOUTH_LOW) / 2 - post - abs(_y_after(ball, end_tick) - PITCH_WIDTH / 2)
    margin = where(end_tick < FOREVER, maximum(margin, -PITCH_WIDTH), -PITCH_WIDTH)
    return where(margin > 0.0, where(vx > 0.0, 1.0, -1.0), 0.0), end_tick, margin


@inlined
def _gap(player: Body, x: Vector, y: Vector, ticks: Vector) -> Vector:
    """How far short of touching balls at these places the player is, after running straight for so many ticks."""
    dx, dy, lag = x - player[X], y - player[Y], minimum(ticks, USUAL_LAG)
    way_x, way_y = dx - player[VX] * lag, dy - player[VY] * lag
    scale = PLAYER_TOP_SPEED / sqrt(way_x * way_x + way_y * way_y + TINY)
    turn_x, turn_y = way_x * scale - player[VX], way_y * scale - player[VY]
    lag = motion.lag(sqrt(turn_x * turn_x + turn_y * turn_y), ticks)
    dx, dy = dx - player[VX] * lag, dy - player[VY] * lag
    return sqrt(dx * dx + dy * dy) - PLAYER_TOP_SPEED * (ticks - lag) - TOUCHING


@inlined
def _nearest(players: Floats, absent: Vector, x: Vector, y: Vector, drift: Vector) -> Vector:
    """The distance from each place to the nearest of the players, who have coasted for `drift` ticks."""
    nearest = splat(math.inf)
    for row in range(len(players)):
        dx, dy = players[row, X] + players[row, VX] * drift - x, players[row, Y] + players[row, VY] * drift - y
        nearest = minimum(where(absent == row, math.inf, dx * dx + dy * dy), nearest)
    return sqrt(nearest)


@kernel(ROWS, ROWS, reads(1, int64, "A"), reads(1, int64, "A"), reads(1, layout="A"), float64, allocates=True)
def race(players: Floats, balls: Floats, ticks: Ints, who: Ints, times: Floats, inertia: float) -> Race:
    """Follow N balls, as from `try_runs`, and measure how far each team is from each at S times.

    Ball n leaves balls[n] at ticks[n] (int64), and player who[n] is left out of its race (-1 for nobody).
    times (S,) count from then. By tick t a player is taken to have coasted for inertia * t / (inertia + t)
    ticks. With an inertia of 4, it can get about 7.5 * t * t / (t + 4) from there, and touches from 32 away.
    Returns a named tuple of float32 arrays, ready for `sim.simd.load`. (S, N): the ball's `x` and `y`, and the
    distances `ours` and `theirs` to the nearest of players[:5] and of the rest. (N,): `end_tick`, how long it
    takes to reach the goal line ahead of it; `margin`, the pixels by which it clears the posts there, negative
    for a miss; and `goal`, +1 or -1 if it clears them, when it stops there, else 0.
    Posts are not bounced off. After 60 ticks, 95% of balls are within 6 pixels of `advance`, and 99% have its goal.
    """
    count = len(balls)
    if players.shape[1] != 4 or balls.shape[1] != 4 or not inertia >= 0:
        raise ValueError("race: players must be (P, 4), balls (N, 4), and inertia at least 0")
    if len(ticks) != count or len(who) != count:
        raise ValueError("race: ticks and who must be (N,)")
    grids, ends = np.empty((4, len(times), count), np.float32), np.empty((3, count), np.float32)
    our_team, their_team = players[:TEAM_SIZE], players[TEAM_SIZE:]
    for first in range(0, count, LANES):
        ball, start, absent = _launched(balls, first), load(ticks, first), load(who, first)
        ending = goal, end_tick, _ = _ending(ball)
        for part in range(3):
            store(ends[part], first, ending[part])
        for sample in range(len(times)):
            x, y = _place_after(ball, splat(times[sample]), goal, end_tick)
            elapsed = start + times[sample]
            drift = inertia * elapsed / (inertia + elapsed + TINY)
            store(grids[0, sample], first, x)
            store(grids[1, sample], first, y)
            store(grids[2, sample], first, _nearest(our_team, absent, x, y, drift))
            store(grids[3, sample], first, _nearest(their_team, absent - TEAM_SIZE, x, y, drift))
    return Race(grids[0], grids[1], grids[2], grids[3], ends[0], ends[1], ends[2])


@kernel(ROWS, ROWS, int64, allocates=True)
def arrival_ticks(players: Floats, balls: Floats, horizon: int) -> Floats:
    """About the first tick in which each of P players can touch each of N free balls (N, 4), as (P, N).

    It is inf if the ball scores or `horizon` ticks pass first. 97% are within a tick of the best straight
    run. Unlike `earliest_touches`, it pays for turning and is no bound.
    """
    if players.shape[1] != 4 or balls.shape[1] != 4:
        raise ValueError("arrival_ticks: players must be (P, 4), and balls (N, 4)")
    arrivals = np.empty((len(players), len(balls)))
    for first in range(0, len(balls), LANES):
        ball = _launched(balls, first)
        goal, end_tick, _ = _ending(ball)
        last_tick = where(goal == 0.0, horizon, minimum(end_tick + 1.0, horizon))
        for row in range(len(players)):
            player, arrival = bodies.load(players, row), splat(math.inf)
            for tick in range(1, horizon + 1):
                is_open = (arrival == math.inf) & (last_tick >= tick)
                if not any_lane(is_open):
                    break
                x, y = _place_after(ball, splat(tick), goal, end_tick)
                arrival = where(is_open & (_gap(player, x, y, splat(tick)) <= 0.0), tick, arrival)
            store(arrivals[row], first, arrival)
    return arrivals


@kernel(ROWS, ROWS, allocates=True)
def path_gaps(players: Floats, path: Floats) -> Singles:
    """How many pixels short of the ball each player is at each tick, if it runs straight there, as float32 (P, T + 1).

    At 0 or less it can touch the ball by then. It is the measure behind `arrival_ticks`, for one path.
    """
    if players.shape[1] != 4 or path.shape[1] != 4:
        raise ValueError("path_gaps: players must be (P, 4), and path (T + 1, 4)")
    gaps = np.empty((len(players), len(path)), np.float32)
    for first in range(0, len(path), LANES):
        x, y, _, _ = motion.rows_from(path, first)
        ticks = load(LANE_NUMBERS, 0) + first
        for row in range(len(players)):
            store(gaps[row], first, _gap(bodies.load(players, row), x, y, ticks))
    return gaps
