"""Chases enemies with fewer charges than its own, flees the rest, and goes for the deepest cut."""

from typing import Any

from numba import njit


@njit
def move(view: Any) -> int:
    edge = min(max(view.charges - view.enemy_charges, -1), 1) / (1 + view.enemy_distance / 12)
    ranking = (-1e9, 0)
    for slot in range(view.count):
        loot = (1.0, 0.0, 1.8)[int(view.land_owner[slot])]
        blood = view.cut_size[slot] / (1 + view.spend[slot]) + 0.1 * view.gain[slot] * (view.spend[slot] > 0)
        blunder = view.kind[slot] > 0 and not view.attack_wins[slot]
        merit = loot + blood + 1.5 * edge * view.toward[slot] + 0.6 * min(view.support[slot], 4) - 50 * blunder
        if merit > ranking[0]:
            ranking = (merit, slot)
    return ranking[1]
