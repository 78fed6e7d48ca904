"""Arenas, on NumPy and numba alone: the only project code that a brain may import."""
