"""A network of a few hundred weights scores each move on offer."""

from typing import Any

import numpy as np
from numba import njit

from sim.territory.rules import ATTACK, BODY_LIMIT, ENEMY, MOST_OFFERS, STRIKE

OFFER_FIELDS = ("kind", "x", "y", "land_owner", "attack_wins", "cut_size", "spend", "gain", "toward", "support")
FIELDS = (*OFFER_FIELDS, "contested", "count", "size", "charges", "centre", "enemy_distance", "enemy_size", "time")
INPUTS, HIDDEN = 18, 20
FIRST = INPUTS * HIDDEN
SIZE = FIRST + HIDDEN  # one more weight follows, which is the noise on its scores


@njit
def sense(view: Any, inputs: Any) -> None:
    for offer in range(int(view.count)):
        row, is_attack = inputs[offer], view.kind[offer] == ATTACK
        away = np.hypot(view.x[offer] - view.centre[0], view.y[offer] - view.centre[1])
        row[0], row[1], row[2] = 1, is_attack and view.attack_wins[offer], is_attack and not view.attack_wins[offer]
        row[3], row[4], row[5] = view.kind[offer] == STRIKE, view.spend[offer] / 2, view.land_owner[offer] == ENEMY
        row[6], row[7], row[8] = min(view.gain[offer], 1), view.gain[offer] / 16, view.cut_size[offer] / 8
        row[9], row[10], row[11] = view.toward[offer], view.support[offer] / 2 - 1, view.contested[offer]
        row[12], row[13], row[14] = away / 2 - 1, 2 * view.size / BODY_LIMIT - 1, min(view.charges, 6) / 3
        row[15], row[16], row[17] = 16 / (view.enemy_distance + 8) - 1, view.enemy_size / BODY_LIMIT, view.time


@njit
def forward(weights: Any, inputs: Any) -> Any:
    """In operators alone, so that JAX can differentiate the very code that plays."""
    hidden = inputs @ weights[:FIRST].reshape(INPUTS, HIDDEN)
    return (hidden * (hidden > 0)) @ weights[FIRST:SIZE]


@njit
def act(view: Any, weights: Any) -> Any:
    inputs = np.empty((MOST_OFFERS, INPUTS), np.float32)
    sense(view, inputs)
    scores = forward(weights, inputs[: view.count])
    for offer in range(view.count if weights[SIZE] else 0):  # Gumbel noise, which draws from their softmax
        scores[offer] -= weights[SIZE] * np.log(view.rng.standard_exponential())
    return scores.argmax()
