"""One game's state, as arrays.

A cell is `(y + SIGHT) << shift | (x + SIGHT)`. The board has a margin of walls, so no neighbour needs a bounds check.
A plane holds an owner: 0 for nobody, 1 + the player's number, or OUTSIDE.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba import int64
from numba.extending import register_jitable
from numpy.typing import NDArray

from sim.arena import Ints
from sim.compiled import inlined, kernel
from sim.territory.adjustable import STANDARD
from sim.territory.rules import DISTRICTS, MOST_CELLS, SIGHT
from sim.territory.tally import COUNTS, LAND, SIZE, SUM_X, SUM_Y

OUTSIDE = 255
MAX_PLAYERS = 32
WIDTH, HEIGHT, SHIFT, TICK = range(4)


class World(NamedTuple):
    """One game's arrays. A batch of worlds is the same, with a first axis for the game."""

    body: NDArray[np.uint8]  # [cell]
    land: NDArray[np.uint8]  # [cell]
    marks: NDArray[np.uint8]  # [cell]: scratch, which is left as zeros
    scars: NDArray[np.int32]  # [cell]: the first tick at which it can be taken
    cells: NDArray[np.int32]  # [player, age]: the oldest first
    counts: Ints  # [player, count]
    districts: Ints  # [player, district]: its land there
    facts: Ints


@register_jitable
def new_worlds(games: int, width: int, height: int, players: int) -> World:
    """A batch of empty worlds. Call `wall_in` on each."""
    shift = 0
    while 1 << shift < width + 2 * SIGHT:
        shift += 1
    cells, facts = (games, (height + 2 * SIGHT) << shift), np.zeros((games, 4), np.int64)
    for game in range(games):
        facts[game, WIDTH], facts[game, HEIGHT], facts[game, SHIFT] = width, height, shift
    return World(
        np.zeros(cells, np.uint8),
        np.zeros(cells, np.uint8),
        np.zeros(cells, np.uint8),
        np.zeros(cells, np.int32),
        np.zeros((games, players, MOST_CELLS + 1), np.int32),
        np.zeros((games, players, COUNTS), np.int64),
        np.zeros((games, players, DISTRICTS * DISTRICTS), np.int64),
        facts,
    )


WORLDS: Any = numba.typeof(new_worlds(2, 2, 2, 2))
RULES: Any = numba.typeof(STANDARD)


@inlined
def one_of(worlds: World, game: int) -> World:
    """One game's world, out of a batch."""
    body, land, marks, scars, cells, counts, districts, facts = worlds
    return World(
        body[game], land[game], marks[game], scars[game], cells[game], counts[game], districts[game], facts[game]
    )


@inlined
def cell_at(world: World, x: int, y: int) -> int:
    return int(((y + SIGHT) << world.facts[SHIFT]) + x + SIGHT)


@inlined
def place_of(shift: int, cell: int) -> tuple[int, int]:
    """A cell's x and y."""
    return (cell & ((1 << shift) - 1)) - SIGHT, (cell >> shift) - SIGHT


@inlined
def is_on_board(world: World, x: int, y: int) -> bool:
    return bool((x >= 0) & (x < world.facts[WIDTH]) & (y >= 0) & (y < world.facts[HEIGHT]))


@inlined
def steps_of(world: World) -> tuple[int, int, int, int]:
    """The offsets from a cell to its neighbours, in the order of DIRECTIONS."""
    row = 1 << world.facts[SHIFT]
    return 1, row, -1, -row


@inlined
def give_land(world: World, cell: int, player: int) -> None:
    x, y = place_of(world.facts[SHIFT], cell)
    district = DISTRICTS * (DISTRICTS * y // world.facts[HEIGHT]) + DISTRICTS * x // world.facts[WIDTH]
    before = int(world.land[cell])
    if before:
        world.counts[before - 1, LAND] -= 1
        world.districts[before - 1, district] -= 1
    world.land[cell] = player + 1
    world.counts[player, LAND] += 1
    world.districts[player, district] += 1


@inlined
def grow(world: World, cell: int, player: int) -> None:
    """Add a cell to a player's body and land."""
    world.body[cell] = player + 1
    world.cells[player, world.counts[player, SIZE]] = cell
    world.counts[player, SIZE] += 1
    give_land(world, cell, player)


@kernel(WORLDS, int64)
def wall_in(worlds: World, game: int) -> None:
    """Clear a game's board, and mark its margin as walls."""
    world = one_of(worlds, game)
    width, height, shift = world.facts[WIDTH], world.facts[HEIGHT], world.facts[SHIFT]
    for plane in (world.body, world.land):
        for cell in range(len(plane)):
            x, y = place_of(shift, cell)
            plane[cell] = 0 if (x >= 0) & (x < width) & (y >= 0) & (y < height) else OUTSIDE


@kernel(WORLDS, int64, int64, int64, int64, numba.boolean)
def settle(worlds: World, game: int, player: int, x: int, y: int, is_body: bool) -> None:
    """Makes a cell a player's land, or its newest body cell, unless a body or a wall is there."""
    world = one_of(worlds, game)
    if not (0 <= player < len(world.counts) and is_on_board(world, x, y)) or world.body[cell_at(world, x, y)]:
        return
    if not is_body:
        give_land(world, cell_at(world, x, y), player)
    elif world.counts[player, SIZE] < MOST_CELLS:
        grow(world, cell_at(world, x, y), player)
        world.counts[player, SUM_X] += x
        world.counts[player, SUM_Y] += y
