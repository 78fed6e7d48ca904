"""The inverse of a run: the legs that bring a player to a point, or to one side of the ball, at a given time."""

import math

import numpy as np
from numba import float32, int64

from sim.arena import Floats, Ints
from sim.compiled import inlined, kernel, reads, stack_array
from sim.network_format import Singles
from sim.simd import Vector, floor, maximum, minimum, splat, sqrt
from sim.simd_types import LANES
from sim.soccer import motion
from sim.soccer.bodies import TOUCHING
from sim.soccer.motion import TINY, Bodies, get, put
from sim.soccer.rules import PLAYER_RADIUS, PLAYER_TOP_SPEED, TOP_ACCELERATION, X, Y

ROUNDS = 4  # of correcting the first leg by the last miss
SPARE_TICKS = 3  # a run goes on for these, so that a touch that comes a little late still counts
HOPELESS = PLAYER_RADIUS

# The rows of a block of problems, after the runners' bodies, and of a block of answers.
POINT_X, POINT_Y, TIME, SIDE_X, SIDE_Y, PUSH_TICKS = range(4, 10)
CRUISE_X, CRUISE_Y, CRUISE_TICKS, FINISH_X, FINISH_Y, FINISH_TICKS, MISS = range(7)

ROWS, WHO = reads(2, layout="A"), reads(1, int64, "A")
_problems, _answers = stack_array((10, LANES), float32), stack_array((7, LANES), float32)


@inlined
def _after_leg(runner: Bodies, wanted_x: Vector, wanted_y: Vector, ticks: Vector) -> Bodies:
    """The runners after steering to a velocity in open space."""
    x, y, vx, vy = runner
    dx, dy = wanted_x - vx, wanted_y - vy
    change = sqrt(dx * dx + dy * dy)
    steered = ticks - motion.lag(change, ticks)
    done = minimum(TOP_ACCELERATION * ticks / (change + TINY), 1.0)
    return x + vx * ticks + dx * steered, y + vy * ticks + dy * steered, vx + dx * done, vy + dy * done


@inlined
def _solve(problems: Singles, answers: Singles, offset: float) -> None:
    """Find the legs that end `offset` short of each point, along its side's direction."""
    start = x, y, vx, vy = motion.get_bodies(problems, 0)
    time, side_x, side_y = (get(problems, TIME), get(problems, SIDE_X), get(problems, SIDE_Y))
    scale = 1.0 / sqrt(side_x * side_x + side_y * side_y + TINY)
    side_x, side_y = side_x * scale, side_y * scale
    goal_x = get(problems, POINT_X) - side_x * offset
    goal_y = get(problems, POINT_Y) - side_y * offset
    ticks = -floor(-time)
    push_ticks = maximum(minimum(floor(get(problems, PUSH_TICKS)), ticks - 1.0), 0.0)
    cruise_time = minimum(ticks - push_ticks, time)
    push_x, push_y = TOP_ACCELERATION * push_ticks * side_x, TOP_ACCELERATION * push_ticks * side_y
    # The shift is how far steering has to move the runner from where it would coast to.
    finish_time = time - cruise_time
    shift_x = goal_x - x - vx * time - push_x * finish_time * 0.35
    shift_y = goal_y - y - vy * time - push_y * finish_time * 0.35
    cruise_x = cruise_y = finish_x = finish_y = miss_x = miss_y = splat(0.0)
    for _ in range(ROUNDS):
        shift, span = sqrt(shift_x * shift_x + shift_y * shift_y + TINY), time + 0.5
        pushes = minimum(span - sqrt(maximum(span * span - shift * (2 / TOP_ACCELERATION), 0.0)), ticks - push_ticks)
        scale = TOP_ACCELERATION * pushes / shift
        cruise_x, cruise_y = motion.capped(vx + shift_x * scale, vy + shift_y * scale, PLAYER_TOP_SPEED)
        finish_x, finish_y = motion.capped(cruise_x + push_x, cruise_y + push_y, PLAYER_TOP_SPEED)
        end = _after_leg(_after_leg(start, cruise_x, cruise_y, cruise_time), finish_x, finish_y, finish_time)
        miss_x, miss_y = goal_x - end[X], goal_y - end[Y]
        shift_x, shift_y = shift_x + miss_x, shift_y + miss_y
    miss = sqrt(miss_x * miss_x + miss_y * miss_y)
    solved = cruise_x, cruise_y, ticks - push_ticks, finish_x, finish_y, push_ticks + SPARE_TICKS, miss
    for row in range(len(solved)):
        put(answers, row, solved[row])


