"""Plays runs of several legs up to their first touch of the ball.

A block holds 16 runs, as a row of lanes for each of their numbers. Several blocks take each tick in turn, because
one block alone would wait on its own square roots.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import float32, int64

from sim.arena import Floats, Ints
from sim.compiled import inlined, kernel, reads, stack_array
from sim.network_format import Singles
from sim.simd import Mask, any_lane, minimum, splat, sqrt, where
from sim.simd_types import LANES
from sim.soccer import bodies, motion, reach
from sim.soccer.motion import Bodies, get, get_bodies, put, put_bodies
from sim.soccer.rules import (
    BALL_TOP_SPEED,
    DT,
    PLAYER_RADIUS,
    PLAYER_TOP_SPEED,
    TOP_ACCELERATION,
    X,
    Y,
)
from sim.soccer.steering import TICKS

MAX_LEGS, MAX_PLAYERS = 8, 10
CLEARANCE_TICKS = 12  # later than this, the others' present velocities say little
NEAR = bodies.TOUCHING + PLAYER_TOP_SPEED + BALL_TOP_SPEED + 1  # from farther off, no touch can come in one tick

# The first rows of a block's parts. Bodies take four rows, and each leg three.
RUNNER, TOUCHER, BALL, WHO, LAST_TICK, TOUCH_TICK, NEAREST, LEGS = 0, 4, 8, 12, 13, 14, 15, 16
BLOCKS = 8

_blocks = stack_array((BLOCKS, LEGS + 3 * MAX_LEGS, LANES), float32)
_others = stack_array((MAX_PLAYERS, 2), float32)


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
def _line_up(players: Floats, who: Ints, runs: Floats, chosen: Ints, block: Singles) -> None:
    """Give each lane one of the first 16 chosen runs. A leg's ticks become the tick at which it ends."""
    for lane in range(LANES):
        run, end = chosen[min(lane, len(chosen) - 1)], 0.0
        for part in range(4):
            block[RUNNER + part, lane] = players[who[run], part]
        for leg in range(runs.shape[1]):
            row, end = LEGS + 3 * leg, end + _ticks_of(runs, run, leg)
            block[row + X, lane], block[row + Y, lane] = runs[run, leg, X], runs[run, leg, Y]
            block[row + TICKS, lane] = end
        block[WHO, lane], block[LAST_TICK, lane] = who[run], end
    for row in range(LEGS, LEGS + 3 * runs.shape[1], 3):
        vx, vy = motion.capped(get(block, row + X), get(block, row + Y), PLAYER_TOP_SPEED)
        put(block, row + X, vx)
        put(block, row + Y, vy)
    put_bodies(block, TOUCHER, get_bodies(block, RUNNER))
    put_bodies(block, BALL, get_bodies(block, RUNNER))
    put(block, TOUCH_TICK, splat(0.0))
    put(block, NEAREST, splat(math.inf))


@inlined
def _steered(block: Singles, legs: int, tick: int) -> Bodies:
    """The runners after the acceleration that their legs ask for, once `tick` ticks have passed."""
    x, y, vx, vy = get_bodies(block, RUNNER)
    wanted_x = wanted_y = splat(0.0)
    for leg in range(legs - 1, -1, -1):
        row = LEGS + 3 * leg
        is_unfinished = get(block, row + TICKS) > tick
        wanted_x = where(is_unfinished, get(block, row + X), wanted_x)
        wanted_y = where(is_unfinished, get(block, row + Y), wanted_y)
    ax, ay = motion.capped(wanted_x - vx, wanted_y - vy, TOP_ACCELERATION)
    if tick > 0:  # between two velocities within the top speed, steering stays within it
        return x, y, vx + ax, vy + ay
    vx, vy = motion.capped(vx + ax, vy + ay, PLAYER_TOP_SPEED)
    return x, y, vx, vy


@inlined
def _play_tick(block: Singles, legs: int, tick: int, ball: Bodies, later_ball: Bodies) -> None:
    """Move the runners one tick. Any that first meets the ball in it is saved with the ball, as the tick began."""
    start = x, y, vx, vy = _steered(block, legs, tick)
    if any_lane(motion.is_near_wall(start)):
        halfway = motion.sub_step(start, PLAYER_RADIUS)
        put_bodies(block, RUNNER, motion.sub_step(halfway, PLAYER_RADIUS))
    else:
        halfway = x + vx * DT, y + vy * DT, vx, vy
        put_bodies(block, RUNNER, (halfway[X] + vx * DT, halfway[Y] + vy * DT, vx, vy))
    dx, dy = x - ball[X], y - ball[Y]
    may_touch = _is_running(block, tick) & (dx * dx + dy * dy < NEAR * NEAR)
    if any_lane(may_touch):
        hits = may_touch & (motion.touches(start, ball) | motion.touches(halfway, later_ball))
        put_bodies(block, TOUCHER, motion.chosen(hits, start, get_bodies(block, TOUCHER)))
        put_bodies(block, BALL, motion.chosen(hits, ball, get_bodies(block, BALL)))
        put(block, TOUCH_TICK, where(hits, tick + 1, get(block, TOUCH_TICK)))


@inlined
def _is_running(block: Singles, tick: int) -> Mask:
    """Where a run has neither touched the ball nor ended, once `tick` ticks have passed."""
    return (get(block, TOUCH_TICK) == 0.0) & (get(block, LAST_TICK) > tick)


