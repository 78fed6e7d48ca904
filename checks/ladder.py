"""Where results refuse to form a single ladder."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from checks.intervals import TAIL, Estimate, average, difference
from checks.ratings import is_measured, lead, weighted
from checks.standings import Meetings


@dataclass(frozen=True)
class Reversal:
    league_prefers: str
    yardsticks_prefer: str
    by: Literal["head to head", "against common opponents"]
    league_lead: Estimate
    yardstick_lead: Estimate


def cycles(meetings: Meetings, names: Sequence[str]) -> list[tuple[str, ...]]:
    """The shortest cycle through each clear win: each brain beats the next. All the wins hold together at 95%."""
    import networkx  # slow to import

    pairs = [
        each for name in names for each in meetings.get(name, {}).values() if each.other in names and is_measured(each)
    ]
    wins = networkx.DiGraph([each[:2] for each in pairs if weighted([each], [1], 2 * TAIL / len(pairs)).low > 0])
    paths = dict(networkx.all_pairs_shortest_path(wins))
    found = {_from_first(paths[loser][winner], names) for winner, loser in wins.edges if winner in paths[loser]}
    return sorted(found, key=lambda cycle: (len(cycle), [names.index(name) for name in cycle]))


def _from_first(cycle: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    start = cycle.index(min(cycle, key=names.index))
    return (*cycle[start:], *cycle[:start])


def reversals(meetings: Meetings, held_out: Mapping[str, Mapping[str, Estimate]]) -> list[Reversal]:
    """Pairs that the league puts one way and their common yardsticks the other, each with 95% confidence."""
    found = []
    for one, other in itertools.permutations(held_out, 2):
        common = [name for name in held_out[one] if name in held_out[other]]
        behind = common and difference(*(average([held_out[each][name] for name in common]) for each in (other, one)))
        if not behind or behind.low <= 0:
            continue
        direct = meetings.get(one, {}).get(other)
        if direct and is_measured(direct) and (ahead := weighted([direct], [1])).low > 0:
            found.append(Reversal(one, other, "head to head", ahead, behind))
        elif (overall := lead(meetings, one, other)) and overall.low > 0:
            found.append(Reversal(one, other, "against common opponents", overall, behind))
    return found
