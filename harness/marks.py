"""How a line by an outside author is marked, wherever it is shown."""

from collections.abc import Collection

from harness import showcase

OUTSIDE_AUTHOR_NOTE = (
    "† is by an outside author, which could read files by its own means. Its cost is a lower bound: hidden reasoning "
    "is left out, and each turn is taken to read the conversation so far from the cache."
)


def is_outside(name: str, outside_lines: Collection[str]) -> bool:
    """Whether an outside author had a hand in the brain of this name."""
    return name == showcase.NAME or name.partition("/")[0] in outside_lines
