"""Plays several brains against the same opponents in stages, and drops those that fall clearly behind."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from checks.intervals import Estimate
from checks.racing import clear_losers
from harness.evaluation.guardrails import Play
from harness.matches.match import Match, MatchResult


@dataclass(frozen=True)
class Dropped:
    """A brain that played no more games, because it was clearly behind."""

    name: str
    games: int  # against each opponent
    leader: str
    lead: Estimate  # over the leader, so below zero


@dataclass(frozen=True)
class Race:
    series: dict[str, list[MatchResult]]  # by brain, with a result for each opponent
    dropped: list[Dropped]


def race(matches: Mapping[str, Sequence[Match]], looks: Sequence[int], play: Play) -> Race:
    """Play each brain's matches up to each look in turn, until the last look or until one brain is left.

    Every brain has the same opponents and seeds. One that forfeits plays no further.
    """
    series: dict[str, list[MatchResult]] = {}
    dropped: list[Dropped] = []
    running, played = list(matches), 0
    claims = max(math.comb(len(matches), 2) * (len(looks) - 1), 1)  # any pair may be compared at any look
    for look in looks:
        stage = [replace(each, first_game=played, games=look - played) for name in running for each in matches[name]]
        results = iter(play(stage))
        for name in running:
            latest = [next(results) for _ in matches[name]]
            series[name] = [*map(_joined, series[name], latest)] if played else latest
        running, played = [name for name in running if not any(each.fault for each in series[name])], look
        if look != looks[-1]:
            losers = _losers({name: series[name] for name in running}, look, claims)
            dropped += losers
            running = [name for name in running if all(name != each.name for each in losers)]
        if len(running) <= 1 and (dropped or not running):
            break
    return Race(series, dropped)


def _losers(series: Mapping[str, Sequence[MatchResult]], games: int, claims: int) -> list[Dropped]:
    names = list(series)
    by_opponent = [each for each in zip(*series.values(), strict=True) if not any(r.opponent_fault for r in each)]
    if not by_opponent:
        return []
    leader, leads = clear_losers(np.hstack([[result.scores for result in each] for each in by_opponent]), claims)
    return [Dropped(names[row], games, names[leader], lead) for row, lead in leads.items()]


def _joined(first: MatchResult, later: MatchResult) -> MatchResult:
    """Two parts of a match as one result. A forfeit in either is a forfeit of both."""
    match = replace(first.match, games=first.match.games + later.match.games)
    if broken := next((each for each in (first, later) if each.fault), None) or next(
        (each for each in (first, later) if each.opponent_fault), None
    ):
        scores, theirs = (np.full(match.games, each[0]) for each in (broken.scores, broken.opponent_scores))
        return replace(broken, match=match, scores=scores, opponent_scores=theirs)
    ticks = first.ticks + later.ticks
    measures = {
        # A diagnostic is missing from a part only when it was zero in every game.
        name: np.concatenate([each.measures.get(name, np.zeros(each.match.games)) for each in (first, later)])
        for name in {**first.measures, **later.measures}
    }
    return replace(
        first,
        match=match,
        scores=np.concatenate([first.scores, later.scores]),
        opponent_scores=np.concatenate([first.opponent_scores, later.opponent_scores]),
        measures=measures,
        kept={**first.kept, **later.kept},
        ticks=ticks,
        cpu_seconds=first.cpu_seconds + later.cpu_seconds,
        think_us=(first.think_us * first.ticks + later.think_us * later.ticks) / max(ticks, 1),
    )
