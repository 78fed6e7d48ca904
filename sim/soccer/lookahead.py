"""What happens next to the ball alone, or to one player and the ball, by the referee's own mechanics."""

import math

from numba import int64

from sim.arena import Floats
from sim.compiled import kernel, reads, writes
from sim.soccer import bodies, flight, reach, runners
from sim.soccer.rules import VX, VY, X, Y

__all__ = ["ball_path", "earliest_touches", "goal_crossings", "run_ups"]

IN_1D, IN_2D = reads(1, layout="A"), reads(2, layout="A")
OUT_1D, OUT_2D = writes(1, layout="A"), writes(2, layout="A")
NO_BODY = (math.nan, math.nan, math.nan, math.nan)


@kernel(IN_1D, IN_1D, OUT_2D)
def ball_path(ball_pos: Floats, ball_vel: Floats, out_path: Floats) -> int:
    """Where the ball goes in the next T ticks if no player touches it, with walls, posts and goals.

    ball_pos and ball_vel are (2,). Fills out_path (T + 1, 4), for any T: row t is the ball's x, y, vx, vy
    after t ticks, so row 0 is now. Once the ball is in a goal, the remaining rows repeat.
    Returns +1 if the path ends in the far goal, -1 if in the goal at x = 0, else 0.
    Every array in this module is float64 and may be a slice. Nothing here allocates.
    """
    if len(ball_pos) != 2 or len(ball_vel) != 2:
        raise ValueError("ball_path: ball_pos and ball_vel must be (2,)")
    if len(out_path) == 0 or out_path.shape[1] != 4:
        raise ValueError("ball_path: out_path must be (T + 1, 4)")
    ball = ball_pos[X], ball_pos[Y], ball_vel[X], ball_vel[Y]
    bodies.store(out_path, 0, ball)
    for tick in range(1, len(out_path)):
        if not bodies.goal_of(ball):
            ball = bodies.ball_tick(ball)
        bodies.store(out_path, tick, ball)
    return bodies.goal_of(ball)


@kernel(IN_1D, IN_1D, IN_2D, IN_2D, OUT_1D, OUT_2D, OUT_2D)
def run_ups(
    pos: Floats,
    vel: Floats,
    accelerations: Floats,
    path: Floats,
    out_ticks: Floats,
    out_balls: Floats,
    out_players: Floats,
) -> int:
    """One player's first touch of the ball under each of N accelerations, each held constant.

    pos and vel (2,) are the player's. accelerations (N, 2) are capped as in a match. path (T + 1, 4) is
    from `ball_path`. Walls and posts count, and other players do not.
    Fills out_ticks (N,) with the tick of the touch, from 1 (the coming tick) to T, and out_balls and
    out_players (N, 4) with x, y, vx, vy at the end of that tick, when either may be over its top speed.
    With no touch, the tick is inf and both rows are NaN. Returns how many of the N touch.
    """
    count = len(accelerations)
    if len(pos) != 2 or len(vel) != 2 or accelerations.shape[1] != 2:
        raise ValueError("run_ups: pos and vel must be (2,), and accelerations (N, 2)")
    if len(path) == 0 or path.shape[1] != 4:
        raise ValueError("run_ups: path must be (T + 1, 4)")
    if len(out_ticks) != count or out_balls.shape != (count, 4) or out_players.shape != (count, 4):
        raise ValueError("run_ups: out_ticks must be (N,), and out_balls and out_players (N, 4)")
    player = pos[X], pos[Y], vel[X], vel[Y]
    for row in range(count):
        out_ticks[row] = math.inf
        bodies.store(out_balls, row, NO_BODY)
        bodies.store(out_players, row, NO_BODY)
    last, touches = runners.last_chance(player, path), 0
    for first in range(0, count if last else 0, runners.LANES):
        ticks, balls, players = out_ticks[first:], out_balls[first:], out_players[first:]
        touches += runners.run_block(player, accelerations[first:], path, last, ticks, balls, players)
    return touches


@kernel(IN_2D, IN_2D, IN_2D, OUT_1D)
def earliest_touches(positions: Floats, velocities: Floats, path: Floats, out_ticks: Floats) -> None:
    """A lower bound on the tick in which each of P players could first touch the ball.

    positions and velocities are (P, 2). path (T + 1, 4) is from `ball_path`. Fills out_ticks (P,) with a
    tick from 1 (the coming tick) to T, or inf if the ball stays out of reach. No accelerations, constant or
    not, give an earlier touch, unless the player hits another or starts behind a goal line. A touch in
    that tick may be impossible: the bound is hopeful about turning at speed and about bounces.
    """
    count = len(positions)
    if positions.shape[1] != 2 or velocities.shape != (count, 2) or len(out_ticks) != count:
        raise ValueError("earliest_touches: positions and velocities must be (P, 2), and out_ticks (P,)")
    if len(path) == 0 or path.shape[1] != 4:
        raise ValueError("earliest_touches: path must be (T + 1, 4)")
    ticks = reach.ticks_in_play(path)
    for row in range(count):
        player = positions[row, X], positions[row, Y], velocities[row, X], velocities[row, Y]
        out_ticks[row] = reach.earliest_tick(player, path, ticks)


@kernel(IN_2D, int64, OUT_1D, OUT_2D, OUT_1D)
def goal_crossings(balls: Floats, horizon: int, out_ticks: Floats, out_points: Floats, out_goals: Floats) -> None:
    """When and where each of N untouched balls first enters a goal or bounces off an end wall.

    balls (N, 4) are x, y, vx, vy. Each is followed off side walls and posts for up to `horizon` ticks.
    Fills out_ticks (N,) with the tick in which it happens (0 if already in a goal), out_points (N, 2) with
    the ball's x, y at that moment, and out_goals (N,) with +1 for the far goal, -1 for the goal at x = 0,
    and 0 for a wall. If neither happens in time, or the row has a NaN, they are inf, NaN and 0.
    """
    count = len(balls)
    if balls.shape[1] != 4 or horizon < 0:
        raise ValueError("goal_crossings: balls must be (N, 4), and horizon at least 0")
    if len(out_ticks) != count or out_points.shape != (count, 2) or len(out_goals) != count:
        raise ValueError("goal_crossings: out_ticks and out_goals must be (N,), and out_points (N, 2)")
    for row in range(count):
        tick, ball = math.inf, bodies.load(balls, row)
        if math.isfinite(ball[X] + ball[Y] + ball[VX] + ball[VY]):
            tick, ball = flight.to_an_end(ball, horizon)
        if tick == math.inf:
            ball = NO_BODY
        out_ticks[row], out_goals[row] = tick, bodies.goal_of(ball)
        out_points[row, X], out_points[row, Y] = ball[X], ball[Y]