@inlined
def _note_nearest(blocks: Singles, players: Floats, tick: int) -> None:
    """Keep the least squared distance from each runner to another player, who has coasted for so many ticks."""
    others = _others()
    for other in range(MAX_PLAYERS):
        others[other, X] = others[other, Y] = math.inf
        if other < len(players):
            others[other, X], others[other, Y], _, _ = bodies.coasted(bodies.load(players, other), tick)
    for number in range(len(blocks)):
        block = blocks[number]
        x, y, who, nearest = get(block, RUNNER + X), get(block, RUNNER + Y), get(block, WHO), get(block, NEAREST)
        for other in range(MAX_PLAYERS):
            dx, dy = x - others[other, X], y - others[other, Y]
            nearest = minimum(where(who == other, math.inf, dx * dx + dy * dy), nearest)
        put(block, NEAREST, where(_is_running(block, tick), nearest, get(block, NEAREST)))


@inlined
def _record(block: Singles, who: Ints, chosen: Ints, out: Touches, count: int) -> int:
    """Add the block's touches to the `count` that have been recorded, and return the new count."""
    if not any_lane(get(block, TOUCH_TICK) > 0.0):
        return count
    toucher, ball = motion.pair_tick(get_bodies(block, TOUCHER), get_bodies(block, BALL))
    put_bodies(block, TOUCHER, toucher)
    put_bodies(block, BALL, ball)
    put(block, NEAREST, sqrt(get(block, NEAREST)) - 2 * PLAYER_RADIUS)
    for lane in range(min(LANES, len(chosen))):
        if block[TOUCH_TICK, lane] > 0:
            out.run[count], out.who[count] = chosen[lane], who[chosen[lane]]
            out.tick[count], out.clearance[count] = int(block[TOUCH_TICK, lane]), block[NEAREST, lane]
            for part in range(4):
                out.ball[count, part], out.player[count, part] = block[BALL + part, lane], block[TOUCHER + part, lane]
            count += 1
    return count


@inlined
def _play(players: Floats, who: Ints, runs: Floats, path: Floats, lengths: Ints, order: Ints, out: Touches) -> int:
    """Play the runs that `order` lists, record those that touch, and count them."""
    blocks, count = _blocks(), 0
    for first in range(0, len(order), BLOCKS * LANES):
        chosen = order[first : first + BLOCKS * LANES]
        used = active = (len(chosen) + LANES - 1) // LANES
        for number in range(used):
            _line_up(players, who, runs, chosen[number * LANES :], blocks[number])
        for tick in range(lengths[chosen[0]]):
            while lengths[chosen[(active - 1) * LANES]] <= tick:
                active -= 1
            ball = bodies.capped_ball(bodies.load(path, tick))
            balls, later_balls = motion.copies(ball), motion.copies(bodies.ball_sub_step(ball))
            for number in range(active):
                _play_tick(blocks[number], runs.shape[1], tick, balls, later_balls)
            if tick < CLEARANCE_TICKS:
                _note_nearest(blocks[:active], players, tick + 1)
        for number in range(used):
            count = _record(blocks[number], who, chosen[number * LANES :], out, count)
    return count


@kernel(reads(2, layout="A"), reads(1, int64, "A"), reads(3, layout="A"), reads(2, layout="A"), allocates=True)
def try_runs(players: Floats, who: Ints, runs: Floats, path: Floats) -> Touches:
    """Play N runs up to their first touch of the ball, and return a named tuple for the M that touch.

    runs (N, L, 3) have up to 8 legs, each a wanted vx, vy and a number of ticks. A run ends with its last leg.
    Ticks are whole numbers. `follow_runs` plays the one that you choose.
    Returns, in no set order: `run`, `who` and `tick`, int64 (M,), where tick 1 is the coming one; `ball` and
    `player` (M, 4) at the end of that tick; and `clearance` (M,), the least gap in pixels to any other player
    before the touch and within 12 ticks, if they keep their velocities. Below 0 they would collide, which is
    not played. Walls count, but posts bend only `path`. Over 99.9% of touches are within 0.01 of `advance`, or
    96% in front of a goal.
    """
    size = len(runs)
    if len(players) > MAX_PLAYERS or players.shape[1] != 4 or len(path) == 0 or path.shape[1] != 4:
        raise ValueError("try_runs: players must be (P, 4) with P <= 10, and path (T + 1, 4)")
    if runs.shape[1] > MAX_LEGS or runs.shape[2] != 3:
        raise ValueError("try_runs: runs must be (N, L, 3), with L <= 8")
    if len(who) != size or not motion.all_in(who, players):
        raise ValueError("try_runs: who must be (N,), and hold rows of players")
    numbers, places, rows = np.empty((5, size), np.int64), np.empty(len(path), np.int64), np.empty((2, size, 4))
    lengths, order, run, runner, tick = numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]
    ball, player, clearance = rows[0], rows[1], np.empty(size)
    size = _sort_by_length(runs, reach.ticks_in_play(path), lengths, places, order)
    size = _play(players, who, runs, path, lengths, order[:size], Touches(run, runner, tick, ball, player, clearance))
    return Touches(run[:size], runner[:size], tick[:size], ball[:size], player[:size], clearance[:size])
