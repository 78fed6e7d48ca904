"""REINFORCE (Williams, 1992) for Territory. Its one reward is land."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numba import njit

from brains.learners import territory_network
from brains.learners.gradients import NetworkLearner, descended, fresh, random_layers
from brains.learners.protocol import Arrays, Rollout, RolloutRequest, Terms
from brains.learners.returns import discounted
from brains.learners.territory_network import FIELDS, HIDDEN, INPUTS, forward, sense
from sim.territory.rules import MOST_OFFERS

BOUTS, GAMES = 3, 12
DISCOUNT, BATCH = 0.995, 4096  # moves
RATE, HALVING_STEPS, AVERAGING = 0.003, 150, 0.2


class Reinforce(NetworkLearner):
    policy = territory_network

    def __init__(self, terms: Terms, rng: np.random.Generator) -> None:
        network = random_layers((INPUTS, HIDDEN, 1), rng)
        self.state = fresh(network) | {"mean": network, "step": np.array(0)}

    def ask(self, rng: np.random.Generator) -> Sequence[RolloutRequest]:
        explorer = np.append(self.state["weights"], np.float32(1))[None]
        return [RolloutRequest(explorer, GAMES, sampled=(*FIELDS, "my_land", "board"))] * BOUTS

    def tell(self, rng: np.random.Generator, played: Sequence[Rollout]) -> None:
        moves = [_moves(each) for each in played]
        rows = {name: np.concatenate([each[name] for each in moves]) for name in moves[0]}
        step, trainee = int(self.state["step"]), self.trainee()
        count = len(rows["move"])
        for chosen in np.resize(rng.permutation(count), (-(-count // BATCH), BATCH)):
            batch = {name: each[chosen] for name, each in rows.items()}
            trainee = _learn(trainee, batch, RATE / (1 + step / HALVING_STEPS))
        mean = self.state["mean"] + AVERAGING * (np.asarray(trainee["weights"]) - self.state["mean"])
        self.state = trainee | {"mean": mean, "step": np.array(step + 1)}


def _moves(played: Rollout) -> Arrays:
    """Each with how much better it turned out than the other games' moves at that tick."""
    seen, acting = played.samples, played.samples["acting"]
    rewards = np.zeros(acting.shape, np.float32)
    for game, ticks in enumerate(map(np.flatnonzero, acting)):
        final = played.scores[game] / 100 * seen["board"][game, 0].prod()
        rewards[game, ticks] = np.diff(seen["my_land"][game, ticks], append=final)
    returns = discounted(rewards, DISCOUNT)
    advantage = (returns - (returns * acting).sum(0) / acting.sum(0).clip(1))[acting]
    layout = [(name, np.float32, seen[name].shape[2:]) for name in FIELDS]
    inputs = _inputs(
        np.rec.fromarrays([seen[name][acting] for name in FIELDS], layout).view(np.dtype(layout), np.ndarray)
    )
    rows = {name: seen[name][acting].astype(np.int32) for name in ("move", "count")}
    return rows | {"inputs": inputs, "advantage": (advantage / (advantage.std() + 1e-6)).astype(np.float32)}


@njit
def _inputs(views: Any) -> Any:
    inputs = np.zeros((len(views), MOST_OFFERS, INPUTS), np.float32)
    for row in range(len(views)):
        sense(views[row], inputs[row])
    return inputs


@jax.jit
def _learn(trainee: Arrays, rows: Arrays, rate: float) -> Any:
    def loss(weights: Any) -> Any:
        is_offered = jnp.arange(MOST_OFFERS) < rows["count"][:, None]
        chances = jax.nn.log_softmax(jnp.where(is_offered, forward.py_func(weights, rows["inputs"]), -1e9))
        return -(jnp.take_along_axis(chances, rows["move"][:, None], axis=1)[:, 0] * rows["advantage"]).mean()

    return descended(trainee, jax.grad(loss)(trainee["weights"]), rate)
