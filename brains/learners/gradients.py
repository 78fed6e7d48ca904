"""What the learners with networks share. A network is one flat vector, so that it is also a row of weights."""

import itertools
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np
import optax

from brains.learners import writing
from brains.learners.protocol import Arrays, Weights, Written

LAST_LAYER_SCALE = 0.05  # so that an untrained network has no strong opinions
LONGEST_GRADIENT = 1.0


def random_layers(sizes: Sequence[int], rng: np.random.Generator) -> Weights:
    """There are no biases, since one input is always 1."""
    layers = [rng.normal(0, (2 / fan_in) ** 0.5, fan_in * fan_out) for fan_in, fan_out in itertools.pairwise(sizes)]
    return np.concatenate([*layers[:-1], layers[-1] * LAST_LAYER_SCALE], dtype=np.float32)


def fresh(weights: Weights) -> Arrays:
    """The weights, with Adam's memory."""
    return {"weights": weights, **optax.scale_by_adam().init(weights)._asdict()}


def descended(trainee: Arrays, gradient: Any, rate: Any) -> Arrays:
    memory = optax.ScaleByAdamState(*(trainee[name] for name in optax.ScaleByAdamState._fields))
    clipped, _ = optax.clip_by_global_norm(LONGEST_GRADIENT).update(gradient, optax.EmptyState())
    step, memory = optax.scale_by_adam().update(clipped, memory)
    return trainee | {"weights": trainee["weights"] - rate * step, **memory._asdict()}


class NetworkLearner:
    """It plays by a running mean of its weights, which stands in for lowering the rate to zero."""

    policy: ModuleType
    state: Arrays

    def practice_brain(self) -> Written:
        return writing.practice_brain(self.policy)

    def best(self) -> Weights:
        return np.append(self.state["mean"], np.float32(0))  # with no noise

    def brain(self) -> Written:
        return writing.trained_brain(self.policy, self.best())

    def trainee(self) -> Arrays:
        return {name: self.state[name] for name in ("weights", *optax.ScaleByAdamState._fields)}
