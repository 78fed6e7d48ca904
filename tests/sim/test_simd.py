import numpy as np
import pytest
from numba import njit
from numba.core.errors import TypingError

from sim.simd import any_lane, floor, load, maximum, minimum, splat, sqrt, store, where


def formula(a, b, out):
    for start in range(0, len(a), 16):
        x, y = load(a, start), load(b, start)
        total = splat(0.5)
        total += sqrt(abs(x)) / (2 + y * y) - floor(-x) * 3
        total *= minimum(x, 0.25) - maximum(1, y)
        mask = ((x < y) & ~(x >= 1)) | (y == 2) | ((x != 0) & (0.5 > y) & (y <= x))  # noqa: SIM300
        store(out, start, where(mask, total, 7.0) + any_lane(x > 3.5) * 1.0)


def copy(source, read_at, target, write_at):
    store(target, write_at, load(source, read_at))


compiled_copy = njit(copy)


def test_compiled_vectors_give_the_same_bits_as_plain_ones():
    rng = np.random.default_rng(0)
    a, b = rng.normal(0, 2, 203).astype("f"), rng.integers(-3, 4, 406)[::2]
    plain, compiled = np.zeros(203), np.zeros(203)
    formula(a, b, plain)
    njit(formula)(a, b, compiled)
    assert (plain == compiled).all() and len(set(plain)) > 100


@pytest.mark.parametrize("run", [copy, compiled_copy])
@pytest.mark.parametrize(("start", "inside"), [(0, 16), (4, 16), (5, 15), (19, 1), (20, 0), (99, 0), (-1, 0), (-20, 0)])
def test_lanes_outside_an_array_are_neither_read_nor_written(run, start, inside):
    whole, lanes = np.arange(1, 61, dtype="f"), np.full(16, -1, "f")
    run(whole[20:40], start, lanes, 0)
    assert list(lanes) == [*range(21 + start, 21 + start + inside), *[0] * (16 - inside)]
    run(np.zeros(16, "f"), 0, whole[20:40], start)
    assert list(np.flatnonzero(whole == 0)) == list(range(20 + start, 20 + start + inside))


def test_a_read_only_array_is_not_stored_to():
    target = np.zeros(16, "f")
    target.flags.writeable = False
    with pytest.raises(TypingError):
        compiled_copy(target, 0, target, 0)
