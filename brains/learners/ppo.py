"""Proximal policy optimisation (Schulman and others, 2017) of the soccer network, with one critic for the team."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numba import njit

from brains.learners import soccer_network
from brains.learners.gradients import NetworkLearner, descended, fresh, random_layers
from brains.learners.protocol import Arrays, Rollout, RolloutRequest, Terms
from brains.learners.returns import advantages
from brains.learners.soccer_network import HIDDEN, HOLD, INPUTS, OUTPUTS, PAIRS, SIZE, forward, sense
from sim.soccer.rules import BALL_TOP_SPEED, PITCH_LENGTH, TEAM_SIZE, TOP_ACCELERATION

BODIES = ("my_pos", "my_vel", "opp_pos", "opp_vel", "ball_pos", "ball_vel")
REQUESTS, GAMES, DECISIONS = 4, 64, 96  # in a step. Games carry on from where the last step left them
STEPS_A_GAME = 12
DISCOUNT, TRACE, CLIP = 0.99, 0.9, 0.2
EPOCHS, BATCH = 2, 512  # team decisions
RATE, HALVING_STEPS = 1e-3, 600
NOISE, LEAST_NOISE, ENTROPY = 1.0, 0.3, 0.004
LONGEST_PUSH, OVERREACH = 1.5, 0.02  # a push far beyond the cap drowns the noise, and so stops exploring
AVERAGING = 0.1
CRITIC = (INPUTS, 96, 96, 1)
CLONING_STEPS, WARMING_STEPS = 40, 8  # then the critic learns alone, so that its noise does not undo the clone
PER_PITCH, PER_TOP_SPEED, PER_PITCH_TO_RUN = 0.6, 0.1, 0.6  # the potential, in goals


class Ppo(NetworkLearner):
    """The weights are the network's, the logarithm of its noise, and the critic's."""

    policy = soccer_network

    def __init__(self, terms: Terms, rng: np.random.Generator) -> None:
        self._is_shaped = terms.options["reward"] == "shaped"
        self._lessons = CLONING_STEPS if "imitate" in terms.options else 0
        network = random_layers((INPUTS, HIDDEN, HIDDEN, OUTPUTS), rng)
        weights = np.concatenate([network, [np.log(NOISE)], random_layers(CRITIC, rng)], dtype=np.float32)
        self.state = fresh(weights) | {"mean": network, "step": np.array(0)}

    def ask(self, rng: np.random.Generator) -> Sequence[RolloutRequest]:
        step, weights = int(self.state["step"]), np.asarray(self.state["weights"])
        player = None if step < self._lessons else np.append(weights[:SIZE], np.exp(weights[SIZE]))[None]
        is_on = [step and (step + request * STEPS_A_GAME // REQUESTS) % STEPS_A_GAME for request in range(REQUESTS)]
        starts = [self.state["ends"][request] if is_on[request] else None for request in range(REQUESTS)]
        sampled = (*BODIES, "my_score", "opp_score")
        return [RolloutRequest(player, GAMES, DECISIONS * HOLD + 1, each, sampled, HOLD) for each in starts]

    def tell(self, rng: np.random.Generator, played: Sequence[Rollout]) -> None:
        seen = {name: np.concatenate([each.samples[name] for each in played]) for name in played[0].samples}
        step, trainee = int(self.state["step"]), self.trainee()
        batch, practised = self._experience(seen), step - self._lessons
        rows = np.concatenate([rng.permutation(len(batch["inputs"])).reshape(-1, BATCH) for _ in range(EPOCHS)])
        if practised < 0:
            trainee = _train(_cloning_loss, trainee, batch, rows, 2 * RATE * min(-2 * practised / self._lessons, 1))
        else:
            loss = _critics_loss if self._lessons and practised < WARMING_STEPS else _ppo_loss
            trainee = _train(loss, trainee, batch, rows, RATE / (1 + practised / HALVING_STEPS))
        trainee["weights"] = trainee["weights"].at[SIZE].max(np.log(LEAST_NOISE))
        share = 1.0 if practised < 0 else max(AVERAGING, 2 / (2 + practised))
        mean = self.state["mean"] + share * (np.asarray(trainee["weights"][:SIZE]) - self.state["mean"])
        self.state = trainee | {"mean": mean, "step": np.array(step + 1), "ends": _ends(seen)}

    def _experience(self, seen: Arrays) -> Arrays:
        """A row for each team decision. A goal ends an episode."""
        inputs, flips = _inputs(*(seen[name] for name in BODIES))
        distances = np.linalg.norm(seen["my_pos"] - seen["ball_pos"][:, :, None], axis=-1)
        nearest = np.take_along_axis(inputs, distances.argmin(axis=-1)[..., None, None], axis=2)[:, :, 0]
        values = np.asarray(_values(self.state["weights"], nearest))
        rewards = np.diff(seen["my_score"] - seen["opp_score"])
        carried = DISCOUNT * (rewards == 0)
        if self._is_shaped:  # by a potential, which leaves the best policy as it was (Ng, Harada and Russell, 1999)
            place = PER_PITCH * (seen["ball_pos"][..., 0] - PITCH_LENGTH / 2) - PER_PITCH_TO_RUN * distances.min(-1)
            potential = place / PITCH_LENGTH + PER_TOP_SPEED * seen["ball_vel"][..., 0] / BALL_TOP_SPEED
            rewards = rewards + carried * potential[:, 1:] - potential[:, :-1]
        advantage = advantages(rewards, carried, values, TRACE)
        pushes = np.nan_to_num(seen["move"], posinf=0, neginf=0) / TOP_ACCELERATION  # as the rules count them
        pushes[..., 1] *= flips[..., None]
        rows = {name: each[:, :-1] for name, each in {"inputs": inputs, "nearest": nearest, "pushes": pushes}.items()}
        rows |= {"return": advantage + values[:, :-1], "advantage": (advantage - advantage.mean()) / advantage.std()}
        return {name: each.reshape(-1, *each.shape[2:]) for name, each in rows.items()}


@njit
def _inputs(my_pos: Any, my_vel: Any, opp_pos: Any, opp_vel: Any, ball_pos: Any, ball_vel: Any) -> Any:
    games, times = ball_pos.shape[:2]
    inputs, flips = np.empty((games, times, TEAM_SIZE, PAIRS), np.complex64), np.empty((games, times), np.float32)
    for at in np.ndindex(games, times):
        flips[at] = sense(my_pos[at], my_vel[at], opp_pos[at], opp_vel[at], ball_pos[at], ball_vel[at], inputs[at])
    return inputs.view(np.float32), flips


def _ends(seen: Arrays) -> Any:
    """The last state of each request's games."""
    last = {name: seen[name][:, -1].reshape(REQUESTS, GAMES, -1, 2) for name in BODIES}
    bodies = [np.concatenate([last[f"{each}_pos"], last[f"{each}_vel"]], axis=3) for each in ("my", "opp", "ball")]
    return np.concatenate(bodies, axis=2, dtype=float)


