import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from sim.network import evaluate
from sim.network_format import pack, unpack

SIZES = [(1, 1), (5, 33), (88, 64, 32, 1), (7, 17, 3), (1024, 256, 256, 256, 256, 256)]


def layers_of(sizes):
    rng = np.random.default_rng(0)
    return [(rng.normal(0, a**-0.5, (a, b)).astype("f"), rng.normal(size=b).astype("f")) for a, b in pairwise(sizes)]


def outputs_of(network, inputs, width):
    out = np.full((len(inputs), width), np.nan, np.float32)
    evaluate(network, inputs, out)
    return out


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("rows", [0, 1, 4, 7])
def test_a_network_computes_what_numpy_does(sizes, rows):
    layers = layers_of(sizes)
    inputs = expected = np.random.default_rng(1).normal(size=(rows, sizes[0])).astype("f")
    for weights, biases in layers[:-1]:
        expected = np.maximum(expected @ weights + biases, 0)
    expected = expected @ layers[-1][0] + layers[-1][1]
    network = pack(layers)
    network.flags.writeable = False
    np.testing.assert_allclose(outputs_of(network, inputs, sizes[-1]), expected, atol=1e-4)


def test_a_row_gives_the_same_bits_in_any_batch_and_any_slice():
    network, wide = pack(layers_of((9, 40, 2))), np.random.default_rng(1).normal(size=(11, 18)).astype("f")
    out = np.full((12, 4), 7, np.float32)
    evaluate(network, wide[:, ::2], out[:11, ::2])
    alone = [outputs_of(network, row[None, ::2].copy(), 2)[0] for row in wide]
    assert (out[:11, ::2] == alone).all()
    assert (out[11] == 7).all() and (out[:, 1::2] == 7).all()


@pytest.mark.parametrize("sizes", SIZES)
def test_unpacking_gives_back_the_layers(sizes):
    layers = layers_of(sizes)
    np.testing.assert_equal(unpack(pack(layers)), layers)


def test_an_empty_network_gives_zeros():
    assert (outputs_of(pack([]), np.ones((3, 5), "f"), 2) == 0).all()
    assert unpack(pack([])) == []


@pytest.mark.parametrize(("inputs", "out"), [((3, 4), (3, 2)), ((3, 5), (3, 1)), ((3, 5), (2, 2))])
def test_wrong_shapes_are_refused(inputs, out):
    with pytest.raises(ValueError, match=r"evaluate: .* must"):
        evaluate(pack(layers_of((5, 8, 2))), np.zeros(inputs, "f"), np.zeros(out, "f"))


def malformed_networks():
    network = pack(layers_of((5, 8, 2)))
    yield from (network[:3], network[:16], network[:-1], np.append(network, network[:1]))
    for place in range(4):
        for value in (np.nan, np.inf, -1, 0, 300, 1e30):
            damaged = network.copy()
            damaged[place] = value
            yield damaged


def test_a_malformed_array_is_refused():
    for network in malformed_networks():
        with pytest.raises(ValueError, match="not a packed network"):
            outputs_of(network, np.zeros((1, 5), "f"), 2)
        with pytest.raises(ValueError, match="not a packed network"):
            unpack(network)


@pytest.mark.parametrize("sizes", [(1025, 1), (4, 257, 1), (4, 257), (4, 4, 4, 4, 4, 4, 1)])
def test_a_network_over_the_limits_is_not_packed(sizes):
    with pytest.raises(ValueError, match="a network may have"):
        pack(layers_of(sizes))


def test_layers_that_do_not_join_are_not_packed():
    with pytest.raises(ValueError, match=r"layer 1 must have weights \(8, units\)"):
        pack(layers_of((5, 8)) + layers_of((9, 2)))


def test_the_format_is_read_without_numba():
    script = "import sys, sim.network_format; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
