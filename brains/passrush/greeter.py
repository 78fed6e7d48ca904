"""A guard that walks up to wherever the tackle is."""

from typing import Any

import numpy as np
from numba import njit

from sim.passrush.rules import POWER


@njit
def move(view: Any) -> Any:
    return np.array([POWER, view.opp_pos[0], view.opp_pos[1] + 0.6])
