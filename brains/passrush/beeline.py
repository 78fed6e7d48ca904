"""A tackle that runs straight at the quarterback, on speed."""

from typing import Any

import numpy as np
from numba import njit

from sim.passrush.rules import SPEED


@njit
def move(view: Any) -> Any:
    return np.array([SPEED, view.qb_pos[0], view.qb_pos[1]])
