"""Plays runs of several legs, 16 at a time, up to their first touch of the ball."""

import math
from typing import NamedTuple

import numpy as np
from numba import float32, int64

from sim.arena import Floats, Ints
from sim.compiled import inlined, kernel, reads, stack_array
from sim.network_format import Singles
from sim.simd import Vector, any_lane, load_whole, minimum, splat, sqrt, store_whole, where
from sim.simd_types import LANES
from sim.soccer import bodies, motion, reach
from sim.soccer.motion import Bodies
from sim.soccer.rules import (
    BALL_TOP_SPEED,
    PLAYER_RADIUS,
    PLAYER_TOP_SPEED,
    TOP_ACCELERATION,
    X,
    Y,
)
from sim.soccer.steering import TICKS

MAX_LEGS = 8
CLEARANCE_TICKS = 12  # later than this, the others' present velocities say little
NEAR = bodies.TOUCHING + PLAYER_TOP_SPEED + BALL_TOP_SPEED + 1  # from farther off, no touch can come in one tick

WHO, LAST_TICK = 4, 5  # rows of a block of runners, after their bodies
BALL, PLAYER, TICK, CLEARANCE = 0, 4, 8, 9  # rows of a block of results

_runners, _legs = stack_array((6, LANES), float32), stack_array((MAX_LEGS, 3, LANES), float32)
_results = stack_array((10, LANES), float32)


class Touches(NamedTuple):
    """The runs that touch the ball, and what comes of each."""

    run: Ints
    who: Ints
    tick: Ints
    ball: Floats
    player: Floats
    clearance: Floats


@inlined
def _ticks_of(runs: Floats, run: int, leg: int) -> float:
    """The ticks of a leg, in which a NaN or a negative number counts as 0."""
    ticks: float = runs[run, leg, TICKS]
    return ticks if ticks > 0 else 0.0


@inlined
def _sort_by_length(runs: Floats, limit: int, lengths: Ints, places: Ints, order: Ints) -> int:
    """List the runs that have any ticks, longest first, and count them. Those in one block then end together."""
    for length in range(limit + 1):
        places[length] = 0
    for run in range(len(runs)):
        ticks = 0.0
        for leg in range(runs.shape[1]):
            ticks += _ticks_of(runs, run, leg)
        lengths[run] = math.ceil(ticks) if ticks < limit else limit
        places[lengths[run]] += 1
    count = 0
    for length in range(limit, -1, -1):
        places[length], count = count, count + places[length]
    moving: int = places[0]
    for run in range(len(runs)):
        order[places[lengths[run]]] = run
        places[lengths[run]] += 1
    return moving


@inlined
def _line_up(players: Floats, who: Ints, runs: Floats, block: Ints, runners: Singles, legs: Singles) -> None:
    """Give each lane one of the block's runs. A leg's ticks become the tick at which it ends."""
    for lane in range(LANES):
        run, end = block[min(lane, len(block) - 1)], 0.0
        for part in range(4):
            runners[part, lane] = players[who[run], part]
        for leg in range(runs.shape[1]):
            end += _ticks_of(runs, run, leg)
            legs[leg, X, lane], legs[leg, Y, lane], legs[leg, TICKS, lane] = runs[run, leg, X], runs[run, leg, Y], end
        runners[WHO, lane], runners[LAST_TICK, lane] = who[run], end


@inlined
def _steered(runner: Bodies, legs: Singles, tick: int) -> Bodies:
    """The runners after the acceleration that their legs ask for, once `tick` ticks have passed."""
    x, y, vx, vy = runner
    wanted_x = wanted_y = splat(0.0)
    for leg in range(len(legs) - 1, -1, -1):
        is_unfinished = load_whole(legs[leg, TICKS], 0) > tick
        wanted_x = where(is_unfinished, load_whole(legs[leg, X], 0), wanted_x)
        wanted_y = where(is_unfinished, load_whole(legs[leg, Y], 0), wanted_y)
    wanted_x, wanted_y = motion.capped(wanted_x, wanted_y, PLAYER_TOP_SPEED)
    ax, ay = motion.capped(wanted_x - vx, wanted_y - vy, TOP_ACCELERATION)
    if tick > 0:  # between two velocities within the top speed, steering stays within it
        return x, y, vx + ax, vy + ay
    vx, vy = motion.capped(vx + ax, vy + ay, PLAYER_TOP_SPEED)
    return x, y, vx, vy


@inlined
def _nearest_other(runner: Bodies, who: Vector, players: Floats, ticks: int) -> Vector:
    """The squared distance to the nearest other player, who has coasted for so many ticks."""
    nearest = splat(math.inf)
    for other in range(len(players)):
        x, y, _, _ = bodies.coasted(bodies.load(players, other), ticks)
        dx, dy = runner[X] - x, runner[Y] - y
        nearest = minimum(where(who == other, math.inf, dx * dx + dy * dy), nearest)
    return nearest


