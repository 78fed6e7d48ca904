"""Arithmetic on 16 float32 numbers at once, for loops that must be fast whatever the compiler decides.

In plain Python a vector is a NumPy array. In compiled code it is a machine vector (see `sim.simd_types`), and
each function here is a few instructions. Nothing is reordered or estimated, so every CPU gives the same bits.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim import simd_types
from sim.simd_types import LANES

__all__ = ["any_lane", "floor", "load", "maximum", "minimum", "splat", "sqrt", "store", "where"]

# NumPy's annotations lose the type of mixed arithmetic, so these two only tell the reader.
Vector = Any
Mask = Any


@simd_types.lowered(simd_types.LOAD)
def load(array: NDArray[Any], start: int) -> Vector:
    """A vector of 16 float32 lanes: array[start : start + 16], with 0 in lanes that lie outside the array.

    The array is 1-D, of any number type. Contiguous float32 is fastest. Vectors take + - * / and abs with
    each other and with numbers. Comparisons give masks, which take & | ~. One operation costs about as much
    as on one number, so loop `for start in range(0, n, 16)`. Vectors pass between compiled functions, but
    not from compiled code to Python.
    """
    vector = np.zeros(LANES, np.float32)
    if start >= 0:
        items = array[start : start + LANES]
        vector[: len(items)] = items
    return vector


@simd_types.lowered(simd_types.STORE)
def store(array: NDArray[Any], start: int, vector: Vector) -> None:
    """Write a vector to array[start : start + 16], leaving out lanes that lie outside the 1-D array."""
    if start >= 0:
        items = array[start : start + LANES]
        items[:] = vector[: len(items)]


@simd_types.lowered(simd_types.SPLAT)
def splat(number: float) -> Vector:
    """A vector with the number in every lane. Start with one any variable that will hold vectors."""
    return np.full(LANES, number, np.float32)


@simd_types.lowered(simd_types.WHERE)
def where(mask: Mask, chosen: Vector | float, otherwise: Vector | float) -> Vector:
    """`chosen` in the lanes where the mask is true, and `otherwise` in the rest. Either may be a number."""
    return np.where(mask, chosen, otherwise).astype(np.float32)


@simd_types.lowered(simd_types.MINIMUM)
def minimum(a: Vector | float, b: Vector | float) -> Vector:
    """The lesser in each lane. Either may be a number."""
    return where(np.less(np.float32(a), np.float32(b)), a, b)


@simd_types.lowered(simd_types.MAXIMUM)
def maximum(a: Vector | float, b: Vector | float) -> Vector:
    """The greater in each lane. Either may be a number."""
    return where(np.greater(np.float32(a), np.float32(b)), a, b)


@simd_types.lowered(simd_types.SQRT)
def sqrt(vector: Vector) -> Vector:
    """The square root of each lane."""
    return np.asarray(np.sqrt(vector))


@simd_types.lowered(simd_types.FLOOR)
def floor(vector: Vector) -> Vector:
    """Each lane, rounded down."""
    return np.asarray(np.floor(vector))


@simd_types.lowered(simd_types.ANY_LANE)
def any_lane(mask: Mask) -> bool:
    """Whether the mask is true in any lane."""
    return bool(mask.any())


@simd_types.lowered(simd_types.LOAD_WHOLE)
def load_whole(array: NDArray[np.float32], start: int) -> Vector:
    """`load` with no check, for a kernel that knows that all 16 items lie in a contiguous float32 array."""
    return load(array, start)


@simd_types.lowered(simd_types.STORE_WHOLE)
def store_whole(array: NDArray[np.float32], start: int, vector: Vector) -> None:
    """`store` with no check, on the same terms as `load_whole`."""
    store(array, start, vector)


@simd_types.lowered(simd_types.MULTIPLY_ADD)
def multiply_add(a: Vector | float, b: Vector | float, c: Vector | float) -> Vector:
    """a * b + c. Compiled code rounds it once, as IEEE 754 defines for every CPU."""
    return np.asarray(np.float64(a) * np.float64(b) + np.float64(c), np.float32)
