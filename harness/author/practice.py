"""The games that an author sees. They share seeds within a cycle, so that drafts compare fairly."""

from collections.abc import Sequence

import numpy as np

from checks.intervals import Estimate, estimate
from harness.cast import Cast
from harness.matches.match import Match, MatchResult, Player
from harness.workspace.records import Line, Version

MEASURED_GAMES = 8


def practice(
    line: Line, version: Version, cast: Cast, player: Player, opponents: Sequence[Player], games: int
) -> list[Match]:
    seed = line.seed_for(version.number, "practice")
    return [Match(cast.reference, player, opponent, games, seed, role=cast.role.name) for opponent in opponents]


def overall_score(results: Sequence[MatchResult]) -> Estimate | None:
    """The mean over the matches that were played to the end."""
    scores = [result.scores for result in results if not any(result.forfeits)]
    return estimate(np.mean(scores, axis=0)) if scores else None
