"""Turns a policy, which is a module with `act(view, weights)`, into brains."""

import inspect
import io
import zipfile
from types import ModuleType

import numpy as np

from brains.learners.protocol import Arrays, Weights, Written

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


def packed(arrays: Arrays) -> bytes:
    """An `.npz` with no dates in it, since a brain's identity is its hash."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)
    return file.getvalue()
