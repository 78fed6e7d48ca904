"""Simulated leagues, played by the league's own draw, ratings and title rule."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from checks.draw import after_byes, draw, wave_count
from checks.ratings import ratings
from checks.standings import Meeting, pooled
from checks.title import ROUNDS, challenge

GAMES = 24
Floats = NDArray[np.float64]
Margins = Callable[[int, int], Floats]  # one brain's games against another


def goals(strengths: Sequence[float], deviation: float, rng: np.random.Generator) -> Margins:
    """Poisson goals, whose difference has this standard deviation."""

    def margins(one: int, other: int) -> Floats:
        edge = (strengths[one] - strengths[other]) / 2
        return (rng.poisson(deviation**2 / 2 + edge, GAMES) - rng.poisson(deviation**2 / 2 - edge, GAMES)).astype(float)

    return margins


def rounds(brains: int, margins: Margins, rng: np.random.Generator) -> Iterator[list[Meeting]]:
    roles = dict.fromkeys(map(str, range(brains)), "")
    queue = list(roles)
    while True:
        played: list[Meeting] = []
        for _ in range(wave_count(brains)):
            pairs = draw(roles, False, played, queue, int(rng.integers(2**48)))
            queue = after_byes(queue, pairs)
            played += [Meeting.of(one, other, margins(int(one), int(other))) for one, other in pairs]
        yield played


def holders(brains: int, margins: Margins, rng: np.random.Generator, count: int) -> list[int]:
    """After each round, when brain 0 starts with the title and the others start with no games."""
    names, holder, found = list(map(str, range(brains))), "0", []
    window: list[list[Meeting]] = []
    for played in islice(rounds(brains, margins, rng), count):
        window = [*window, played][-ROUNDS:]
        holder = claim.holder if (claim := challenge(window, names, holder)) else holder
        found.append(int(holder))
    return found


def changes_a_round(brains: int, margins: Margins, rng: np.random.Generator, count: int) -> float:
    return float(np.mean(np.diff(holders(brains, margins, rng, count + ROUNDS - 1)[ROUNDS - 2 :]) != 0))


def takeovers(strengths: Sequence[float], deviation: float, rng: np.random.Generator, leagues: int) -> float:
    """The share of leagues in which one of the strongest holds the title after five rounds."""
    margins = goals(strengths, deviation, rng)
    return float(
        np.mean([strengths[holders(len(strengths), margins, rng, 5)[-1]] == max(strengths) for _ in range(leagues)])
    )


def coverage(truth: Sequence[float], margins: Margins, rng: np.random.Generator, tables: int, window: int) -> float:
    """The share of ratings whose interval holds the true one."""
    season, roles, hits = rounds(len(truth), margins, rng), dict.fromkeys(map(str, range(len(truth))), ""), []
    for _ in range(tables):
        rated = ratings(pooled(chain.from_iterable(islice(season, window))), roles)
        hits += [each.low <= truth[int(name)] - np.mean(truth) <= each.high for name, each in rated.items()]
    return float(np.mean(hits))
