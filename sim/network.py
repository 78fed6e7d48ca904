"""Evaluates a small learned network on a batch of rows. `sim.network_format` describes its array."""

from numba import float32

from sim.compiled import inlined, kernel, reads, stack_array, writes
from sim.network_format import BLOCK, HEADER, MAX_HIDDEN_LAYERS, MAX_INPUTS, MAX_UNITS, Singles
from sim.simd import Vector, load_whole, maximum, multiply_add, store_whole
from sim.simd_types import LANES

__all__ = ["evaluate"]

ROWS = 4  # rows share each load of the weights, and their eight sums keep the CPU's multipliers busy

Sums = tuple[Vector, Vector]  # of one row, for one block of units

_activations = stack_array((2, ROWS, MAX_UNITS), float32)


@inlined
def _is_well_formed(network: Singles) -> bool:
    """Whether the header is within the limits and agrees with the array's length. A NaN fails each comparison."""
    if len(network) <= HEADER or not (1 <= network[0] <= MAX_HIDDEN_LAYERS + 1 and 1 <= network[1] <= MAX_INPUTS):
        return False
    length = HEADER
    for layer in range(int(network[0])):
        if not 1 <= network[layer + 2] <= MAX_UNITS:
            return False
        blocks = (int(network[layer + 2]) + BLOCK - 1) // BLOCK
        length += blocks * BLOCK * (int(network[layer + 1]) + 1)
    return length == len(network)


@inlined
def _added(sums: Sums, value: float, weights: Sums) -> Sums:
    return multiply_add(value, weights[0], sums[0]), multiply_add(value, weights[1], sums[1])


@inlined
def _store(row: Singles, unit: int, sums: Sums, is_hidden: bool) -> None:
    store_whole(row, unit, maximum(0.0, sums[0]) if is_hidden else sums[0])
    store_whole(row, unit + LANES, maximum(0.0, sums[1]) if is_hidden else sums[1])


@inlined
def _apply_layer(network: Singles, layer: int, start: int, inputs: Singles, first: int, outputs: Singles) -> int:
    """Put `ROWS` rows from `first` through the layer at `start`, and return where the next layer starts.

    The last row of the inputs stands in for any that are missing.
    """
    last, is_hidden = len(inputs) - 1, layer + 1 < int(network[0])
    second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
    for unit in range(0, int(network[layer + 2]), BLOCK):
        a = b = c = d = load_whole(network, start), load_whole(network, start + LANES)
        start += BLOCK
        for column in range(int(network[layer + 1])):
            weights = load_whole(network, start), load_whole(network, start + LANES)
            a, b = _added(a, inputs[first, column], weights), _added(b, inputs[second, column], weights)
            c, d = _added(c, inputs[third, column], weights), _added(d, inputs[fourth, column], weights)
            start += BLOCK
        _store(outputs[0], unit, a, is_hidden)
        _store(outputs[1], unit, b, is_hidden)
        _store(outputs[2], unit, c, is_hidden)
        _store(outputs[3], unit, d, is_hidden)
    return start


@kernel(reads(1, float32), reads(2, float32, "A"), writes(2, float32, "A"))
def evaluate(network: Singles, inputs: Singles, out: Singles) -> None:
    """Fill out (N, K) with a learned network's outputs for each row of inputs (N, D). Both are float32.

    `network` is one 1-D float32 array that holds ReLU layers and a linear last layer. An empty one, which has
    not been learned yet, gives zeros. Four rows cost the same as one, so batch them. Allocates nothing.
    """
    if len(out) != len(inputs):
        raise ValueError("evaluate: inputs (N, D) and out (N, K) must have the same number of rows")
    if len(network) == 0:
        for row in range(len(out)):
            for column in range(out.shape[1]):
                out[row, column] = 0.0
        return
    if not _is_well_formed(network):
        raise ValueError("evaluate: the first argument is not a packed network")
    layers = int(network[0])
    if inputs.shape[1] != int(network[1]):
        raise ValueError("evaluate: inputs must be (N, D), where D is the number of inputs that the network learned")
    if out.shape[1] != int(network[layers + 1]):
        raise ValueError("evaluate: out must be (N, K), where K is the network's number of outputs")
    activations = _activations()
    for first in range(0, len(inputs), ROWS):
        start = _apply_layer(network, 0, HEADER, inputs, first, activations[0])
        for layer in range(1, layers):
            start = _apply_layer(network, layer, start, activations[(layer - 1) % 2], 0, activations[layer % 2])
        for row in range(min(ROWS, len(inputs) - first)):
            for column in range(out.shape[1]):
                out[first + row, column] = activations[(layers - 1) % 2, row, column]
