"""Banks at 20, or with enough to win."""

from typing import Any


def move(view: Any) -> Any:
    return view.pot < min(20, view.goal - view.mine)
