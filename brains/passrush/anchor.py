"""A powerful guard that gets in the way, and then leans on the tackle."""

from typing import Any

import numpy as np
from numba import njit

from sim.passrush.lookahead import blocking_spot
from sim.passrush.rules import POWER


@njit
def move(view: Any) -> Any:
    x, y = blocking_spot(view.state, 0.3 if view.engaged else 2.0, 0.4)
    return np.array([POWER, x, y])
