"""An imagined world, played by the referee's own code."""

from typing import Any

from numba import int64
from numba.extending import register_jitable

from sim.arena import Floats, Ints
from sim.compiled import inlined, kernel, reads, stack_array
from sim.territory.adjustable import STANDARD
from sim.territory.rules import ENEMY, ENERGY_A_CHARGE, MINE, MOST_SPENT, SIGHT
from sim.territory.shapes import read
from sim.territory.tally import ENERGY, LAND, SIZE
from sim.territory.tick import CELL, DIRECTION, SPEND, play_tick
from sim.territory.world import (
    SHIFT,
    TICK,
    WORLDS,
    World,
    cell_at,
    is_on_board,
    new_worlds,
    one_of,
    place_of,
    settle,
    steps_of,
    wall_in,
)

__all__ = ["world_of", "restore", "advance", "standing", "body_cell"]  # noqa: RUF022 (in the order of use)

two_moves, _moves = stack_array((2, 4), int64), stack_array((2, 3), int64)


@register_jitable
def world_of(view: Any) -> World:
    """A new world with you as player 0 and the nearest enemy as player 1. It takes microseconds, so make one a tick.

    It has the two bodies and the land in `view.land`, where all enemy land is player 1's. It has no scars and no other
    players, and land that is out of sight is nobody's.
    """
    world = new_worlds(2, int(view.board[0]), int(view.board[1]), 2)
    facts = view.size, view.enemy_size, view.energy, view.enemy_charges * ENERGY_A_CHARGE, view.tick
    _fill_world(world, view.land, view.centre, view.my_cells, view.enemy_cells, *facts)
    return world


@inlined
def _copy(rows: Any, source: int, target: int) -> None:
    flat_source, flat_target = rows[source].flat, rows[target].flat
    for index in range(rows[source].size):
        flat_target[index] = flat_source[index]


@inlined
def _copy_world(worlds: World, source: int, target: int) -> None:
    for plane in (worlds.body, worlds.land):
        _copy(plane, source, target)
    for table in (worlds.counts, worlds.districts):
        _copy(table, source, target)
    _copy(worlds.scars, source, target)
    _copy(worlds.cells, source, target)
    _copy(worlds.facts, source, target)


@kernel(WORLDS)
def restore(world: World) -> None:
    """Put a world back as `world_of` made it, to try another line of play."""
    _copy_world(world, 1, 0)


@kernel(WORLDS, reads(2), reads(1), reads(2), reads(2), *[int64] * 5)
def _fill_world(
    world: World,
    land: Floats,
    centre: Floats,
    mine: Floats,
    theirs: Floats,
    size: int,
    their_size: int,
    energy: int,
    their_energy: int,
    tick: int,
) -> None:
    """The first of its two games is played, and the second keeps the start."""
    wall_in(world, 0)
    left, top = int(centre[0] + 0.5) - SIGHT, int(centre[1] + 0.5) - SIGHT
    for down in range(land.shape[0]):
        for across in range(land.shape[1]):
            if land[down, across] == MINE or land[down, across] == ENEMY:
                settle(world, 0, int(land[down, across]) - MINE, left + across, top + down, False)
    for player, cells, count in ((0, mine, size), (1, theirs, their_size)):
        for age in range(min(count, len(cells))):
            settle(world, 0, player, int(cells[age, 0]), int(cells[age, 1]), True)
    world.counts[0, 0, ENERGY], world.counts[0, 1, ENERGY], world.facts[0, TICK] = energy, their_energy, tick
    _copy_world(world, 0, 1)


@inlined
def _is_possible(world: World, player: int, move: Ints) -> bool:
    if not is_on_board(world, move[0], move[1]):
        return False
    cell, direction, spend, is_beside = cell_at(world, move[0], move[1]), move[2], move[3], False
    for step in steps_of(world):
        is_beside |= read(world.body, cell + step) == player + 1
    can_pay = 0 <= direction < 4 and 0 <= spend <= min(MOST_SPENT, world.counts[player, ENERGY] // ENERGY_A_CHARGE)
    return is_beside and can_pay and read(world.body, cell) != player + 1 and world.scars[cell] <= world.facts[TICK]


@kernel(WORLDS, reads(2, int64))
def advance(world: World, moves: Ints) -> None:
    """Play one tick in place. moves is an int64 array (2, 4), with each player's x, y, direction and spend.

    A move that is not beside its player's body, or is on a scar, or cannot be paid for, is a pass. So x = -1 passes.
    """
    if moves.shape != (2, 4):
        raise ValueError("moves must be (2, 4)")
    played, chosen = one_of(world, 0), _moves()
    for player in range(2):
        move = moves[player]
        is_possible = _is_possible(played, player, move)
        chosen[player, CELL] = cell_at(played, move[0], move[1]) * is_possible
        chosen[player, DIRECTION], chosen[player, SPEND] = move[2] * is_possible, move[3] * is_possible
    play_tick(world, 0, chosen, STANDARD)


@kernel(WORLDS, int64)
def standing(world: World, player: int) -> tuple[int, int, int]:
    """The body size, land and energy of player 0 or 1. Only the land that the world knows of is counted."""
    counts = world.counts[0, player & 1]
    return counts[SIZE], counts[LAND], counts[ENERGY]


@kernel(WORLDS, int64, int64)
def body_cell(world: World, player: int, age: int) -> tuple[int, int]:
    """The (x, y) of one of a player's cells, from 0 for its oldest. Past its newest it is (-1, -1)."""
    is_held = 0 <= age < world.counts[0, player & 1, SIZE]
    return place_of(world.facts[0, SHIFT], int(world.cells[0, player & 1, age])) if is_held else (-1, -1)
