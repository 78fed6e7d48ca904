"""Rolls until the pot is 45, or enough to win."""

from typing import Any


def move(view: Any) -> Any:
    return view.pot < min(45, view.goal - view.mine)
