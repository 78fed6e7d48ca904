"""Full steps of many worlds: the code that the referee itself runs."""

import numpy as np
from numba import int64
from numba.extending import register_jitable

from sim.arena import Floats, Ints
from sim.compiled import kernel, reads, stack_array, writes
from sim.soccer import lanes, mechanics
from sim.soccer.lanes import LANES
from sim.soccer.rules import BODIES, X, Y

__all__ = ["advance", "step"]

_block_of_bodies = stack_array((BODIES, 4, LANES))
_block_of_pushes = stack_array((BODIES, 2, LANES))
_block_of_ints = stack_array((LANES,), int64)


@kernel(writes(3), reads(3), int64, writes(1, int64), writes(1, int64))
def advance(states: Floats, accelerations: Floats, ticks: int, goal: Ints, touched: Ints) -> None:
    """Play `ticks` ticks of N worlds in place, holding the accelerations constant. Allocates nothing.

    states (N, P + 1, 4): any P <= 10 players, then the ball. accelerations (N, P, 2).
    Fills the int64 arrays goal (N,), as `step` does, and touched (N,), with bit p set if player p touched
    the ball. A world stops once its ball is in a goal. All arrays must be C-contiguous.
    """
    worlds, ball = len(states), states.shape[1] - 1
    if not 0 <= ball < BODIES or states.shape[2] != 4 or accelerations.shape != (worlds, ball, 2):
        raise ValueError("states must be (N, P + 1, 4) and accelerations (N, P, 2), with P <= 10")
    if len(goal) != worlds or len(touched) != worlds:
        raise ValueError("goal and touched must be (N,)")
    bodies, pushes = _block_of_bodies(), _block_of_pushes()
    block_goal, block_touched = _block_of_ints(), _block_of_ints()
    for first in range(0, worlds, LANES):
        count = min(LANES, worlds - first)
        block, block_accelerations = states[first:], accelerations[first:]
        for lane in range(count):
            for body in range(ball + 1):
                for part in range(4):
                    bodies[body, part, lane] = block[lane, body, part]
            for player in range(ball):
                for part in range(2):
                    pushes[player, part, lane] = block_accelerations[lane, player, part]
            pushes[ball, X, lane] = pushes[ball, Y, lane] = block_touched[lane] = 0
        for player in range(ball):
            for lane in range(count):
                push = mechanics.legal_acceleration(pushes[player, X, lane], pushes[player, Y, lane])
                pushes[player, X, lane], pushes[player, Y, lane] = push
        lanes.find_goals(bodies, ball, count, block_goal)
        for _ in range(ticks):
            lanes.tick(bodies, pushes, ball, count, block_goal, block_touched)
        for lane in range(count):
            goal[first + lane], touched[first + lane] = block_goal[lane], block_touched[lane]
            for body in range(ball + 1):
                for part in range(4):
                    block[lane, body, part] = bodies[body, part, lane]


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
