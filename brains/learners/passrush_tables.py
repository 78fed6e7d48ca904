"""Two tables play the pass rush: one for the opening tactic, and one for which scripted step to take."""

import math
from typing import Any

import numpy as np
from numba import njit

from sim.passrush.rules import DROP, ENGAGED, GUARD, MUST_PART, TACKLE_TACTIC, TACTICS, TIME, VX, VY, X, Y

ALIGNMENTS, KINDS = 3, len(TACTICS)
TURNS = (0.0, 0.35, -0.35, 0.8, -0.8, 1.4, -1.4, 2.6)  # the tackle's, in radians from its line to the quarterback
# The guard's: yards from the tackle towards the quarterback, and the seconds by which it leads the tackle.
SPOTS = ((0.0, 0.0), (-1.0, 0.2), (0.6, 0.0), (0.6, 0.3), (0.6, 0.6), (1.5, 0.2), (1.5, 0.5), (3.0, 0.4))
STEPS, STRIDE = len(TURNS), 3.0
SITUATIONS = KINDS * 3 * 3 * 2 * 3 * 3 * 2
OPENINGS = ALIGNMENTS * KINDS  # weights, before the steps' table
SIZE = OPENINGS + SITUATIONS * STEPS  # two more follow: its side, and its chance of exploring


@njit
def alignment(state: Any) -> int:
    return int(abs(state[X]) > 0.3) + int(abs(state[X]) > 0.9)


@njit
def _layout(state: Any) -> tuple[complex, complex, complex, float]:
    """The tackle, its way to the quarterback, the guard as seen along that way, and the side that the guard is on."""
    tackle = complex(state[X], state[Y])
    way = complex(0, state[DROP]) - tackle
    guard = (complex(state[4 + X], state[4 + Y]) - tackle) * way.conjugate() / (abs(way) + 1e-9)
    return tackle, way, guard, math.copysign(1, guard.imag)


@njit
def situation(state: Any, tactic: int) -> int:
    _, way, guard, _ = _layout(state)
    index = 3 * tactic + (1 if state[ENGAGED] else 2 if state[MUST_PART] else 0)
    index = 3 * index + (abs(guard.imag) > 0.25) + (abs(guard.imag) > 0.7)
    index = 2 * index + (guard.real < 0)
    index = 3 * index + (abs(guard) > 1.3) + (abs(guard) > 2.2)
    index = 3 * index + (abs(way) > 2.5) + (abs(way) > 5)
    return int(2 * index + (state[TIME] > 3))


@njit
def target(state: Any, side: int, step: int) -> complex:
    tackle, way, _, guards_side = _layout(state)
    if side != GUARD:
        turn = guards_side * TURNS[step]
        return complex(tackle + STRIDE * way / (abs(way) + 1e-9) * complex(math.cos(turn), math.sin(turn)))
    gap, lead = SPOTS[step]
    ahead = tackle + lead * complex(state[VX], state[VY])
    return complex(ahead + gap * (tackle + way - ahead) / (abs(tackle + way - ahead) + 1e-9))


@njit
def _choose(values: Any, exploring: float, rng: Any) -> int:
    """Between equals, as where it has learnt nothing, by chance."""
    is_random = rng.random() < exploring or values.min() == values.max()
    return int(rng.random() * len(values)) if is_random else int(values.argmax())


@njit
def act(view: Any, weights: Any) -> Any:
    state, side, exploring = view.state, int(weights[SIZE]), weights[SIZE + 1]
    tactic = int(state[TACKLE_TACTIC + side])
    if tactic < 0:
        tactic = _choose(weights[:OPENINGS].reshape(ALIGNMENTS, KINDS)[alignment(state)], exploring, view.rng)
    values = weights[OPENINGS:SIZE].reshape(SITUATIONS, STEPS)[situation(state, tactic)]
    place = target(state, side, _choose(values, exploring, view.rng))
    return np.array([tactic, place.real, place.imag])
