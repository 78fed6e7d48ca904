"""Small networks, fitted to examples whose true answers are known."""

import numpy as np
import pytest

from brains.learners.fitting import Examples, accuracy_when_left_out, fit
from sim.network import evaluate
from sim.network_format import pack


def outputs(network, inputs, count=1):
    evaluate(network, np.array(inputs, np.float32), out := np.empty((len(inputs), count), np.float32))
    return out


def test_temporal_differences_find_the_values_of_a_random_walk():
    rng, rows = np.random.default_rng(0), []
    for game in range(1500):
        place = 3
        while 0 < place < 6:
            here, place = place, place + rng.choice((-1, 1))
            rows.append((here, place == 6, game, 0 < place < 6))
    places, rewards, games, carried = np.array(rows).T
    inputs, singles = np.eye(6, dtype=np.float32), np.float32
    examples = Examples(inputs[places], singles(rewards[:, None]), games, singles(carried))
    network = fit(examples, "temporal_differences", (16, 1), pack([]), seed=0).network
    assert outputs(network, inputs[1:])[:, 0] == pytest.approx(np.arange(1, 6) / 6, abs=0.05)


def curved_examples(rng):
    """Inputs on very different scales, one of which never changes."""
    plain = rng.uniform(-1, 1, (4000, 2))
    inputs = np.column_stack([900 + 800 * plain[:, 0], 0.001 * plain[:, 1], np.full(4000, 7)])
    targets = np.column_stack([100 + 50 * plain.prod(axis=1), abs(plain[:, 0])])
    return Examples(np.float32(inputs), np.float32(targets), np.arange(4000) // 40)


@pytest.mark.parametrize("hidden", [(), (32, 16)])
def test_only_hidden_layers_fit_a_curve_whatever_the_scales_of_inputs_and_targets(hidden):
    rng = np.random.default_rng(0)
    fitted, fresh = fit(curved_examples(rng), "regression", (*hidden, 2), pack([]), seed=0), curved_examples(rng)
    errors = (outputs(fitted.network, fresh.inputs, 2) - fresh.targets).std(axis=0) / fresh.targets.std(axis=0)
    assert (errors < 0.1).all() if hidden else (errors > 0.9).all()
    assert fitted.accuracy.error / fitted.accuracy.constant_error == pytest.approx(errors[0], abs=0.05)


def test_the_error_on_games_that_were_left_out_shows_when_they_differ():
    examples, is_left_out = curved_examples(np.random.default_rng(0)), np.arange(100) >= 75
    alike = accuracy_when_left_out(examples, is_left_out, "regression", (32, 2), seed=0)
    examples.targets[is_left_out[examples.games], 0] += 40
    unlike = accuracy_when_left_out(examples, is_left_out, "regression", (32, 2), seed=0)
    assert alike.rows == 1000 and alike.error < 0.3 * alike.constant_error and unlike.error > unlike.constant_error
