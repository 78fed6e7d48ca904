"""Decisions of an imagined rep, played by the referee's own code."""

from numba import int64

from sim.arena import Floats
from sim.compiled import kernel, reads, stack_array, writes
from sim.passrush import tally
from sim.passrush.adjustable import STANDARD
from sim.passrush.drill import decide
from sim.passrush.rules import DT, RESULT, STATE_SIZE, STEPS, TIME

__all__ = ["advance"]

_counts, _path = stack_array((tally.COUNTS,)), stack_array((STEPS, 4))


@kernel(writes(1), reads(2), int64)
def advance(state: Floats, moves: Floats, seed: int) -> int:
    """Play one decision (0.3 s) in place, on a copy of `view.state`. Returns the state's RESULT. Allocates nothing.

    moves is a float array (2, 3): the tackle's tactic, x and y, then the guard's. The same seed gives the same luck at
    the same time, so use one seed for a whole imagined rep. The real rep's luck cannot be known.
    """
    if len(state) != STATE_SIZE or moves.shape != (2, 3):
        raise ValueError("state must be (17,) and moves (2, 3)")
    decide(state, moves, STANDARD, seed, round(state[TIME] / DT), _counts(), _path())
    return int(state[RESULT])
