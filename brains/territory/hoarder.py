"""Lives off enemy land, and goes looking for a fight only when it has saved for a large strike."""

from typing import Any

from numba import njit

from sim.territory.rules import ATTACK, ENEMY, STRIKE


@njit
def worth(view: Any, offer: int) -> Any:
    if view.kind[offer] == STRIKE:
        return view.gain[offer] + view.cut_size[offer] if view.spend[offer] >= 3 else -5.0
    if view.kind[offer] == ATTACK:
        return 2 + view.cut_size[offer] if view.attack_wins[offer] else -9.0
    appetite = 0.8 if view.charges >= 3 else -0.2
    return view.gain[offer] * (1 + (view.land_owner[offer] == ENEMY)) + appetite * view.toward[offer]


@njit
def move(view: Any) -> int:
    best = 0
    for offer in range(1, view.count):
        if worth(view, offer) > worth(view, best):
            best = offer
    return best
