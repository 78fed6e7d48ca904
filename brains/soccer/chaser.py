"""Everyone runs at the ball."""

from typing import Any

from numba import njit


@njit
def move(view: Any) -> Any:
    return view.ball_pos - view.my_pos