@kernel(ROWS, WHO, ROWS, ROWS, allocates=True)
def runs_to_ball(players: Floats, who: Ints, aims: Floats, path: Floats) -> tuple[Floats, Floats]:
    """Runs of two legs that meet the ball at a given time and side. Returns runs (N, 2, 3) and misses (N,).

    Each of aims (N, 4) is: the time in ticks, which may have a fraction; the direction dx, dy in which to knock
    the ball, of any length (its wanted velocity less its present one); and for how many ticks at the end to
    speed up that way. A miss is how many pixels from its spot the player is at that time, in open space.
    A run that misses by over 24, or whose time is outside the path, has 0 ticks and costs `try_runs` nothing.
    With a miss under 1, 95% of timely knocks are within 0.2 degrees.
    Always confirm with `try_runs`: a run may meet a wall, or the ball's other side, on the way.
    """
    count = len(aims)
    if players.shape[1] != 4 or aims.shape[1] != 4 or len(path) < 2 or path.shape[1] != 4:
        raise ValueError("runs_to_ball: players must be (P, 4), aims (N, 4), and path (T + 1, 4) with T >= 1")
    if len(who) != count or not motion.all_in(who, players):
        raise ValueError("runs_to_ball: who must be (N,), and hold rows of players")
    runs, misses, problems, answers = np.empty((count, 2, 3)), np.empty(count), _problems(), _answers()
    for first in range(0, count, LANES):
        for lane in range(LANES):
            row = min(first + lane, count - 1)
            time = aims[row, 0] if 0 < aims[row, 0] <= len(path) - 1 else 0.0
            tick = min(int(time), len(path) - 2)
            for part in range(4):
                problems[part, lane] = players[who[row], part]
            for axis in range(2):
                step = path[tick + 1, axis] - path[tick, axis]
                problems[POINT_X + axis, lane] = path[tick, axis] + step * (time - tick)
                problems[SIDE_X + axis, lane] = aims[row, 1 + axis]
            problems[TIME, lane], problems[PUSH_TICKS, lane] = time, aims[row, 3]
        _solve(problems, answers, TOUCHING)
        for lane in range(min(LANES, count - first)):
            row = first + lane
            misses[row] = answers[MISS, lane] if problems[TIME, lane] > 0 else math.inf
            is_worth_trying = misses[row] <= HOPELESS
            for part in range(3):
                runs[row, 0, part] = answers[CRUISE_X + part, lane] if is_worth_trying else 0.0
                runs[row, 1, part] = answers[FINISH_X + part, lane] if is_worth_trying else 0.0
    return runs, misses


@kernel(ROWS, WHO, ROWS, allocates=True)
def runs_to_points(players: Floats, who: Ints, aims: Floats) -> tuple[Floats, Floats]:
    """Runs of one leg that pass through a point at a given time. Returns runs (N, 1, 3) and misses (N,).

    Each of aims (N, 3) is the time in ticks, then x, y. A miss is how many pixels from the point the player is
    at that time, in open space. A player who cannot get there runs towards it.
    """
    count = len(aims)
    if players.shape[1] != 4 or aims.shape[1] != 3:
        raise ValueError("runs_to_points: players must be (P, 4), and aims (N, 3)")
    if len(who) != count or not motion.all_in(who, players):
        raise ValueError("runs_to_points: who must be (N,), and hold rows of players")
    runs, misses, problems, answers = np.empty((count, 1, 3)), np.empty(count), _problems(), _answers()
    for first in range(0, count, LANES):
        for lane in range(LANES):
            row = min(first + lane, count - 1)
            for part in range(4):
                problems[part, lane] = players[who[row], part]
            problems[TIME, lane] = aims[row, 0] if aims[row, 0] > 0 else 0.0
            problems[POINT_X, lane], problems[POINT_Y, lane] = aims[row, 1], aims[row, 2]
            problems[SIDE_X, lane] = problems[SIDE_Y, lane] = problems[PUSH_TICKS, lane] = 0.0
        _solve(problems, answers, 0.0)
        for lane in range(min(LANES, count - first)):
            misses[first + lane] = answers[MISS, lane]
            for part in range(3):
                runs[first + lane, 0, part] = answers[CRUISE_X + part, lane]
    return runs, misses
