"""Five-a-side soccer by the rules of ai-soccer's third league."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sim.soccer.physics import step

__all__ = ["step"]


def __getattr__(name: str) -> Any:
    # Loaded on demand: a brief may grant the rules without stepping, and numba is slow to import.
    if name != "step":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from sim.soccer.physics import step

    return step
