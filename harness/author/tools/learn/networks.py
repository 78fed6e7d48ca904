"""The networks among a draft's arrays: one for each name in its log."""

import contextlib
import math
from collections.abc import Collection

from harness.arenas.brain import BadBrain, Brain
from sim.network_format import Singles, unpack
from sim.npz import packed


def networks_of(brain: Brain) -> dict[str, Singles]:
    """The networks that a brain has learned, by name. Source that is no brain has none."""
    networks = {}
    with contextlib.suppress(BadBrain):
        for name, array in brain.read_arrays().items() if brain.program.log else ():
            with contextlib.suppress(ValueError):  # it is an array of the author's own
                if name in brain.program.logged_shapes and unpack(array):
                    networks[name] = array
    return networks


def outgrown_networks(brain: Brain) -> list[str]:
    """The names of the networks that take another number of inputs than the brain now logs."""
    inputs = {name: len(unpack(network)[0][0]) for name, network in networks_of(brain).items()}
    return [name for name, count in inputs.items() if count != math.prod(brain.program.logged_shapes[name])]


def without_networks(brain: Brain, names: Collection[str]) -> Brain:
    if not names:
        return brain
    arrays = {name: array for name, array in brain.read_arrays().items() if name not in names}
    return Brain(brain.source, packed(arrays) if arrays else b"")
