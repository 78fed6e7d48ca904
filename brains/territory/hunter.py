"""Heads for the nearest enemy, and attacks or strikes whenever that would work."""

from typing import Any

from numba import njit

from sim.territory.rules import ATTACK


@njit
def move(view: Any) -> int:
    best, most = 0, -1e9
    for offer in range(view.count):
        worth = 0.5 * view.toward[offer] + view.gain[offer] + 0.5 * view.support[offer] + 2 * view.cut_size[offer]
        if view.kind[offer] == ATTACK and not view.attack_wins[offer]:
            worth -= 10
        if worth > most:
            best, most = offer, worth
    return best
