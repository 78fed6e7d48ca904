"""Fits a small network to examples from games, in plain NumPy, so that it needs no extra to be installed."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from brains.learners.returns import advantages
from sim.network_format import Layer, Singles, pack, unpack

Method = Literal["temporal_differences", "regression", "classification"]

BATCH, RATE, DECAY = 256, 3e-3, 0.02
EPOCHS, MIN_STEPS, MAX_STEPS = 12, 150, 2500  # the steps are those of one epoch
PATIENCE = 4  # epochs with no better network, after which the fit stops
AVERAGING = 0.02  # the network that is judged is a running mean of the steps', which is steadier than the last
VALIDATION_SHARE = 0.1
TRACE = 0.8


@dataclass(frozen=True)
class Examples:
    """Rows from games. Each game's are together, and in order."""

    inputs: Singles  # (rows, inputs)
    targets: Singles  # (rows, outputs). A class's number, or for temporal differences the reward before the next row
    games: Any  # (rows,) the number of each row's game, from 0
    carried: Singles | None = None  # (rows,) for temporal differences, the share of the next row's value that counts

    def of_games(self, is_chosen: Any) -> "Examples":
        """The rows of the games for which `is_chosen` is true."""
        rows = is_chosen[self.games]
        carried = None if self.carried is None else self.carried[rows]
        return Examples(self.inputs[rows], self.targets[rows], (np.cumsum(is_chosen) - 1)[self.games[rows]], carried)

    @property
    def game_count(self) -> int:
        return int(self.games[-1]) + 1

    def aims(self, values: Singles | None = None) -> Singles:
        """What the network should give. Temporal differences lean on its `values`, and without them on none."""
        if self.carried is None:
            return self.targets
        steps = np.arange(len(self.games)) - np.searchsorted(self.games, self.games)
        rewards, carried, known = np.zeros((3, self.game_count, steps.max() + 2), np.float32)
        rewards[self.games, steps], carried[self.games, steps] = self.targets[:, 0], self.carried
        if values is not None:
            known[self.games, steps] = values[:, 0]
        gaps = advantages(rewards[:, :-1], carried[:, :-1], known, 1.0 if values is None else TRACE)
        aims: Singles = (gaps + known[:, :-1])[self.games, steps, None]
        return aims


@dataclass(frozen=True)
class Accuracy:
    """How well a network does on some rows, beside the best constant answer for them."""

    error: float  # the root mean square, or the share of classes that are wrong
    constant_error: float
    rows: int


@dataclass(frozen=True)
class Fit:
    network: Singles
    accuracy: Accuracy  # on games that it was not fitted to


def fit(examples: Examples, method: Method, units: Sequence[int], start: Singles, seed: int) -> Fit:
    """Fit a network with so many units in each layer to two or more games.

    It carries on from `start` if that has the same sizes. A tenth of the games are kept back, and decide when to stop.
    """
    rng, count = np.random.default_rng(seed), examples.game_count
    is_kept_back = rng.permutation(count) < max(round(VALIDATION_SHARE * count), 1)
    training, validation = examples.of_games(~is_kept_back), examples.of_games(is_kept_back)
    is_classes = method == "classification"
    scaling = _Scaling.of(training, is_classes)
    sizes, layers = [training.inputs.shape[1], *units], unpack(start)
    is_warm = [weights.shape for weights, _ in layers] == list(itertools.pairwise(sizes))
    descent = _Descent(scaling.applied(layers) if is_warm else _random_layers(sizes, rng), is_classes)
    inputs, true_aims = scaling.inputs(training.inputs), validation.aims()
    best, least_loss, stale = layers, np.inf, 0
    for epoch in range(EPOCHS):
        has_values = training.carried is not None and (is_warm or epoch > 0)
        aims = training.aims(_outputs(layers, training.inputs) if has_values else None)
        descent.epoch(inputs, scaling.aims(aims), RATE * (1 - epoch / EPOCHS), rng)
        layers = scaling.removed(descent.mean)
        loss = _loss(_outputs(layers, validation.inputs), true_aims, is_classes)
        best, least_loss, stale = (layers, loss, 0) if loss < least_loss else (best, least_loss, stale + 1)
        if stale == PATIENCE:
            break
    return Fit(pack(best), accuracy(best, validation, method))


def accuracy_when_left_out(
    examples: Examples, is_left_out: Any, method: Method, units: Sequence[int], seed: int
) -> Accuracy:
    """The accuracy on some of the games, of a new network that is fitted to the others."""
    network = fit(examples.of_games(~is_left_out), method, units, pack([]), seed).network
    return accuracy(unpack(network), examples.of_games(is_left_out), method)


def accuracy(layers: Sequence[Layer], examples: Examples, method: Method) -> Accuracy:
    outputs, aims = _outputs(layers, examples.inputs), examples.aims()
    if method == "classification":
        classes = aims[:, 0].astype(int)
        commonest = np.bincount(classes).max() / len(classes)
        return Accuracy(float(np.mean(outputs.argmax(axis=1) != classes)), float(1 - commonest), len(aims))
    return Accuracy(float(np.mean((outputs - aims) ** 2) ** 0.5), float(aims.var(axis=0).mean() ** 0.5), len(aims))


