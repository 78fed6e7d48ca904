"""Steers for land in sight, strikes to kill, and checks its fights with lookahead."""

import math
from typing import Any

from numba import njit

from sim.territory.lookahead import outcome
from sim.territory.rules import CLAIM, ENEMY, MINE, SIGHT, STRIKE, WALL
from sim.territory.stepping import world_of

TUNABLE = {
    "theft": (1.58, 0, 3),
    "cut": (2.61, 0, 4),
    "ahead": (0.3, 0, 0.5),
    "support": (0.17, 0, 1.5),
    "nerve": (0.63, 0.01, 2),
    "edge": (4.19, -2, 6),
    "danger": (14.79, 0, 20),
    "fear": (1.5, 0, 4),
    "thrift": (6.56, 0, 15),
}


@njit
def pull(view: Any) -> tuple[float, float]:
    """Towards the land in sight that is not its own, or failing that the middle of the board."""
    x, y = 0.02 * (view.board[0] / 2 - view.centre[0]), 0.02 * (view.board[1] / 2 - view.centre[1])
    for row in range(0, 2 * SIGHT + 1, 2):
        for column in range(0, 2 * SIGHT + 1, 2):
            if view.land[row, column] != MINE and view.land[row, column] != WALL:
                x, y = x + column - SIGHT, y + row - SIGHT
    size = math.hypot(x, y) + 1e-9
    return x / size, y / size


@njit
def best_strike(view: Any) -> int:
    world, chosen, record = world_of(view), -1, 0.0
    for offer in range(view.count):
        if (
            view.kind[offer] == STRIKE
            and view.cut_size[offer] + view.gain[offer] >= view.params.thrift * view.spend[offer]
        ):
            _, land, harm = outcome(world, view, offer, 2)
            value = land - 2 * harm + 60 * (view.enemy_size + harm <= 3) - view.params.thrift * view.spend[offer]
            if value > record:
                chosen, record = offer, value
    return chosen


@njit
def move(view: Any) -> Any:
    strike = best_strike(view) if view.kind[view.count - 1] == STRIKE else -1
    if strike >= 0:
        return strike
    x, y = pull(view)
    nerve = view.params.nerve if view.charges > view.enemy_charges + view.params.edge else 0.0
    if view.enemy_distance < view.params.danger and not nerve:
        nerve = -view.params.fear
    chosen, record = 0, -99.0
    for offer in range(view.count):
        if view.kind[offer] == CLAIM or (view.kind[offer] != STRIKE and view.attack_wins[offer]):
            ahead = x * (view.x[offer] - view.centre[0]) + y * (view.y[offer] - view.centre[1])
            value = (
                2 * view.gain[offer]
                + view.params.theft * (view.land_owner[offer] == ENEMY)
                + view.params.cut * view.cut_size[offer]
            )
            value += (
                view.params.ahead * ahead
                + view.params.support * view.support[offer]
                + nerve * view.toward[offer]
                - 0.5 * view.contested[offer]
            )
            if value > record:
                chosen, record = offer, value
    return chosen
