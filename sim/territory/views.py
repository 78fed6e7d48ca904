"""What a player sees: itself, its nearest enemy, the land, and each offer's features."""

import math

from sim.arena import Floats, Ints
from sim.compiled import inlined
from sim.territory.adjustable import TerritoryRules
from sim.territory.roles import PLAYER
from sim.territory.rules import ATTACK, CLAIM, DISTRICTS, ENEMY, MINE, MOST_CELLS, NOBODY, SIGHT, STRIKE, WALL
from sim.territory.shapes import around, cut_by, has_majority, read, spike, spike_list
from sim.territory.tally import ENERGY, LAND, SIZE, SUM_X, SUM_Y
from sim.territory.tick import CELL, DIRECTION, SPEND
from sim.territory.world import HEIGHT, OUTSIDE, SHIFT, TICK, WIDTH, World, cell_at, place_of, steps_of
from sim.vectors import heading

AT = {name: columns.start for name, columns in PLAYER.columns().items()}
COUNT, KIND, X, Y, STRIKE_DIRECTION, LAND_OWNER, ATTACK_WINS, CUT_SIZE, CHARGES_SPENT, *_ = AT.values()
GAIN, TOWARD, SUPPORT, CONTESTED = (AT[name] for name in ("gain", "toward", "support", "contested"))
MY_SIZE, MY_LAND, CHARGES, MY_ENERGY, CENTRE, MY_CELLS = (
    AT[name] for name in ("size", "my_land", "charges", "energy", "centre", "my_cells")
)
ENEMY_SIZE, ENEMY_LAND, ENEMY_CHARGES, ENEMY_DISTANCE, ENEMY_DIRECTION, ENEMY_CELLS = (
    AT[f"enemy_{name}"] for name in ("size", "land", "charges", "distance", "direction", "cells")
)
NEARBY_LAND, MY_DISTRICTS, ALIVE, BOARD, NOW, TIME = (
    AT[name] for name in ("land", "districts", "alive", "board", "tick", "time")
)
SIDE = 2 * SIGHT + 1


@inlined
def find_centres(world: World, centres: Floats) -> int:
    """Fill in each body's centre, and return how many players are alive. The others are infinitely far away."""
    alive = 0
    for player in range(len(world.counts)):
        size = world.counts[player, SIZE]
        centres[player, 0] = world.counts[player, SUM_X] / size if size else math.inf
        centres[player, 1] = world.counts[player, SUM_Y] / size if size else math.inf
        alive += size > 0
    return alive


@inlined
def _nearest(centres: Floats, players: int, player: int) -> int:
    nearest, least = -1, math.inf
    for other in range(players):
        apart = (centres[other, 0] - centres[player, 0]) ** 2 + (centres[other, 1] - centres[player, 1]) ** 2
        if apart < least and other != player:
            nearest, least = other, apart
    return nearest


@inlined
def _whose(owner: int, player: int) -> int:
    return NOBODY if owner == 0 else MINE if owner == player + 1 else WALL if owner == OUTSIDE else ENEMY


@inlined
def _write_body(world: World, player: int, places: Floats) -> None:
    cells, shift = world.cells[player], world.facts[SHIFT]
    for age in range(min(world.counts[player, SIZE], MOST_CELLS)):
        places[2 * age], places[2 * age + 1] = place_of(shift, cells[age])


@inlined
def _write_land(world: World, player: int, x: int, y: int, view: Floats) -> None:
    corner, row = cell_at(world, x - SIGHT, y - SIGHT), 1 << world.facts[SHIFT]
    for down in range(SIDE):
        for across in range(SIDE):
            view[NEARBY_LAND + SIDE * down + across] = _whose(read(world.land, corner + row * down + across), player)
    scale = DISTRICTS * DISTRICTS / (world.facts[WIDTH] * world.facts[HEIGHT])
    for district in range(DISTRICTS * DISTRICTS):
        view[MY_DISTRICTS + district] = scale * world.districts[player, district]


@inlined
def _write_offer(world: World, player: int, offer: Ints, rules: TerritoryRules, view: Floats, index: int) -> None:
    body, row, cells = world.body, 1 << world.facts[SHIFT], spike_list()
    cell, spend, (x, y) = offer[CELL], offer[SPEND], place_of(world.facts[SHIFT], offer[CELL])
    is_held, is_contested, gain = read(body, cell) != 0, False, 0
    wins = spend > 0 or (is_held and has_majority(body, row, cell, player))
    cells[0] = cell
    count = spike(world, cell, offer[DIRECTION], spend, rules.spike_depth, cells) if spend else int(wins or not is_held)
    for covered in range(count):
        gain += read(world.land, cells[covered]) != player + 1
    for step in steps_of(world):
        other = read(body, cell + step)
        is_contested |= (_whose(other, player) == ENEMY) & (other != read(body, cell))
    dx, dy, _ = heading(x - view[CENTRE], y - view[CENTRE + 1])
    view[KIND + index] = STRIKE if spend else ATTACK if is_held else CLAIM
    view[X + index], view[Y + index], view[STRIKE_DIRECTION + index] = x, y, offer[DIRECTION]
    view[LAND_OWNER + index], view[GAIN + index] = _whose(read(world.land, cell), player), gain
    view[ATTACK_WINS + index], view[CHARGES_SPENT + index] = wins, spend
    view[CUT_SIZE + index] = cut_by(world, player, cells, count) if wins else 0
    view[TOWARD + index] = dx * view[ENEMY_DIRECTION] + dy * view[ENEMY_DIRECTION + 1]
    view[SUPPORT + index], view[CONTESTED + index] = around(body, row, cell, player + 1), is_contested and not spend


@inlined
def write_view(
    world: World,
    player: int,
    offers: Ints,
    centres: Floats,
    alive: int,
    ticks: int,
    rules: TerritoryRules,
    view: Floats,
) -> None:
    """Write one player's view. Every number is written, since the brain may have changed any."""
    for index in range(len(view)):
        view[index] = 0
    mine, x, y = world.counts[player], centres[player, 0], centres[player, 1]
    view[COUNT], view[ALIVE], view[NOW], view[TIME] = len(offers), alive, world.facts[TICK], world.facts[TICK] / ticks
    view[BOARD], view[BOARD + 1], view[CENTRE], view[CENTRE + 1] = world.facts[WIDTH], world.facts[HEIGHT], x, y
    view[MY_SIZE], view[MY_LAND], view[MY_ENERGY] = mine[SIZE], mine[LAND], mine[ENERGY]
    view[CHARGES] = mine[ENERGY] // rules.energy_a_charge
    _write_body(world, player, view[MY_CELLS:])
    _write_land(world, player, int(x + 0.5), int(y + 0.5), view)
    enemy = _nearest(centres, len(world.counts), player)
    if enemy >= 0:
        theirs, way = world.counts[enemy], heading(centres[enemy, 0] - x, centres[enemy, 1] - y)
        view[ENEMY_DIRECTION], view[ENEMY_DIRECTION + 1], view[ENEMY_DISTANCE] = way
        view[ENEMY_SIZE], view[ENEMY_LAND] = theirs[SIZE], theirs[LAND]
        view[ENEMY_CHARGES] = theirs[ENERGY] // rules.energy_a_charge
        _write_body(world, enemy, view[ENEMY_CELLS:])
    for index in range(len(offers)):
        _write_offer(world, player, offers[index], rules, view, index)
