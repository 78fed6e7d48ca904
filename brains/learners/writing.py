"""Turns a policy, which is a module with `act(view, weights)`, into brains."""

import inspect
from types import ModuleType

from brains.learners.protocol import Weights, Written
from sim.npz import packed

MOVE = """

@njit
def move(view: Any) -> Any:
    return act(view, {weights})
"""
LOADING = """

WEIGHTS = np.load(Path(__file__).with_suffix(".npz"))["weights"]
"""


def practice_brain(policy: ModuleType) -> Written:
    return Written(inspect.getsource(policy) + MOVE.format(weights="view.params"))


def trained_brain(policy: ModuleType, weights: Weights) -> Written:
    source = inspect.getsource(policy).replace("from typing import", "from pathlib import Path\nfrom typing import", 1)
    return Written(source + LOADING + MOVE.format(weights="WEIGHTS"), packed({"weights": weights}))
