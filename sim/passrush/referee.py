"""A batch of pass-rush games. Each is a set of independent reps."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numba import int64
from numpy.typing import NDArray

from sim.arena import AFRESH, Board, Floats, IllegalMove, Ints
from sim.chance import keys_of, uniform
from sim.compiled import inlined, kernel, reads, writes
from sim.passrush import roles, tally
from sim.passrush.adjustable import PassRushRules
from sim.passrush.drill import RULES, decide, two_moves
from sim.passrush.rules import (
    AGE,
    DEEPEST_DROP,
    DROP,
    DT,
    ENGAGED,
    GUARD,
    MUST_PART,
    RESULT,
    SHALLOWEST_DROP,
    STATE_SIZE,
    STEPS,
    TACKLE,
    TACKLE_TACTIC,
    TACTICS,
    TIME,
    USUAL_DROP,
    X,
    Y,
)

MY_POS, _, OPP_POS, _, QB_POS, SECONDS, IS_ENGAGED, ENGAGED_FOR, CAN_ENGAGE, MY_TACTIC, OPP_TACTIC, STATE = (
    columns.start for columns in roles.TACKLE.columns().values()
)
SCENE_KEY, DICE_KEY = 0, 1
DRAWS_A_REP = 1024  # from each key, so that rep k is the same whatever came before it
DROP_DEVIATION = 0.8
ALIGNMENT_GAP, STANCE_NOISE = 0.6, 0.1
TACKLE_DEPTH, GUARD_DEPTH = -1.0, 0.5


class PassRushGames:
    def __init__(self, seeds: Sequence[int], reps: int, boards: Sequence[Board], rules: PassRushRules) -> None:
        games = len(seeds)
        self._tackle, self._guard = boards
        self._rules, self._reps = rules, reps
        self._states, self._counts = np.zeros((games, STATE_SIZE)), np.zeros((games, tally.COUNTS))
        self._paths = np.zeros((games, STEPS, 4))
        self._states[:, RESULT] = 1  # so that each starts a rep
        self._game = (self._states, self._counts, np.zeros(games, np.int64), keys_of(seeds, 2), self._reps)
        self._ticks_played = self._playing = 0

    def show(self) -> Sequence[int]:
        tackle, guard = self._tackle, self._guard
        self._playing = _show(*self._game, tackle.views, guard.views, tackle.acting, guard.acting)
        return (TACKLE, GUARD) if self._playing else ()

    def advance(self) -> None:
        self._ticks_played += self._playing
        culprit = _play(*self._game, self._tackle.moves, self._guard.moves, self._rules, self._paths)
        if culprit >= 0:
            game, seat = divmod(culprit, 2)
            move = (self._tackle, self._guard)[seat].moves[game].tolist()
            raise IllegalMove(seat, game, f"{move} should be a tactic of 0, 1 or 2, and a finite x and y")

    def events(self, seat: int) -> Mapping[str, NDArray[Any]]:
        return {"result": (1 - 2 * seat) * self._states[:, RESULT].astype(int), "path": self._paths.copy()}

    def ticks_played(self) -> int:
        return self._ticks_played

    def scores(self) -> Floats:
        sacks = self._counts[:, tally.SACKS]
        return 100 * np.column_stack([sacks, self._reps - sacks]) / self._reps

    scores_so_far = scores

    def diagnostics(self) -> Mapping[str, Floats]:
        return tally.diagnostics(self._counts, self._rules.window)


@inlined
def _line_up(state: Floats, key: int, count: int) -> int:
    """Set up a new rep, and return its alignment."""
    for index in range(STATE_SIZE):
        state[index] = 0
    alignment, side = int(3 * uniform(key, count)), 1 if uniform(key, count + 1) < 0.5 else -1
    state[X] = side * alignment * ALIGNMENT_GAP + STANCE_NOISE * (2 * uniform(key, count + 2) - 1)
    state[Y], state[4 + Y] = TACKLE_DEPTH, GUARD_DEPTH
    state[TACKLE_TACTIC + TACKLE] = state[TACKLE_TACTIC + GUARD] = -1
    while not SHALLOWEST_DROP <= state[DROP] <= DEEPEST_DROP:
        count += 3
        radius, angle = math.sqrt(-2 * math.log(1 - uniform(key, count))), 2 * math.pi * uniform(key, count + 1)
        state[DROP] = USUAL_DROP + DROP_DEVIATION * radius * math.cos(angle)
    return alignment


@inlined
def _write_view(state: Floats, side: int, view: Floats) -> None:
    for part in range(4):
        view[MY_POS + part], view[OPP_POS + part] = state[4 * side + part], state[4 * (1 - side) + part]
    view[QB_POS], view[QB_POS + 1], view[SECONDS] = 0, state[DROP], state[TIME]
    view[IS_ENGAGED], view[ENGAGED_FOR], view[CAN_ENGAGE] = state[ENGAGED], state[AGE], 1 - state[MUST_PART]
    view[MY_TACTIC], view[OPP_TACTIC] = state[TACKLE_TACTIC + side], state[TACKLE_TACTIC + 1 - side]
    for index in range(STATE_SIZE):
        view[STATE + index] = state[index]


GAME = (writes(2), writes(2), writes(1, int64), reads(2, int64), int64)


@kernel(*GAME, writes(2), writes(2), writes(1, int64), writes(1, int64))
def _show(
    states: Floats,
    counts: Floats,
    alignments: Ints,
    keys: Ints,
    reps: int,
    tackles: Floats,
    guards: Floats,
    tackle_acts: Ints,
    guard_acts: Ints,
) -> int:
    """Write both views, starting a rep where one has ended, and return how many games are still on."""
    playing = 0
    for game in range(len(states)):
        state, rep = states[game], int(counts[game, tally.REPS])
        tackle_acts[game] = guard_acts[game] = 0 if rep == reps else AFRESH if state[RESULT] else 1
        if rep < reps:
            if state[RESULT]:
                alignments[game] = _line_up(state, keys[game, SCENE_KEY], rep * DRAWS_A_REP)
            _write_view(state, TACKLE, tackles[game])
            _write_view(state, GUARD, guards[game])
            playing += 1
    return playing


@inlined
def _count_rep(state: Floats, counts: Floats, alignment: int) -> None:
    is_sack = state[RESULT] > 0
    counts[tally.REPS] += 1
    counts[tally.REPS_FROM + alignment] += 1
    counts[tally.SECONDS] += state[TIME]
    counts[tally.SACKS] += is_sack
    counts[tally.SACKS_FROM + alignment] += is_sack
    counts[tally.COLLAPSES] += is_sack * state[ENGAGED]
    counts[tally.SECONDS_TO_SACKS] += is_sack * state[TIME]
    for side in (TACKLE, GUARD):
        counts[tally.TACTICS_USED + side * len(TACTICS) + int(state[TACKLE_TACTIC + side])] += 1


@kernel(*GAME, reads(2), reads(2), RULES, writes(3))
def _play(
    states: Floats,
    counts: Floats,
    alignments: Ints,
    keys: Ints,
    reps: int,
    tackles: Floats,
    guards: Floats,
    rules: PassRushRules,
    paths: Floats,
) -> int:
    """Play one decision of each game. Returns 2 * game + seat for the first illegal move, or -1."""
    moves = two_moves()
    for game in range(len(states)):
        state, rep = states[game], int(counts[game, tally.REPS])
        if rep == reps:
            continue
        for part in range(3):
            moves[TACKLE, part], moves[GUARD, part] = tackles[game, part], guards[game, part]
        for side in (TACKLE, GUARD):
            tactic, x, y = moves[side, 0], moves[side, 1], moves[side, 2]
            if not (math.isfinite(x) and math.isfinite(y) and (state[TIME] > 0 or tactic in (0.0, 1.0, 2.0))):
                return 2 * game + side
        first = rep * DRAWS_A_REP + round(state[TIME] / DT)
        decide(state, moves, rules, keys[game, DICE_KEY], first, counts[game], paths[game])
        if state[RESULT]:
            _count_rep(state, counts[game], alignments[game])
    return -1
