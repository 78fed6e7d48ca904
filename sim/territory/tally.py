"""What is counted for each player, and the diagnostics that follow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.arena import Floats, Ints, ratio

SIZE, LAND, ENERGY, SUM_X, SUM_Y = range(5)
SHAKEN = 5  # its body may have come apart in this tick
MOVES, ONTO_OWN_LAND, TOWARD, CLASHES, ATTACKS_WON, ATTACKS_LOST, STRIKES, SPENT = range(6, 14)
LAND_TAKEN, LAND_STRUCK, LAND_LOST, LOST_TO_SPLITS, LOST_TO_ENEMIES, TICKS_ALIVE, SIZE_SUM = range(14, 21)
COUNTS = 21

TOWARD_STEPS = 1000  # a cosine is summed as a whole number of these
NEAR = 20  # cells


def neighbours(starts: NDArray[Any]) -> Floats:
    """How many others are near each player, from (..., players, 2)."""
    apart = np.linalg.norm(starts[..., None, :] - starts[..., None, :, :], axis=-1)
    near: Floats = (apart <= NEAR).sum(axis=-1) - 1.0
    return near


def diagnostics(counts: Ints, ticks: int, energy_a_charge: int, starts: Ints) -> dict[str, Floats]:
    """The named diagnostics, each (games, players)."""

    def of(count: int) -> Floats:
        return counts[..., count].astype(float)

    return {
        "% survived": 100 * (of(SIZE) > 0).astype(float),
        "% of ticks alive": 100 * of(TICKS_ALIVE) / ticks,
        "body size": ratio(of(SIZE_SUM), of(TICKS_ALIVE)),
        "cells lost to splits": of(LOST_TO_SPLITS),
        "cells lost to enemies": of(LOST_TO_ENEMIES),
        "% of moves onto own land": 100 * ratio(of(ONTO_OWN_LAND), of(MOVES)),
        "% towards the enemy": 100 * ratio(of(TOWARD) / TOWARD_STEPS, of(MOVES)),
        "enemy land taken": of(LAND_TAKEN),
        "land lost": of(LAND_LOST),
        "attacks won": of(ATTACKS_WON),
        "attacks failed": of(ATTACKS_LOST),
        "clashes": of(CLASHES),
        "strikes": of(STRIKES),
        "charges a strike": ratio(of(SPENT), of(STRIKES)),
        "land from strikes": of(LAND_STRUCK),
        "charges unspent": of(ENERGY) // energy_a_charge,
        "neighbours at the start": neighbours(starts),
    }
