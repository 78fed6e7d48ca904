"""Chooses among a draft's tunables, and gives them values within their ranges."""

import math
from collections.abc import Mapping, Sequence

from harness.arenas.tables import Tunable
from harness.author.tools.effect import ToolError
from harness.matches.match import Player
from harness.prompts import say

DIGITS = 4  # of each range


def chosen_tunables(player: Player, names: Sequence[str]) -> dict[str, Tunable]:
    """The named tunables, or else all, less those with no range."""
    tunables = player.brain.program.tunables
    if unknown := [name for name in names if name not in tunables]:
        raise ToolError(say("no_such_setting", name=unknown[0], tunables=tunables))
    chosen = {name: tunables[name] for name in names or tunables}
    if not (space := {name: each for name, each in chosen.items() if 0 < each.high - each.low < math.inf}):
        raise ToolError(say("nothing_to_tune"))
    return space


def share_of_range(tunable: Tunable) -> float:
    """Where a tunable's value lies, from 0 at the bottom of its range to 1 at the top."""
    return (tunable.value - tunable.low) / (tunable.high - tunable.low)


def value_at(tunable: Tunable, share: float) -> float:
    """The value at this share of a tunable's range, rounded for its source, and kept within the range."""
    span = tunable.high - tunable.low
    value = round(float(tunable.low + share * span), DIGITS - 1 - math.floor(math.log10(span)))
    return min(max(value, tunable.low), tunable.high)


def as_variant(player: Player, values: Mapping[str, float]) -> tuple[float, ...]:
    """All of a player's values with these changed, as `Match.variants` takes them."""
    return tuple({**player.brain.program.params, **values}.values())
