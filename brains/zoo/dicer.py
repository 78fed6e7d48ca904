"""Any legal move, at random."""

from typing import Any

import numpy as np


def move(view: Any) -> Any:
    if hasattr(view, "action_mask"):
        return view.rng.choice(np.flatnonzero(view.action_mask))
    return view.rng.uniform(np.maximum(view.action_low, -1e3), np.minimum(view.action_high, 1e3))