@jax.jit
def _values(weights: Any, inputs: Any) -> Any:
    """The team's prospects, as the player nearest the ball sees them."""
    start = SIZE + 1
    for fan_in, fan_out in itertools.pairwise(CRITIC):
        sums = inputs @ weights[start : start + fan_in * fan_out].reshape(fan_in, fan_out)
        inputs, start = jax.nn.relu(sums), start + fan_in * fan_out
    return sums[..., 0]


def _means(weights: Any, rows: Arrays) -> Any:
    return forward.py_func(weights, rows["inputs"].reshape(-1, INPUTS)).reshape(-1, TEAM_SIZE, OUTPUTS)


def _log_chance(weights: Any, means: Any, rows: Arrays) -> Any:
    return -0.5 * (((rows["pushes"] - means) * jnp.exp(-weights[SIZE])) ** 2).sum(-1) - OUTPUTS * weights[SIZE]


def _critics_loss(weights: Any, rows: Arrays) -> Any:
    return ((_values(weights, rows["nearest"]) - rows["return"]) ** 2).mean()


def _ppo_loss(weights: Any, rows: Arrays) -> Any:
    means, advantage = _means(weights, rows), rows["advantage"][:, None]
    ratio = jnp.exp(_log_chance(weights, means, rows) - rows["log_chance"])
    gain = jnp.minimum(ratio * advantage, ratio.clip(1 - CLIP, 1 + CLIP) * advantage).mean()
    overreach = (jax.nn.relu(abs(means) - LONGEST_PUSH) ** 2).mean()
    return _critics_loss(weights, rows) - gain - ENTROPY * OUTPUTS * weights[SIZE] + OVERREACH * overreach


def _cloning_loss(weights: Any, rows: Arrays) -> Any:
    capped = rows["pushes"] / jnp.linalg.norm(rows["pushes"], axis=-1, keepdims=True).clip(1)
    return _critics_loss(weights, rows) + ((_means(weights, rows) - capped) ** 2).mean()


@partial(jax.jit, static_argnums=0)
def _train(loss: Callable[[Any, Arrays], Any], trainee: Arrays, batch: Arrays, rows: Any, rate: float) -> Any:
    def learn(trainee: Arrays, chosen: Any) -> tuple[Arrays, None]:
        gradient = jax.grad(loss)(trainee["weights"], {name: each[chosen] for name, each in batch.items()})
        return descended(trainee, gradient, rate), None

    batch = batch | {"log_chance": _log_chance(trainee["weights"], _means(trainee["weights"], batch), batch)}
    return jax.lax.scan(learn, trainee, rows)[0]
