"""Full steps of many worlds: the code that the referee itself runs."""

import numpy as np
from numba import float64, int64, types
from numba.extending import register_jitable

from sim.arena import Floats, Ints
from sim.compiled import inlined, kernel, reads, stack_array, writes
from sim.soccer import lanes, mechanics
from sim.soccer.lanes import LANES, MOST_HITS, Block, Limits
from sim.soccer.rules import BALL_TOP_SPEED, BODIES, PLAYER_TOP_SPEED, TOP_ACCELERATION, VX, VY, X, Y

__all__ = ["advance", "step"]

LIMITS = types.UniTuple(float64, 3)
_body_floats, _body_ints = stack_array((BODIES, LANES)), stack_array((BODIES, LANES), int64)
_lane_floats, _lane_ints = stack_array((LANES,)), stack_array((LANES,), int64)
_hit_places, _hit_losses = stack_array((MOST_HITS, 2), int64), stack_array((MOST_HITS, 3))


@inlined
def _load(block: Block, states: Floats, accelerations: Floats) -> None:
    for body in range(block.ball + 1):
        for lane in range(block.lanes):
            block.x[body, lane], block.y[body, lane] = states[lane, body, X], states[lane, body, Y]
            block.vx[body, lane], block.vy[body, lane] = states[lane, body, VX], states[lane, body, VY]
    for player in range(block.ball):
        for lane in range(block.lanes):
            block.ax[player, lane], block.ay[player, lane] = (
                accelerations[lane, player, X],
                accelerations[lane, player, Y],
            )
        for lane in range(block.lanes):
            legal = mechanics.legal_acceleration(
                block.ax[player, lane], block.ay[player, lane], block.limits[lanes.ACCELERATION]
            )
            block.ax[player, lane], block.ay[player, lane] = legal
    for lane in range(block.lanes):
        block.ax[block.ball, lane] = block.ay[block.ball, lane] = block.touched[lane] = 0
    lanes.find_playing(block)


@inlined
def _unload(block: Block, states: Floats, goal: Ints, touched: Ints) -> None:
    for body in range(block.ball + 1):
        for lane in range(block.lanes):
            states[lane, body, X], states[lane, body, Y] = block.x[body, lane], block.y[body, lane]
            states[lane, body, VX], states[lane, body, VY] = block.vx[body, lane], block.vy[body, lane]
    for lane in range(block.lanes):
        goal[lane], touched[lane] = lanes.goal_in(block, lane), block.touched[lane]


@register_jitable
def advance(states: Floats, accelerations: Floats, ticks: int, goal: Ints, touched: Ints) -> None:
    """Play `ticks` ticks of N worlds in place, holding the accelerations constant. Allocates nothing.

    states (N, P + 1, 4): any P <= 10 players, then the ball. accelerations (N, P, 2).
    Fills the int64 arrays goal (N,), as `step` does, and touched (N,), with bit p set if player p touched
    the ball. A world stops once its ball is in a goal. All arrays must be C-contiguous.
    """
    advance_within(states, accelerations, ticks, goal, touched, (PLAYER_TOP_SPEED, BALL_TOP_SPEED, TOP_ACCELERATION))


@kernel(writes(3), reads(3), int64, writes(1, int64), writes(1, int64), LIMITS)
def advance_within(
    states: Floats, accelerations: Floats, ticks: int, goal: Ints, touched: Ints, limits: Limits
) -> None:
    worlds, ball = len(states), states.shape[1] - 1
    if not 0 <= ball < BODIES or states.shape[2] != 4 or accelerations.shape != (worlds, ball, 2):
        raise ValueError("states must be (N, P + 1, 4) and accelerations (N, P, 2), with P <= 10")
    if len(goal) != worlds or len(touched) != worlds:
        raise ValueError("goal and touched must be (N,)")
    for first in range(0, worlds, LANES):
        motion = _body_floats(), _body_floats(), _body_floats(), _body_floats(), _body_floats(), _body_floats()
        contacts = _body_ints(), _lane_ints(), _lane_floats(), _lane_ints(), _hit_places(), _hit_losses()
        block = Block(ball, min(LANES, worlds - first), limits, *motion, *contacts)
        _load(block, states[first:], accelerations[first:])
        for _ in range(ticks):
            lanes.tick(block)
        _unload(block, states[first:], goal[first:], touched[first:])


@register_jitable
def step(states: Floats, accelerations: Floats) -> tuple[Floats, Ints]:
    """One tick of N worlds. Returns (after, goal) as new arrays.

    states (N, 11, 4): your players, the other five, then the ball, each as x, y, vx, vy.
    accelerations (N, 10, 2), in the same frame. goal (N,) is +1 for a ball now in the far goal, -1 for
    one in the goal at x = 0, and otherwise 0. No kick-off follows.
    """
    after = np.asarray(states, dtype=np.float64).copy()
    goal, touched = np.empty(len(after), np.int64), np.empty(len(after), np.int64)
    advance(after, np.ascontiguousarray(np.asarray(accelerations, dtype=np.float64)), 1, goal, touched)
    return after, goal
