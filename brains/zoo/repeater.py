"""Keeps to a favourite move, or the nearest legal one, and now and then draws another."""

from typing import Any

import numpy as np


def move(view: Any) -> Any:
    if view.turn == 0 or view.rng.random() < 0.1:
        view.memory[0] = view.rng.random()
    if not hasattr(view, "action_mask"):
        low, high = np.clip([view.action_low, view.action_high], -1e3, 1e3)
        return low + view.memory[0] * (high - low)
    distances = abs(np.arange(len(view.action_mask)) + 0.5 - view.memory[0] * len(view.action_mask))
    return np.where(view.action_mask, distances, np.inf).argmin()
