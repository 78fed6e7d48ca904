"""Packages that every sandbox has, and those that none may have."""

BASE_PACKAGES = ("numpy", "numba", "llvmlite", "scipy")  # numba calls SciPy's BLAS for `np.dot` and `np.linalg`
PROJECT_PACKAGES = ("brains", "briefs", "checks", "harness", "ledger", "prompts", "recordings", "sim")
