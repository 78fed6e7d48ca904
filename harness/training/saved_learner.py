"""A learner as its own process holds it, with a state that can be saved and taken up again."""

import io
import pkgutil
from typing import Any

import numpy as np

from brains.learners.protocol import Learner, Terms
from sim.npz import packed


class SavedLearner:
    """Has the methods of the learner of this name, and `state`. `saved` is a state to resume from."""

    def __init__(self, name: str, terms: Terms, seed: int, saved: bytes) -> None:
        self._learner: Learner = pkgutil.resolve_name(f"brains.learners.{name}")(terms, np.random.default_rng(seed))
        if saved:
            self._learner.state = dict(np.load(io.BytesIO(saved)))

    def state(self) -> bytes:
        return packed(self._learner.state)

    def __getattr__(self, method: str) -> Any:
        return getattr(self._learner, method)
