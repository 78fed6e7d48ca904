"""Plays stored matches again, and compares the scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from harness.arenas.registry import rules_id
from harness.evaluation.billed_play import BilledPlay
from harness.evaluation.league.store import LeagueStore, MatchOutcome, StoredMatch

MATCHES_AT_ONCE = 256  # each holds its brains in memory


@dataclass(frozen=True)
class Verification:
    """The finding from playing one stored match again."""

    match: StoredMatch
    state: Literal["same", "mismatch", "other rules"]
    detail: str = ""


def verify(league_store: LeagueStore, play: BilledPlay, matches: Sequence[StoredMatch]) -> list[Verification]:
    """Play again the matches whose rules still hold, and return a finding for every match."""
    rules = {arena: rules_id(arena) for arena in {each.arena for each in matches}}
    findings = [
        Verification(each, "other rules", f"It was played under rules {each.rules}, and these are {rules[each.arena]}.")
        for each in matches
        if each.rules != rules[each.arena]
    ]
    playable = [each for each in matches if each.rules == rules[each.arena]]
    for first in range(0, len(playable), MATCHES_AT_ONCE):
        part = playable[first : first + MATCHES_AT_ONCE]
        results = play("matches played again", [league_store.match(each.fixture, each.arena) for each in part])
        for stored, result in zip(part, results, strict=True):
            brains = result.match.player.brain.id, result.match.opponent.brain.id
            is_intact = brains == (stored.fixture.player.brain, stored.fixture.opponent.brain)
            detail = (
                _difference(stored, MatchOutcome.of(result)) if is_intact else "A stored brain no longer has its hash."
            )
            findings.append(Verification(stored, "mismatch" if detail else "same", detail))
    return sorted(findings, key=lambda each: each.match.id)


def _difference(stored: StoredMatch, now: MatchOutcome) -> str:
    assert stored.outcome
    then, replayed = (list(zip(each.scores, each.opponent_scores, strict=False)) for each in (stored.outcome, now))
    if len(then) != len(replayed):
        return f"It holds {len(then)} games, and should hold {len(replayed)}."
    games = [game for game, scores in enumerate(then) if scores != replayed[game]]
    if not games:
        return ""
    was, is_now = then[games[0]][0], replayed[games[0]][0]
    return f"{len(games)} of {len(then)} games differ. Game {games[0]} was {was:+g}, and is now {is_now:+g}."
