"""Least-cost assignment, by the Hungarian method with shortest augmenting paths."""

import math

import numpy as np

from sim.arena import Floats, Ints
from sim.compiled import kernel, reads

LARGEST_COST = 1e100  # sums of costs must not overflow
NOBODY = -1


@kernel(reads(2, layout="A"), allocates=True)
def assign(costs: Floats) -> Ints:
    """A different column for each row of costs (R, C), R <= C, with the least total cost, as int64 (R,)."""
    rows, columns = costs.shape
    if rows > columns:
        raise ValueError("assign: costs must be (R, C), with no more rows than columns")
    for row in range(rows):
        for column in range(columns):
            if not abs(costs[row, column]) <= LARGEST_COST:
                raise ValueError("assign: costs must be finite, and within 1e100")
    chosen, marks, lengths = np.empty(rows, np.int64), np.empty((3, columns), np.int64), np.empty((2, columns))
    owners, reached_from, is_settled, prices, distances = marks[0], marks[1], marks[2], lengths[0], lengths[1]
    for column in range(columns):
        owners[column], prices[column] = NOBODY, 0.0
    for newcomer in range(rows):
        # Dijkstra's search for the cheapest chain of rows that each give way, ending at a free column.
        for column in range(columns):
            distances[column], is_settled[column] = math.inf, False
        row, offset, nearest = newcomer, 0.0, NOBODY
        while row != NOBODY:
            nearest = NOBODY
            for column in range(columns):
                if is_settled[column]:
                    continue
                distance = offset + costs[row, column] + prices[column]
                if distance < distances[column]:
                    distances[column], reached_from[column] = distance, row
                if nearest == NOBODY or distances[column] < distances[nearest]:
                    nearest = column
            is_settled[nearest], row = True, owners[nearest]
            if row != NOBODY:
                offset = distances[nearest] - costs[row, nearest] - prices[nearest]
        for column in range(columns):
            if is_settled[column]:
                prices[column] += distances[nearest] - distances[column]
        while row != newcomer:
            row = reached_from[nearest]
            owners[nearest] = row
            chosen[row], nearest = nearest, chosen[row]
    return chosen
