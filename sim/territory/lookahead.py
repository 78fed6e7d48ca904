"""What one offer would come to."""

from typing import Any

from numba import int64
from numba.extending import register_jitable

from sim.compiled import kernel
from sim.territory.stepping import advance, restore, standing, two_moves
from sim.territory.world import WORLDS, World

__all__ = ["outcome"]


@register_jitable
def outcome(world: World, view: Any, offer: int, ticks: int) -> tuple[int, int, int]:
    """The changes in (your size, your land, the enemy's size) after `ticks` ticks, the first of which plays this offer.

    All other moves are passes, so it shows the splits that ageing would cause. world is `world_of(view)`, and is
    restored first.
    """
    move = int(view.x[offer]), int(view.y[offer]), int(view.direction[offer]), int(view.spend[offer])
    return _outcome(world, *move, ticks)


@kernel(WORLDS, *[int64] * 5)
def _outcome(world: World, x: int, y: int, direction: int, spend: int, ticks: int) -> tuple[int, int, int]:
    restore(world)
    moves, (size, land, _), (their_size, _, _) = two_moves(), standing(world, 0), standing(world, 1)
    moves[0, 0], moves[0, 1], moves[0, 2], moves[0, 3] = x, y, direction, spend
    moves[1, 0], moves[1, 1], moves[1, 2], moves[1, 3] = -1, 0, 0, 0
    for _ in range(ticks):
        advance(world, moves)
        moves[0, 0] = -1
    new_size, new_land, _ = standing(world, 0)
    return new_size - size, new_land - land, standing(world, 1)[0] - their_size
