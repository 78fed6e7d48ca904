"""What followed each moment of a game, as one number that a network can be fitted to."""

from typing import Any

import numpy as np


def discounted(values: Any, carried: Any) -> Any:
    """Each of (games, time), plus the share `carried` of the next one's sum."""
    sums, carried = np.array(values, np.float32), np.broadcast_to(carried, np.shape(values))
    for time in reversed(range(sums.shape[1] - 1)):
        sums[:, time] += carried[:, time] * sums[:, time + 1]
    return sums


def advantages(rewards: Any, carried: Any, values: Any, trace: float) -> Any:
    """How much better than its value each step turned out, by TD(λ) (Sutton, 1988) with `trace` as λ.

    `rewards` and `carried`, the share of the next step's value that counts, are (games, steps). `values` has one more.
    """
    return discounted(rewards + carried * values[:, 1:] - values[:, :-1], trace * carried)