@dataclass(frozen=True)
class _Scaling:
    """Brings inputs and aims to a mean of 0 and a deviation of 1. The finished network has that folded in."""

    input_means: Singles
    input_scales: Singles
    aim_means: Singles
    aim_scales: Singles

    @classmethod
    def of(cls, examples: Examples, is_classes: bool) -> "_Scaling":
        aims = np.zeros((1, 1), np.float32) if is_classes else examples.aims()
        return cls(*_moments(examples.inputs), *_moments(aims))

    def inputs(self, inputs: Singles) -> Singles:
        return (inputs - self.input_means) / self.input_scales

    def aims(self, aims: Singles) -> Singles:
        return (aims - self.aim_means) / self.aim_scales

    def applied(self, layers: Sequence[Layer]) -> list[Layer]:
        """The same network, for scaled inputs and aims."""
        (weights, biases), *rest = layers
        *first, (weights, biases) = (weights * self.input_scales[:, None], biases + self.input_means @ weights), *rest
        return [*first, (weights / self.aim_scales, self.aims(biases))]

    def removed(self, layers: Sequence[Layer]) -> list[Layer]:
        """The inverse of `applied`."""
        (weights, biases), *rest = layers
        weights = weights / self.input_scales[:, None]
        *first, (weights, biases) = (weights, biases - self.input_means @ weights), *rest
        return [*first, (weights * self.aim_scales, biases * self.aim_scales + self.aim_means)]


class _Descent:
    """Adam with weight decay (Loshchilov and Hutter, 2019). The layers are views of one vector, which it steps."""

    def __init__(self, layers: Sequence[Layer], is_classes: bool) -> None:
        self._is_classes, self._steps = is_classes, 0
        self._weights = np.concatenate([part.ravel() for layer in layers for part in layer], dtype=np.float32)
        self._mean = self._weights.copy()
        self._gradient, self._first, self._second = np.zeros((3, len(self._weights)), np.float32)
        self._layers, self._gradients, self.mean = (
            _as_layers(each, layers) for each in (self._weights, self._gradient, self._mean)
        )

    def epoch(self, inputs: Singles, aims: Singles, rate: float, rng: np.random.Generator) -> None:
        steps = min(max(len(inputs) // BATCH, MIN_STEPS), MAX_STEPS)
        for rows in np.resize(rng.permutation(len(inputs)), (steps, BATCH)):
            self._find_gradient(inputs[rows], aims[rows])
            self._steps += 1
            self._first += 0.1 * (self._gradient - self._first)
            self._second += 0.01 * (self._gradient**2 - self._second)
            spread = np.sqrt(self._second / (1 - 0.99**self._steps)) + 1e-8
            self._weights -= rate * (self._first / spread + DECAY * self._weights)
            self._mean += AVERAGING * (self._weights - self._mean)

    def _find_gradient(self, inputs: Singles, aims: Singles) -> None:
        activations = _activations(self._layers, inputs)
        if self._is_classes:
            errors = np.exp(_log_chances(activations.pop()))
            errors[np.arange(len(aims)), aims[:, 0].astype(int)] -= 1
        else:
            errors = activations.pop() - aims
        errors /= len(aims)
        for depth in reversed(range(len(self._layers))):
            weights, biases = self._gradients[depth]
            weights[:], biases[:] = activations[depth].T @ errors, errors.sum(axis=0)
            if depth:
                errors = errors @ self._layers[depth][0].T * (activations[depth] > 0)


def _as_layers(vector: Singles, like: Sequence[Layer]) -> list[Layer]:
    parts = iter(np.split(vector, np.cumsum([part.size for layer in like for part in layer])))
    return [(next(parts).reshape(weights.shape), next(parts)) for weights, _ in like]


def _random_layers(sizes: Sequence[int], rng: np.random.Generator) -> list[Layer]:
    """Layers whose last is zero, so that the network starts with no opinion."""
    *first, last = itertools.pairwise(sizes)
    hidden = [(rng.normal(0, (2 / fan_in) ** 0.5, (fan_in, fan_out)), np.zeros(fan_out)) for fan_in, fan_out in first]
    return [*hidden, (np.zeros(last), np.zeros(last[1]))]


def _moments(rows: Singles) -> tuple[Singles, Singles]:
    """Each column's mean and deviation. One that never changes gets a deviation of 1."""
    means, deviations = rows.mean(axis=0, dtype=float), rows.std(axis=0, dtype=float)
    return means.astype(np.float32), np.where(deviations > 1e-6 * abs(means), deviations, 1).astype(np.float32)


def _activations(layers: Sequence[Layer], inputs: Singles) -> list[Singles]:
    """The inputs, and then each layer's outputs."""
    activations = [inputs]
    for depth, (weights, biases) in enumerate(layers, 1):
        sums = activations[-1] @ weights + biases
        activations.append(sums if depth == len(layers) else np.maximum(sums, 0))
    return activations


def _outputs(layers: Sequence[Layer], inputs: Singles) -> Singles:
    return np.concatenate([_activations(layers, inputs[at : at + 4096])[-1] for at in range(0, len(inputs), 4096)])


def _log_chances(outputs: Singles) -> Singles:
    shifted = outputs - outputs.max(axis=1, keepdims=True)
    chances: Singles = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return chances


def _loss(outputs: Singles, aims: Singles, is_classes: bool) -> float:
    if is_classes:
        return -float(_log_chances(outputs)[np.arange(len(aims)), aims[:, 0].astype(int)].mean())
    return float(np.mean(((outputs - aims) / _moments(aims)[1]) ** 2))
