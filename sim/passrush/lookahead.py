"""Whole imagined reps."""

from numba import float64, int64

from sim.arena import Floats
from sim.compiled import inlined, kernel, reads, stack_array
from sim.passrush.drill import two_moves
from sim.passrush.rules import DROP, GUARD, RESULT, STATE_SIZE, TACKLE, TIME, VX, VY, X, Y
from sim.passrush.stepping import advance
from sim.vectors import heading

__all__ = ["blocking_spot", "sack_chance"]

PLAIN_GAP, PLAIN_LEAD = 0.6, 0.3

_state = stack_array((STATE_SIZE,))


@kernel(reads(1), float64, float64)
def blocking_spot(state: Floats, gap: float, lead: float) -> tuple[float, float]:
    """The (x, y) that is `gap` yards nearer the quarterback than where the tackle would coast to in `lead` seconds."""
    x, y = state[X] + lead * state[VX], state[Y] + lead * state[VY]
    to_x, to_y, distance = heading(-x, state[DROP] - y)
    return x + to_x * min(gap, distance), y + to_y * min(gap, distance)


@inlined
def _aim_plainly(state: Floats, moves: Floats, side: int) -> None:
    moves[side, 1], moves[side, 2] = (
        (0.0, state[DROP]) if side == TACKLE else blocking_spot(state, PLAIN_GAP, PLAIN_LEAD)
    )


@kernel(reads(1), int64, reads(1), int64, int64, int64, int64)
def sack_chance(state: Floats, side: int, move: Floats, hold: int, their_tactic: int, reps: int, seed: int) -> float:
    """The share of `reps` imagined reps from this state that the tackle wins.

    side (TACKLE or GUARD) plays move, a float array (3,), for `hold` decisions. After that, and for the other player
    throughout, a tackle aims at the quarterback and a guard at `blocking_spot(state, 0.6, 0.3)`. their_tactic counts
    only at the snap. Give the same seed to the moves that you compare.
    """
    if len(state) != STATE_SIZE or len(move) != 3 or side not in (TACKLE, GUARD) or not state[TIME] >= 0:
        raise ValueError("state must be a view's, move (3,), and side 0 or 1")
    imagined, moves, sacks = _state(), two_moves(), 0
    moves[side, 0], moves[1 - side, 0] = move[0], their_tactic
    for rep in range(reps):
        for index in range(STATE_SIZE):
            imagined[index] = state[index]
        moves[side, 1], moves[side, 2], decisions = move[1], move[2], 0
        while not imagined[RESULT]:
            _aim_plainly(imagined, moves, 1 - side)
            if decisions >= hold:
                _aim_plainly(imagined, moves, side)
            advance(imagined, moves, seed + rep)
            decisions += 1
        sacks += imagined[RESULT] > 0
    return sacks / max(reps, 1)
