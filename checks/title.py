"""Who holds a league's title."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

from checks.intervals import Estimate
from checks.ratings import lead
from checks.standings import Meeting, pooled, records

ROUNDS = 3
# The best of many equals is often ahead by luck, so all challengers share this chance of a false change a round.
FALSE_CHANGES = 0.01


@dataclass(frozen=True)
class Claim:
    holder: str
    lead: Estimate | None = None  # over the last holder, with a 95% interval


def challenge(
    rounds: Sequence[Sequence[Meeting]], contenders: Collection[str], holder: str | None, is_mixed: bool = False
) -> Claim | None:
    """The claim that succeeds after the last of these rounds, if any. A vacant title has no `holder`."""
    window = rounds[-ROUNDS:]
    regulars = set(contenders).intersection(*({name for each in games for name in each[:2]} for games in window))
    if len(window) < ROUNDS or not regulars:
        return None
    meetings = pooled(chain.from_iterable(window))
    table = records(meetings)
    best = max(sorted(regulars), key=lambda name: table[name].standing(is_mixed))
    if best == holder:
        return None
    held = meetings.get(holder or "", {}).values()
    if holder is None or 2 * sum(each.games - each.won for each in held if not each.sound) >= sum(
        each.games for each in held
    ):
        return Claim(best)  # the title is vacant, or its holder forfeits most of its games
    strict = lead(meetings, best, holder, FALSE_CHANGES / len(regulars - {holder}))
    return Claim(best, lead(meetings, best, holder)) if strict and strict.low > 0 else None
