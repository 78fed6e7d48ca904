"""The moves that a player is offered in a tick."""

import numpy as np
from numba import int32

from sim.arena import Ints
from sim.chance import uniform
from sim.compiled import inlined, stack_array
from sim.territory.adjustable import TerritoryRules
from sim.territory.rules import MOST_CELLS, MOST_SPENT, MOST_STRIKE_OFFERS
from sim.territory.shapes import Cells, read
from sim.territory.tally import ENERGY, SIZE
from sim.territory.tick import CELL, DIRECTION, SPEND
from sim.territory.world import OUTSIDE, TICK, World, steps_of

MOST_EDGES = 4 * MOST_CELLS
DRAWS_A_TURN = 32

_border_list, _strike_list = stack_array((MOST_EDGES + 1,), int32), stack_array((MOST_EDGES * MOST_SPENT,), int32)


@inlined
def _border(world: World, player: int, border: Cells) -> int:
    """Lists the cells beside the body that can be taken now. It has no branches, which would be mispredicted."""
    body, marks, cells, steps, tick = world.body, world.marks, world.cells[player], steps_of(world), world.facts[TICK]
    edges = count = 0
    for age in range(world.counts[player, SIZE]):
        for step in steps:
            border[np.uint64(edges)] = cell = cells[age] + step
            edges += read(body, cell) != player + 1
    for edge in range(edges):
        cell = border[edge]
        is_free = (read(marks, cell) == 0) & (read(body, cell) != OUTSIDE) & (world.scars[np.uint64(cell)] <= tick)
        border[np.uint64(count)], marks[np.uint64(cell)] = cell, read(marks, cell) | is_free
        count += is_free
    for index in range(count):
        marks[np.uint64(border[index])] = 0
    return count


@inlined
def _strikes(world: World, player: int, border: Cells, count: int, charges: int, strikes: Cells) -> int:
    """List the possible strikes, each as 16 * cell + 4 * direction + spend - 1."""
    body, steps, found = world.body, steps_of(world), 0
    for index in range(count if charges else 0):
        cell = border[index]
        victim = read(body, cell)
        if victim:
            for direction in range(4):
                step = steps[direction]
                is_in_line = read(body, cell + step) == victim and read(body, cell + 2 * step) == victim
                for spend in range(charges if is_in_line and read(body, cell - step) == player + 1 else 0):
                    strikes[found], found = 16 * cell + 4 * direction + spend, found + 1
    return found


@inlined
def _draw(items: Cells, index: int, count: int, key: int, draw: int) -> int:
    """One step of a shuffle."""
    other = index + int(uniform(key, draw) * (count - index))
    drawn, items[other] = items[other], items[index]
    return int(drawn)


@inlined
def draw_offers(world: World, player: int, rules: TerritoryRules, key: int, offers: Ints) -> int:
    """Fill a row of `offers` for each move on offer, and return how many there are."""
    border, strikes = _border_list(), _strike_list()
    cells = _border(world, player, border)
    charges = min(world.counts[player, ENERGY] // rules.energy_a_charge, rules.most_spent)
    options, takes = _strikes(world, player, border, cells, charges, strikes), min(cells, rules.border_offers)
    first_draw = DRAWS_A_TURN * (world.facts[TICK] * len(world.counts) + player)
    for index in range(takes):
        offers[index, CELL] = _draw(border, index, cells, key, first_draw + index)
        offers[index, DIRECTION] = offers[index, SPEND] = 0
    for index in range(min(options, MOST_STRIKE_OFFERS)):
        code, row = _draw(strikes, index, options, key, first_draw + takes + index), takes + index
        offers[row, CELL], offers[row, DIRECTION], offers[row, SPEND] = code // 16, code // 4 % 4, code % 4 + 1
    return takes + min(options, MOST_STRIKE_OFFERS)
