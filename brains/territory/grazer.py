"""Takes the first cell on offer that is new land, and otherwise any empty one."""

from typing import Any

from numba import njit

from sim.territory.rules import CLAIM


@njit
def move(view: Any) -> int:
    fallback = 0
    for offer in range(view.count):
        if view.kind[offer] == CLAIM:
            if view.gain[offer]:
                return offer
            fallback = offer
    return fallback
