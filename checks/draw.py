"""Who meets whom in a round: everyone in a small field, and Swiss waves in a large one."""

import itertools
import math
import random
from collections.abc import Mapping, Sequence

from checks.standings import Meeting, ResultCounts, pooled, records

MAX_ROUND_ROBIN = 8

Pair = tuple[str, str]


def wave_count(brains: int) -> int:
    return 1 if brains <= MAX_ROUND_ROBIN else math.ceil(math.log2(brains))


def draw(
    roles: Mapping[str, str], is_mixed: bool, played: Sequence[Meeting], queue: Sequence[str], seed: int
) -> list[Pair]:
    """The next wave's pairs, given the round so far. Byes go to the front of `queue`.

    In a mixed league, brains meet only those of another role.
    """
    meetings = pooled(played)
    pairs = [
        (one, other)
        for one, other in itertools.combinations(roles, 2)
        if other not in meetings.get(one, ()) and not (is_mixed and roles[one] == roles[other])
    ]
    if len(roles) <= MAX_ROUND_ROBIN:
        return pairs
    import networkx  # slow to import

    table, order = records(meetings), random.Random(seed).sample(list(roles), len(roles))
    order.sort(key=lambda name: table.get(name, ResultCounts(played=2, won=1)).rank)  # the unplayed go mid-table
    place, turn = ({name: index for index, name in enumerate(names)} for names in (order, queue))
    graph: networkx.Graph[str] = networkx.Graph()
    for one, other in pairs:  # as many pairs as can be, then fair byes, then neighbours in the table
        closeness = len(roles) ** 2 - (place[one] - place[other]) ** 2
        graph.add_edge(one, other, weight=(turn[one] + turn[other]) * len(roles) ** 3 + closeness)
    matched = {frozenset(pair) for pair in networkx.max_weight_matching(graph, maxcardinality=True)}
    return [pair for pair in pairs if frozenset(pair) in matched]


def after_byes(queue: Sequence[str], pairs: Sequence[Pair]) -> list[str]:
    """Those who sat out go to the back."""
    playing = {name for pair in pairs for name in pair}
    return sorted(queue, key=lambda name: name not in playing)
