"""Players as rows, and the wanted velocities that play a run, stop at a point or keep clear of others."""

import math

import numpy as np
from numba import float64

from sim.arena import Floats
from sim.compiled import kernel, reads, writes
from sim.soccer import bodies
from sim.soccer.rules import PLAYER_TOP_SPEED, TOP_ACCELERATION, VX, VY, X, Y
from sim.vectors import capped, heading

ROWS = reads(2, layout="A")
TICKS = 2  # a leg is a wanted vx and vy, then its ticks


@kernel(ROWS, ROWS, ROWS, ROWS, allocates=True)
def all_players(my_pos: Floats, my_vel: Floats, opp_pos: Floats, opp_vel: Floats) -> Floats:
    """The view's players as the `players` (10, 4) of this module: rows of x, y, vx, vy, with yours first.

    Every call here is precompiled, takes float64 arrays or slices, and returns new arrays. `who` is int64 (N,),
    and gives the row in `players` for each of a batch of N. `path` (T + 1, 4) is from `ball_path`, and you may
    edit it. Work is done 16 at a time, so put all of your players' candidates in one call.
    """
    mine, theirs = len(my_pos), len(opp_pos)
    if not (my_pos.shape == my_vel.shape == (mine, 2) and opp_pos.shape == opp_vel.shape == (theirs, 2)):
        raise ValueError("all_players: each team's positions and velocities must be (P, 2)")
    players = np.empty((mine + theirs, 4))
    for row in range(mine):
        bodies.store(players, row, (my_pos[row, X], my_pos[row, Y], my_vel[row, X], my_vel[row, Y]))
    for row in range(theirs):
        bodies.store(players, mine + row, (opp_pos[row, X], opp_pos[row, Y], opp_vel[row, X], opp_vel[row, Y]))
    return players


@kernel(ROWS, ROWS, allocates=True)
def steer(players: Floats, wanted: Floats) -> Floats:
    """The accelerations (P, 2) that take players (P, 4) straight towards wanted velocities (P, 2).

    A wanted velocity is first cut to the top speed. This is how a leg of a run is played.
    """
    if players.shape[1] != 4 or wanted.shape != (len(players), 2):
        raise ValueError("steer: players must be (P, 4), and wanted (P, 2)")
    accelerations = np.empty((len(players), 2))
    for row in range(len(players)):
        vx, vy = capped(wanted[row, X], wanted[row, Y], PLAYER_TOP_SPEED)
        push = capped(vx - players[row, VX], vy - players[row, VY], TOP_ACCELERATION)
        accelerations[row, X], accelerations[row, Y] = push
    return accelerations


@kernel(ROWS, ROWS, allocates=True)
def velocities_to(players: Floats, points: Floats) -> Floats:
    """The wanted velocities (P, 2) that take players (P, 4) to points (P, 2) at speed, braking to stop there."""
    if players.shape[1] != 4 or points.shape != (len(players), 2):
        raise ValueError("velocities_to: players must be (P, 4), and points (P, 2)")
    wanted = np.empty((len(players), 2))
    for row in range(len(players)):
        dx, dy, distance = heading(points[row, X] - players[row, X], points[row, Y] - players[row, Y])
        # The speed whose steps, each shorter by a full braking, add up to the distance.
        brakings = np.floor(math.sqrt(0.25 + 2 * distance / TOP_ACCELERATION) - 0.5)
        speed = min(distance / (brakings + 1) + TOP_ACCELERATION * brakings / 2, PLAYER_TOP_SPEED)
        wanted[row, X], wanted[row, Y] = dx * speed, dy * speed
    return wanted


@kernel(writes(3, layout="A"), allocates=True)
def follow_runs(runs: Floats) -> Floats:
    """This tick's wanted velocities (N, 2) for runs (N, L, 3), to pass to `steer`. Takes the tick off each, in place.

    What is left of a run can go back into `try_runs` in the next tick. A run that has ended wants to stop.
    """
    if runs.shape[2] != 3:
        raise ValueError("follow_runs: runs must be (N, L, 3)")
    wanted = np.empty((len(runs), 2))
    for run in range(len(runs)):
        wanted[run, X] = wanted[run, Y] = 0.0
        for leg in range(runs.shape[1]):
            if runs[run, leg, TICKS] > 0:
                wanted[run, X], wanted[run, Y] = runs[run, leg, X], runs[run, leg, Y]
                runs[run, leg, TICKS] -= 1
                break
    return wanted


@kernel(ROWS, float64, float64, allocates=True)
def separations(players: Floats, ticks: float, distance: float) -> Floats:
    """For each player, the shift (P, 2) that would put it `distance` from the others, once all coast for `ticks`.

    It is the sum over those who would be nearer. Players collide at 48. Add a share of it to a wanted velocity.
    """
    if players.shape[1] != 4:
        raise ValueError("separations: players must be (P, 4)")
    shifts = np.empty((len(players), 2))
    for row in range(len(players)):
        x, y, _, _ = bodies.coasted(bodies.load(players, row), ticks)
        shifts[row, X] = shifts[row, Y] = 0.0
        for other in range(row):
            other_x, other_y, _, _ = bodies.coasted(bodies.load(players, other), ticks)
            dx, dy, apart = heading(x - other_x, y - other_y)
            overlap = max(distance - apart, 0.0)
            shifts[row, X], shifts[row, Y] = shifts[row, X] + dx * overlap, shifts[row, Y] + dy * overlap
            shifts[other, X], shifts[other, Y] = shifts[other, X] - dx * overlap, shifts[other, Y] - dy * overlap
    return shifts
