"""Vectors in the plane, as pairs of plain numbers."""

import math

from sim.compiled import inlined


@inlined
def capped(x: float, y: float, cap: float) -> tuple[float, float]:
    """The vector, shortened to `cap` if it is longer."""
    length = math.sqrt(x * x + y * y)
    scale = cap / length if length > cap else 1.0
    return x * scale, y * scale


@inlined
def heading(x: float, y: float) -> tuple[float, float, float]:
    """A vector's direction as a unit vector, and its length. The zero vector points along y."""
    length = math.sqrt(x * x + y * y)
    return (x / length, y / length, length) if length > 0 else (0.0, 1.0, 0.0)
