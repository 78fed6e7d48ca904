"""Evolution strategies (Salimans and others, 2017) on the soccer network: mirrored nudges, ranked, then Adam."""

from collections.abc import Sequence

import jax
import numpy as np

from brains.learners import soccer_network
from brains.learners.gradients import NetworkLearner, descended, fresh, random_layers
from brains.learners.protocol import Rollout, RolloutRequest, Terms
from brains.learners.soccer_network import HIDDEN, INPUTS, OUTPUTS, SIZE

PAIRS, REQUESTS, TICKS = 64, 2, 900  # each of a pair plays a game in each request
NUDGE, RATE, HALVING_STEPS = 0.06, 0.015, 600
DECAY = 0.001  # or the noise in its steps would swell the weights until no nudge mattered
AVERAGING = 0.05
PER_TERRITORY, PER_TOUCH = 0.2, 0.05  # in goals: short games have too few of those to rank by


class Es(NetworkLearner):
    policy = soccer_network

    def __init__(self, terms: Terms, rng: np.random.Generator) -> None:
        self._is_shaped = terms.options["reward"] == "shaped"
        network = random_layers((INPUTS, HIDDEN, HIDDEN, OUTPUTS), rng)
        self.state, self._descended = fresh(network) | {"mean": network}, jax.jit(descended)

    def ask(self, rng: np.random.Generator) -> Sequence[RolloutRequest]:
        self._nudges = rng.standard_normal((PAIRS, SIZE), np.float32)
        tries = np.zeros((2 * PAIRS, SIZE + 1), np.float32)
        tries[:, :SIZE] = np.asarray(self.state["weights"]) + NUDGE * np.vstack([self._nudges, -self._nudges])
        return [RolloutRequest(tries, len(tries), TICKS)] * REQUESTS

    def tell(self, rng: np.random.Generator, played: Sequence[Rollout]) -> None:
        fitness = np.sum([self._fitness(each) for each in played], axis=0)
        ranks = np.searchsorted(np.sort(fitness), fitness).astype(np.float32) / len(fitness)
        step = int(self.state["count"])
        slowing = 1 + step / HALVING_STEPS
        trainee = self._descended(self.state, (ranks[PAIRS:] - ranks[:PAIRS]) @ self._nudges / PAIRS, RATE / slowing)
        weights, mean = np.asarray(trainee["weights"]) * (1 - DECAY / slowing), self.state["mean"]
        self.state = trainee | {"weights": weights, "mean": mean + max(AVERAGING, 4 / (4 + step)) * (weights - mean)}

    def _fitness(self, played: Rollout) -> np.ndarray:
        hints = PER_TERRITORY * played.measures["% territory"] + PER_TOUCH * played.measures["touches"]
        return played.scores + self._is_shaped * hints
