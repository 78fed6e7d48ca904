"""An agile guard that slides to stay on the tackle's line."""

from typing import Any

import numpy as np
from numba import njit

from sim.passrush.lookahead import blocking_spot
from sim.passrush.rules import AGILITY


@njit
def move(view: Any) -> Any:
    x, y = blocking_spot(view.state, 0.2 if view.engaged else 1.5 if view.can_engage else 3.0, 0.4)
    return np.array([AGILITY, x, y])
