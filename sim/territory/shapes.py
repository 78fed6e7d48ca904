"""The geometry of bodies: majorities, splits and spikes."""

import numpy as np
from numba import int32
from numpy.typing import NDArray

from sim.compiled import inlined, stack_array
from sim.territory.adjustable import DEEPEST_A_CHARGE
from sim.territory.rules import DIRECTIONS, MOST_CELLS, MOST_SPENT
from sim.territory.tally import SIZE
from sim.territory.world import SHIFT, World, cell_at, is_on_board, place_of, steps_of

Cells = NDArray[np.int32]
Plane = NDArray[np.uint8]

HEADINGS = np.array(DIRECTIONS)
LARGEST_SPIKE = DEEPEST_A_CHARGE * MOST_SPENT**2

body_list, spike_list = stack_array((MOST_CELLS + 2,), int32), stack_array((LARGEST_SPIKE,), int32)


@inlined
def read(plane: Plane, cell: int) -> int:
    """A cell's owner. An unsigned index saves the test for a negative one."""
    return int(np.int64(plane[np.uint64(cell)]))


@inlined
def around(plane: Plane, row: int, cell: int, owner: int) -> int:
    """How many of the eight neighbours are this owner's."""
    count = 0
    for step in (-row - 1, -row, -row + 1, -1, 1, row - 1, row, row + 1):
        count += read(plane, cell + step) == owner
    return count


@inlined
def has_majority(body: Plane, row: int, cell: int, player: int) -> bool:
    """Whether the player has more of a cell's neighbours than the cell's owner has."""
    return around(body, row, cell, player + 1) > around(body, row, cell, read(body, cell))


@inlined
def may_split(body: Plane, row: int, cell: int) -> bool:
    """Whether losing a cell might split its body.

    It cannot if the owner's cells beside it are still joined round its corners.
    """
    owner, ends = read(body, cell), 0
    for one, other in ((1, row), (row, -1), (-1, -row), (-row, 1)):
        is_joined = (read(body, cell + one + other) == owner) & (read(body, cell + other) == owner)
        ends += (read(body, cell + one) == owner) & (not is_joined)
    return ends > 1


@inlined
def lift_body(world: World, player: int, parts: Cells) -> tuple[int, int, int]:
    """Takes a body off the board, and lists it part by part. Returns the span of the part to keep, and the total.

    That is the largest part, or among equals the one with the newest cell.
    """
    body, steps = world.body, steps_of(world)
    kept_from = kept_to = total = 0
    for age in range(world.counts[player, SIZE] - 1, -1, -1):
        seed = world.cells[player, age]
        if read(body, seed) != player + 1:
            continue
        start = done = total
        parts[total], body[seed], total = seed, 0, total + 1
        while done < total:
            for step in steps:
                cell = parts[done] + step
                owner = read(body, cell)
                is_joined = owner == player + 1
                parts[total], body[np.uint64(cell)] = cell, 0 if is_joined else owner
                total += is_joined
            done += 1
        if total - start > kept_to - kept_from:
            kept_from, kept_to = start, total
    return kept_from, kept_to, total


@inlined
def cut_by(world: World, player: int, cells: Cells, count: int) -> int:
    """The body cells that the player's enemies would lose with these cells, the parts that split off included."""
    body, row, owners, parts = world.body, 1 << world.facts[SHIFT], spike_list(), body_list()
    lost = shaken = 0
    for index in range(count):
        owners[index] = owner = read(body, cells[index])
        if owner and owner != player + 1:
            shaken |= may_split(body, row, cells[index]) << (owner - 1)
            body[cells[index]], lost = 0, lost + 1
    victim = 0
    while shaken >> victim:
        if (shaken >> victim) & 1:
            kept_from, kept_to, total = lift_body(world, victim, parts)
            lost += total - (kept_to - kept_from)
            for index in range(total):
                body[parts[index]] = victim + 1
        victim += 1
    for index in range(count):
        body[cells[index]] = owners[index]
    return lost


@inlined
def spike(world: World, first: int, direction: int, charges: int, depth: int, cells: Cells) -> int:
    """Lists the cells on the board that a strike covers, and returns how many. It narrows every `depth` cells."""
    (x, y), count = place_of(world.facts[SHIFT], first), 0
    dx, dy = HEADINGS[direction, 0], HEADINGS[direction, 1]
    for side in range(1 - charges, charges):
        for along in range(depth * (charges - abs(side))):
            to_x, to_y = x + along * dx - side * dy, y + along * dy + side * dx
            if is_on_board(world, to_x, to_y):
                cells[count], count = cell_at(world, to_x, to_y), count + 1
    return count
