"""A small ReLU network as one 1-D float32 array, so that its weights are data. Importing this compiles nothing.

header: the number of layers, then the number of inputs, then each layer's number of units, then zeros
each layer in turn, for each block of `BLOCK` units: their biases, then their weights from each input

The last block of a layer is padded with zeros. An empty array is a network that has not been learned yet.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]
Layer = tuple[NDArray[Any], NDArray[Any]]  # weights (fan_in, fan_out) and biases (fan_out,)

MAX_INPUTS = 1024
MAX_HIDDEN_LAYERS = 4
MAX_UNITS = 256  # in any layer, the last included

HEADER = 16
BLOCK = 32


def pack(layers: Sequence[Layer]) -> Singles:
    """The array for these layers, of which all but the last are followed by a ReLU. No layers give an empty one."""
    if not layers:
        return np.zeros(0, np.float32)
    sizes = _sizes_of(layers)
    header = np.zeros(HEADER)
    header[: len(sizes) + 1] = len(layers), *sizes
    parts = [header]
    for weights, biases in layers:
        rows = np.pad(np.vstack([biases, weights]), ((0, 0), (0, _padded(len(biases)) - len(biases))))
        parts.append(rows.reshape(len(rows), -1, BLOCK).swapaxes(0, 1).ravel())
    return np.concatenate(parts).astype(np.float32)


def unpack(network: Singles) -> list[Layer]:
    """The layers that `pack` was given, as new float32 arrays."""
    if network.size == 0:
        return []
    layers: list[Layer] = []
    start = HEADER
    for fan_in, fan_out in pairwise(_sizes_in(network)):
        end = start + (fan_in + 1) * _padded(fan_out)
        rows = network[start:end].reshape(-1, fan_in + 1, BLOCK).swapaxes(0, 1).reshape(fan_in + 1, -1)
        layers.append((rows[1:, :fan_out].copy(), rows[0, :fan_out].copy()))
        start = end
    return layers


def _padded(units: int) -> int:
    return (units + BLOCK - 1) // BLOCK * BLOCK


def _sizes_of(layers: Sequence[Layer]) -> list[int]:
    """The number of inputs, and of units in each layer."""
    sizes = [len(layers[0][0])]
    for number, (weights, biases) in enumerate(layers):
        if biases.ndim != 1 or weights.shape != (sizes[-1], len(biases)):
            raise ValueError(f"layer {number} must have weights ({sizes[-1]}, units) and biases (units,)")
        sizes.append(len(biases))
    if not _is_within_limits(sizes):
        raise ValueError(
            f"a network may have 1 to {MAX_INPUTS} inputs, up to {MAX_HIDDEN_LAYERS} hidden layers "
            f"and 1 to {MAX_UNITS} units in a layer, but these sizes are {sizes}"
        )
    return sizes


def _sizes_in(network: Singles) -> list[int]:
    """The sizes that the header states, if the array agrees with them."""
    if network.ndim == 1 and len(network) > HEADER and np.isfinite(network[:HEADER]).all():
        sizes = [int(size) for size in network[1:HEADER][: int(network[0]) + 1]]
        length = HEADER + sum((fan_in + 1) * _padded(fan_out) for fan_in, fan_out in pairwise(sizes))
        if _is_within_limits(sizes) and length == len(network):
            return sizes
    raise ValueError("this array is not a packed network")


def _is_within_limits(sizes: Sequence[int]) -> bool:
    if not 2 <= len(sizes) <= MAX_HIDDEN_LAYERS + 2:
        return False
    return min(sizes) >= 1 and sizes[0] <= MAX_INPUTS and max(sizes[1:]) <= MAX_UNITS
