"""One tick of one world. All moves are judged on the board as it was, so the players' order never matters."""

from numba import int64

from sim.arena import Ints
from sim.compiled import inlined, kernel, reads, stack_array
from sim.territory import tally
from sim.territory.adjustable import TerritoryRules
from sim.territory.shapes import body_list, has_majority, lift_body, may_split, read, spike, spike_list
from sim.territory.tally import ENERGY, SHAKEN, SIZE
from sim.territory.world import MAX_PLAYERS, RULES, SHIFT, TICK, WORLDS, World, give_land, grow, one_of, place_of

CELL, DIRECTION, SPEND = range(3)  # of a move. Cell 0 is a pass, and a move that spends nothing takes the cell
LAND_ENERGY, ATTACK_ENERGY = 1, 2

_flags = stack_array((MAX_PLAYERS,), int64)


@inlined
def _scar(world: World, cell: int, rules: TerritoryRules) -> None:
    world.body[cell], world.scars[cell] = 0, world.facts[TICK] + 1 + rules.scar_ticks


@inlined
def _lose(world: World, cell: int, rules: TerritoryRules) -> None:
    world.counts[read(world.body, cell) - 1, SHAKEN] |= may_split(world.body, 1 << world.facts[SHIFT], cell)
    _scar(world, cell, rules)


@inlined
def _note_theft(world: World, cell: int, player: int) -> bool:
    owner = read(world.land, cell)
    is_theft = owner != 0 and owner != player + 1
    if is_theft:
        world.counts[owner - 1, tally.LAND_LOST] += 1
        world.counts[player, tally.LAND_TAKEN] += 1
    return is_theft


@inlined
def _judge_takes(world: World, moves: Ints, failed: Ints) -> None:
    for player in range(len(moves)):
        world.marks[moves[player, CELL]] += not moves[player, SPEND]
    for player in range(len(moves)):
        cell, failed[player] = moves[player, CELL], 0
        if not cell or moves[player, SPEND]:
            continue
        if world.marks[cell] > 1:
            failed[player] = tally.CLASHES
        elif world.body[cell] and not has_majority(world.body, 1 << world.facts[SHIFT], cell, player):
            failed[player] = tally.ATTACKS_LOST
        if failed[player]:
            world.counts[player, failed[player]] += 1
    for player in range(len(moves)):
        world.marks[moves[player, CELL]] = 0


@inlined
def _take(world: World, cell: int, player: int) -> None:
    counts = world.counts
    victim = read(world.body, cell)
    if victim:
        counts[victim - 1, SHAKEN] = 1
        counts[victim - 1, tally.LOST_TO_ENEMIES] += 1
        counts[player, tally.ATTACKS_WON] += 1
        counts[player, ENERGY] += ATTACK_ENERGY
    counts[player, tally.ONTO_OWN_LAND] += read(world.land, cell) == player + 1
    counts[player, ENERGY] += LAND_ENERGY * _note_theft(world, cell, player)
    grow(world, cell, player)


@inlined
def _hit(world: World, cell: int, player: int, rules: TerritoryRules) -> None:
    victim = read(world.body, cell)
    if victim and victim != player + 1:
        world.counts[victim - 1, tally.LOST_TO_ENEMIES] += 1
        _lose(world, cell, rules)
    if world.marks[cell] == 1 and read(world.land, cell) != player + 1:
        _note_theft(world, cell, player)
        world.counts[player, tally.LAND_STRUCK] += 1
        give_land(world, cell, player)


@inlined
def _strike(world: World, moves: Ints, rules: TerritoryRules) -> None:
    """Land the strikes.

    It makes three passes over the spikes: to count the overlaps, to land them, and to clear the count.
    """
    cells = spike_list()
    for stage in range(3):
        for player in range(len(moves)):
            first, direction, spend = moves[player, CELL], moves[player, DIRECTION], moves[player, SPEND]
            for index in range(spike(world, first, direction, spend, rules.spike_depth, cells) if spend else 0):
                if stage == 1:
                    _hit(world, cells[index], player, rules)
                else:
                    world.marks[cells[index]] = world.marks[cells[index]] + 1 if stage == 0 else 0


@inlined
def _drop_lost_cells(world: World, player: int) -> None:
    """Drop from a body's list the cells that it no longer has."""
    cells, shift = world.cells[player], world.facts[SHIFT]
    size = sum_x = sum_y = 0
    for age in range(world.counts[player, SIZE]):
        cell = cells[age]
        if read(world.body, cell) == player + 1:
            x, y = place_of(shift, cell)
            cells[size], size, sum_x, sum_y = cell, size + 1, sum_x + x, sum_y + y
    world.counts[player, SIZE], world.counts[player, tally.SUM_X], world.counts[player, tally.SUM_Y] = (
        size,
        sum_x,
        sum_y,
    )


@inlined
def _decay(world: World, player: int, owed: int, rules: TerritoryRules) -> None:
    counts, cells, left = world.counts[player], world.cells[player], 0
    for age in range(counts[SIZE]):
        left += read(world.body, cells[age]) == player + 1
    owed = max(owed, left - rules.body_limit)
    for age in range(counts[SIZE]):
        if owed <= 0:
            break
        if read(world.body, cells[age]) == player + 1:
            _lose(world, cells[age], rules)
            owed -= 1
    if counts[SHAKEN]:
        parts = body_list()
        kept_from, kept_to, total = lift_body(world, player, parts)
        for index in range(total):
            if kept_from <= index < kept_to:
                world.body[parts[index]] = player + 1
            else:
                _scar(world, parts[index], rules)
        counts[SHAKEN] = 0
        counts[tally.LOST_TO_SPLITS] += total - (kept_to - kept_from)
    _drop_lost_cells(world, player)


@kernel(WORLDS, int64, reads(2, int64), RULES)
def play_tick(worlds: World, game: int, moves: Ints, rules: TerritoryRules) -> None:
    """Play one tick of one game in place. The moves must be ones that could have been offered."""
    world, failed, spent = one_of(worlds, game), _flags(), 0
    _judge_takes(world, moves, failed)
    for player in range(len(moves)):
        spend = moves[player, SPEND]
        if spend:
            world.counts[player, ENERGY] -= spend * rules.energy_a_charge
            world.counts[player, tally.STRIKES] += 1
            world.counts[player, tally.SPENT] += spend
            spent += spend
        elif moves[player, CELL] and not failed[player]:
            _take(world, moves[player, CELL], player)
    if spent:
        _strike(world, moves, rules)
    is_ageing = (world.facts[TICK] + 1) % rules.ageing == 0
    for player in range(len(moves)):
        if world.counts[player, SIZE]:
            _decay(world, player, is_ageing + rules.failure_cost * (failed[player] != 0), rules)
            world.counts[player, tally.TICKS_ALIVE] += 1
            world.counts[player, tally.SIZE_SUM] += world.counts[player, SIZE]
    world.facts[TICK] += 1
