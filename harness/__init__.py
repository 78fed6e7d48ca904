"""The workflow in which a model writes brains, and everything around it.

The calls in `__all__` are those of `harness.api`. They load on first use, so that `import harness` is instant.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.api import compare_briefs, line_bill, line_history, play_match, run_line

__all__ = ["compare_briefs", "line_bill", "line_history", "play_match", "run_line"]

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'harness' has no attribute '{name}'")
        from harness import api

        return getattr(api, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
