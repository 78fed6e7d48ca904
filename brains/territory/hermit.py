"""Keeps a compact body on new land, and backs away from enemies that come near."""

from typing import Any

from numba import njit

from sim.territory.rules import ATTACK


@njit
def move(view: Any) -> int:
    fear = 1.5 if view.enemy_distance < 9 else 0.0
    choice, top = 0, -1e9
    for offer in range(view.count):
        is_doomed = view.kind[offer] == ATTACK and not view.attack_wins[offer]
        comfort = 0.3 * view.support[offer] - fear * view.toward[offer] - view.contested[offer] - 9 * is_doomed
        if 2 * view.gain[offer] + comfort > top:
            choice, top = offer, 2 * view.gain[offer] + comfort
    return choice
