"""Banks any pot of 6."""

from typing import Any


def move(view: Any) -> Any:
    return view.pot < 6
