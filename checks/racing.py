"""Finds the contenders that are clearly behind, so that no more games are spent on them. It goes by scores alone."""

import numpy as np
from numpy.typing import NDArray

from checks.intervals import Estimate, estimate, widened

FIRST_LOOK = 32  # games of one contender, against all of its opponents
LEAST_GAMES_EACH = 8  # against one opponent, below which batches are wasteful


def looks(games: int, opponents: int, rotation: int) -> list[int]:
    """The games against each opponent after which the contenders are compared. The last is all of them.

    They double, and each is a whole number of rotations through the seats.
    """
    first = max(-(-FIRST_LOOK // opponents), LEAST_GAMES_EACH)
    look, found = -(-first // rotation) * rotation, []
    while 3 * look <= 2 * games:  # a later look would save too little
        found.append(look)
        look *= 2
    return [*found, games]


def clear_losers(scores: NDArray[np.float64], claims: int = 1) -> tuple[int, dict[int, Estimate]]:
    """The leader's row, and the lead over it of each row that is clearly behind.

    `scores` has a row for each contender and a column for each seed. The intervals are wide enough for `claims` of
    them to hold together.
    """
    leader = int(np.argmax(scores.mean(axis=1)))
    leads = {row: estimate(each - scores[leader]) for row, each in enumerate(scores)}
    return leader, {row: lead for row, lead in leads.items() if widened(lead, claims).high < 0}
