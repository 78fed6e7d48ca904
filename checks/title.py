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
    """A brain's successful claim to a title."""

    holder: str
    lead: Estimate | None = None  # over the last holder, with a 95% interval


def challenge(
    rounds: Sequence[Sequence[Meeting]], contenders: Collection[str], holder: str | None, is_mixed: bool = False
) -> Claim | None:
    """The claim that succeeds after the last of these rounds, if any. A vacant title has no `holder`.

    It stays vacant while the top brain is too new to take it, since any other would then be hard to dislodge.
    """
    window = rounds[-ROUNDS:]
    regulars = _regulars(window, contenders)
    if len(window) < ROUNDS or not regulars:
        return None
    if holder is None and leader_too_new(window, contenders, is_mixed):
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


def leader_too_new(
    rounds: Sequence[Sequence[Meeting]], contenders: Collection[str], is_mixed: bool = False
) -> str | None:
    """The contender that tops the table of the last rounds without having played in all of them, if one does."""
    window = rounds[-ROUNDS:]
    table, regulars = records(pooled(chain.from_iterable(window))), _regulars(window, contenders)
    ranked = sorted(table.keys() & set(contenders))
    best = max(ranked, key=lambda name: (table[name].standing(is_mixed), name in regulars), default=None)
    return None if best in regulars else best


def _regulars(rounds: Sequence[Sequence[Meeting]], contenders: Collection[str]) -> set[str]:
    """The contenders that played in every one of these rounds."""
    return set(contenders).intersection(*({name for each in games for name in each[:2]} for games in rounds))