@inlined
def _play_block(players: Floats, path: Floats, ticks: int, runners: Singles, legs: Singles, results: Singles) -> None:
    """Fill the results of 16 runs. The tick is 0 for one that does not touch."""
    runner = toucher = touched_ball = motion.from_columns(runners)
    who, last_tick = load_whole(runners[WHO], 0), load_whole(runners[LAST_TICK], 0)
    touch_tick, nearest = splat(0.0), splat(math.inf)
    for tick in range(ticks):
        is_running = (touch_tick == 0.0) & (last_tick > tick)
        if not any_lane(is_running):
            break
        start = _steered(runner, legs, tick)
        halfway = motion.sub_step(start, PLAYER_RADIUS)
        runner = motion.sub_step(halfway, PLAYER_RADIUS)
        dx, dy = start[X] - path[tick, X], start[Y] - path[tick, Y]
        if any_lane(is_running & (dx * dx + dy * dy < NEAR * NEAR)):
            ball = bodies.capped_ball(bodies.load(path, tick))
            balls, later_balls = motion.copies(ball), motion.copies(bodies.ball_sub_step(ball))
            hits = is_running & (motion.touches(start, balls) | motion.touches(halfway, later_balls))
            toucher, touched_ball = motion.chosen(hits, start, toucher), motion.chosen(hits, balls, touched_ball)
            touch_tick = where(hits, tick + 1, touch_tick)
        if tick < CLEARANCE_TICKS:
            nearest = where(is_running, minimum(_nearest_other(runner, who, players, tick + 1), nearest), nearest)
    toucher, touched_ball = motion.pair_tick(toucher, touched_ball)
    for part in range(4):
        store_whole(results[BALL + part], 0, touched_ball[part])
        store_whole(results[PLAYER + part], 0, toucher[part])
    store_whole(results[TICK], 0, touch_tick)
    store_whole(results[CLEARANCE], 0, sqrt(nearest) - 2 * PLAYER_RADIUS)


@inlined
def _play(players: Floats, who: Ints, runs: Floats, path: Floats, lengths: Ints, order: Ints, out: Touches) -> int:
    """Play the runs that `order` lists, record those that touch, and count them."""
    runners, legs, results, count = _runners(), _legs(), _results(), 0
    for first in range(0, len(order), LANES):
        block = order[first : first + LANES]
        _line_up(players, who, runs, block, runners, legs)
        _play_block(players, path, lengths[block[0]], runners, legs[: runs.shape[1]], results)
        for lane in range(len(block)):
            if results[TICK, lane] > 0:
                out.run[count], out.who[count] = block[lane], who[block[lane]]
                out.tick[count], out.clearance[count] = int(results[TICK, lane]), results[CLEARANCE, lane]
                for part in range(4):
                    out.ball[count, part] = results[BALL + part, lane]
                    out.player[count, part] = results[PLAYER + part, lane]
                count += 1
    return count


@kernel(reads(2, layout="A"), reads(1, int64, "A"), reads(3, layout="A"), reads(2, layout="A"), allocates=True)
def try_runs(players: Floats, who: Ints, runs: Floats, path: Floats) -> Touches:
    """Play N runs up to their first touch of the ball, and return a named tuple for the M that touch.

    runs (N, L, 3) have up to 8 legs, each a wanted vx, vy and a number of ticks. A run ends with its last leg.
    Ticks are whole numbers. `follow_runs` plays the one that you choose.
    Returns, in no set order: `run`, `who` and `tick`, int64 (M,), where tick 1 is the coming one; `ball` and
    `player` (M, 4) at the end of that tick; and `clearance` (M,), the least gap in pixels to any other player
    in the run's first 12 ticks, if they keep their velocities. Below 0 they would collide, which is not played.
    Walls count, but posts bend only `path`. Over 99.9% of touches are within 0.01 of `advance`,
    or 96% in front of a goal.
    """
    size = len(runs)
    if players.shape[1] != 4 or len(path) == 0 or path.shape[1] != 4:
        raise ValueError("try_runs: players must be (P, 4), and path (T + 1, 4)")
    if runs.shape[1] > MAX_LEGS or runs.shape[2] != 3:
        raise ValueError("try_runs: runs must be (N, L, 3), with L <= 8")
    if len(who) != size or not motion.all_in(who, players):
        raise ValueError("try_runs: who must be (N,), and hold rows of players")
    lengths, order, places = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(len(path), np.int64)
    size = _sort_by_length(runs, reach.ticks_in_play(path), lengths, places, order)
    run, runner, tick = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.int64)
    ball, player, clearance = np.empty((size, 4)), np.empty((size, 4)), np.empty(size)
    size = _play(players, who, runs, path, lengths, order[:size], Touches(run, runner, tick, ball, player, clearance))
    return Touches(run[:size], runner[:size], tick[:size], ball[:size], player[:size], clearance[:size])
