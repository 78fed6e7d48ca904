"""Counts of behaviour, kept tick by tick, and the diagnostics that they give."""

import numpy as np

from sim.arena import Floats
from sim.compiled import inlined
from sim.soccer.rules import BALL, MATCH_TICKS, PITCH_LENGTH, TEAM_SIZE, VX, X

# tally[game, side, count]
GOALS, OWN_GOALS, TOUCHES, FORWARD_TOUCHES, TOUCHED_LAST, TICKS_IN_POSSESSION, TICKS_ATTACKING = range(7)
COUNTS = 7
TEAM_BITS = (1 << TEAM_SIZE) - 1


@inlined
def count_tick(tally: Floats, states: Floats, game: int, touched: int) -> None:
    for side in range(2):
        forwards = 1 - 2 * side
        if touched:
            mine = (touched >> (side * TEAM_SIZE)) & TEAM_BITS != 0
            tally[game, side, TOUCHED_LAST] = mine
            tally[game, side, TOUCHES] += mine
            tally[game, side, FORWARD_TOUCHES] += mine and forwards * states[game, BALL, VX] > 0
        tally[game, side, TICKS_IN_POSSESSION] += tally[game, side, TOUCHED_LAST]
        tally[game, side, TICKS_ATTACKING] += forwards * (states[game, BALL, X] - PITCH_LENGTH / 2) > 0


@inlined
def count_goal(tally: Floats, game: int, scorer: int) -> None:
    tally[game, scorer, GOALS] += 1
    tally[game, 1 - scorer, OWN_GOALS] += tally[game, 1 - scorer, TOUCHED_LAST] > tally[game, scorer, TOUCHED_LAST]
    tally[game, 0, TOUCHED_LAST] = tally[game, 1, TOUCHED_LAST] = 0


def diagnostics(tally: Floats, ticks: int) -> dict[str, Floats]:
    per_match = tally * (MATCH_TICKS / ticks)
    return {
        "goals for": per_match[..., GOALS],
        "goals against": per_match[:, ::-1, GOALS],
        "own goals": per_match[..., OWN_GOALS],
        "touches": per_match[..., TOUCHES],
        "% touches forward": 100 * tally[..., FORWARD_TOUCHES] / np.maximum(tally[..., TOUCHES], 1),
        "% possession": 100 * tally[..., TICKS_IN_POSSESSION] / ticks,
        "% territory": 100 * tally[..., TICKS_ATTACKING] / ticks,
    }
