"""One decision of one rep: the engagement's state machine, its checks, and the result."""

import math

import numba
from numba import int64

from sim.arena import Floats
from sim.chance import uniform
from sim.compiled import inlined, kernel, reads, stack_array, writes
from sim.passrush import footwork, tally
from sim.passrush.adjustable import STANDARD, PassRushRules
from sim.passrush.athletes import Athlete, athlete, guards_odds, risk
from sim.passrush.rules import (
    AGE,
    CHECKED,
    DT,
    ENGAGED,
    FIELD_BACK,
    FIELD_FRONT,
    FIELD_SIDE,
    GUARD,
    GUARD_TACTIC,
    MUST_PART,
    PARTING,
    RESULT,
    SACK_RANGE,
    STEPS,
    TACKLE,
    TACKLE_TACTIC,
    TACTICS,
    TIME,
    X,
    Y,
)

RULES = numba.typeof(STANDARD)
# The cosines of the angle, at the tackle, between the guard and the quarterback.
TO_ENGAGE, TO_STAY = math.cos(math.radians(60)), math.cos(math.radians(75))
ROUNDING = 1e-6  # of summed steps

two_moves = stack_array((2, 3))


@inlined
def _part(state: Floats) -> None:
    state[ENGAGED] = state[AGE] = state[CHECKED] = 0
    state[MUST_PART] = 1


@inlined
def _check(
    state: Floats, tackle: Athlete, guard: Athlete, rules: PassRushRules, key: int, count: int, counts: Floats
) -> None:
    if uniform(key, 2 * count) < risk(state[CHECKED], state[AGE], rules.timescale):
        winner = GUARD if uniform(key, 2 * count + 1) < guards_odds(tackle, guard) else TACKLE
        footwork.release(state, winner)
        counts[tally.CONTESTS_WON + winner] += 1
        _part(state)
    else:
        state[CHECKED] = state[AGE]


@inlined
def _step(
    state: Floats,
    tackle: Athlete,
    guard: Athlete,
    moves: Floats,
    rules: PassRushRules,
    key: int,
    count: int,
    counts: Floats,
) -> None:
    was_engaged, guards_y = state[ENGAGED] != 0, state[4 + Y]
    if was_engaged:
        footwork.wrestle(state, tackle, guard, moves)
    else:
        footwork.run(state, TACKLE, tackle, moves[TACKLE, 1], moves[TACKLE, 2])
        footwork.run(state, GUARD, guard, moves[GUARD, 1], moves[GUARD, 2])
    footwork.travel(state, tackle, guard)
    state[TIME] += DT
    nx, ny, apart = footwork.axis(state)
    to_x, to_y, to_go = footwork.route(state)
    cover, is_clear = nx * to_x + ny * to_y, apart > rules.reach + PARTING
    if was_engaged:
        state[AGE] += DT
        counts[tally.SECONDS_ENGAGED] += DT
        counts[tally.COMPRESSION] += state[4 + Y] - guards_y
        counts[tally.LEVERAGE] += DT * abs(nx * to_y - ny * to_x)
    if to_go <= SACK_RANGE or state[TIME] >= rules.window - ROUNDING:
        state[RESULT] = 1 if to_go <= SACK_RANGE else -1
    elif was_engaged and (is_clear or cover < TO_STAY):
        counts[tally.SLIPS] += 1
        _part(state)
    elif was_engaged and state[AGE] - state[CHECKED] >= rules.check_every - ROUNDING:
        _check(state, tackle, guard, rules, key, count, counts)
    elif not (was_engaged or state[MUST_PART]) and apart <= rules.reach and cover >= TO_ENGAGE:
        state[ENGAGED] = 1
        counts[tally.ENGAGEMENTS] += 1
        footwork.collide(state, tackle, guard)
    if is_clear:
        state[MUST_PART] = 0


@inlined
def _tactic(number: float) -> int:
    return int(number) if 0 <= number < len(TACTICS) else 0


@kernel(writes(1), reads(2), RULES, int64, int64, writes(1), writes(2))
def decide(
    state: Floats, wishes: Floats, rules: PassRushRules, key: int, first: int, counts: Floats, path: Floats
) -> None:
    """Play one decision of a rep in place.

    `first` counts the steps that this key has served. `path` gets both players' places after each step.
    """
    moves = two_moves()
    for side in (TACKLE, GUARD):
        moves[side, 1] = min(max(wishes[side, 1], -FIELD_SIDE), FIELD_SIDE)
        moves[side, 2] = min(max(wishes[side, 2], FIELD_FRONT), FIELD_BACK)
        if state[TACKLE_TACTIC + side] < 0:
            state[TACKLE_TACTIC + side] = _tactic(wishes[side, 0])
    tackle = athlete(rules, TACKLE, _tactic(state[TACKLE_TACTIC]))
    guard = athlete(rules, GUARD, _tactic(state[GUARD_TACTIC]))
    for step in range(STEPS):
        if not state[RESULT]:
            _step(state, tackle, guard, moves, rules, key, first + step, counts)
        path[step, 0], path[step, 1], path[step, 2], path[step, 3] = state[X], state[Y], state[4 + X], state[4 + Y]
