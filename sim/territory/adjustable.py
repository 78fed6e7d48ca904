"""What can differ between games of Territory: the format, and the rules that can be changed."""

from typing import Annotated, NamedTuple

from sim.adjustable import Span
from sim.territory.rules import BODY_LIMIT, ENERGY_A_CHARGE, MOST_BORDER_OFFERS, MOST_CELLS, MOST_SPENT

DEEPEST_A_CHARGE = 8


class Format(NamedTuple):
    """The number of players and the size of the board."""

    players: int
    width: int
    height: int


class TerritoryRules(NamedTuple):
    body_limit: Annotated[int, Span(9, MOST_CELLS, "cells")] = BODY_LIMIT
    ageing: Annotated[int, Span(1, 10**6, "the ticks between losses of the oldest cell")] = 2
    scar_ticks: Annotated[int, Span(0, 1000, "for which a lost cell cannot be taken")] = 3
    failure_cost: Annotated[int, Span(0, MOST_CELLS, "the cells lost by a clash or a failed attack")] = 1
    border_offers: Annotated[int, Span(1, MOST_BORDER_OFFERS, "cells offered each tick")] = MOST_BORDER_OFFERS
    energy_a_charge: Annotated[int, Span(1, 10**6, "the price of a charge")] = ENERGY_A_CHARGE
    most_spent: Annotated[int, Span(0, MOST_SPENT, "charges on one strike")] = MOST_SPENT
    spike_depth: Annotated[int, Span(1, DEEPEST_A_CHARGE, "cells for each charge")] = 4


STANDARD = TerritoryRules()
