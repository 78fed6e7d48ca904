"""The lowest legal move, three times in four."""

from typing import Any

import numpy as np


def move(view: Any) -> Any:
    is_low = view.rng.random() < 0.75
    if hasattr(view, "action_mask"):
        legal = np.flatnonzero(view.action_mask)
        return legal[0 if is_low else view.rng.integers(len(legal))]
    return np.clip(view.action_low if is_low else view.action_high, -1e3, 1e3)
