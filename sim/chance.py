"""Seeded random numbers for kernels. Each depends on a key and a count alone, so no generator is carried about."""

from collections.abc import Sequence

import numpy as np

from sim.arena import Ints
from sim.compiled import inlined

# SplitMix64's constants (Steele, Lea and Flood, 2014).
STRIDE, FIRST_MIX, SECOND_MIX = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)


def keys_of(seeds: Sequence[int], count: int) -> Ints:
    """Random keys, (games, count). They are unrelated, so what a brain sees of one tells it nothing of another."""
    return np.array([np.random.SeedSequence(seed).generate_state(count, np.uint64) for seed in seeds]).view(np.int64)


@inlined
def uniform(key: int, count: int) -> float:
    """A key's random number for this count, from 0 to just below 1."""
    bits = np.uint64(key) + np.uint64(count + 1) * STRIDE
    bits = (bits ^ (bits >> np.uint64(30))) * FIRST_MIX
    bits = (bits ^ (bits >> np.uint64(27))) * SECOND_MIX
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53
