"""Picks the game with the median margin, since the best or the first game would mislead."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.arenas.registry import load_arena, rules_id
from harness.errors import BadInput, HarnessError
from harness.evaluation.league.store import LeagueStore, StoredMatch
from harness.matches.executor import Executor, Watch, unwatched
from harness.matches.match import Match, MatchResult
from harness.prompts import say

MAX_NUMBERS = 10_000_000  # in a game's views, all of which a replay holds in memory


@dataclass(frozen=True)
class Pick:
    """One game, and the games that it was picked from. Scores are its player's."""

    match: Match
    score: float
    among: int
    low: float
    high: float
    is_typical: bool = True


def pick_from_play(match: Match, executor: Executor, watch: Watch = unwatched, game: int | None = None) -> Pick:
    """Play the match, and pick its median game or the one that is numbered."""
    arena = load_arena(match.arena)
    longest = max(MAX_NUMBERS // arena.largest_view, arena.ticks)
    if (match.ticks or 0) > longest:
        raise BadInput(f"A replay of {arena.name} has at most {longest:,} ticks. Lower --ticks.")
    _require_game(game, match.games)
    [result] = executor.play([match], watch)
    require_no_forfeit(result)
    scores, index = list(result.scores), _index(list(result.scores - result.opponent_scores), game)
    alone = replace(match, games=1, first_game=index)
    return Pick(alone, scores[index], len(scores), min(scores), max(scores), game is None)


def pick_from_store(league_store: LeagueStore, matches: Sequence[StoredMatch], game: int | None = None) -> Pick:
    """Pick a game from all the stored matches of one pair, whichever of the two was the player in each."""
    sound = [(each, each.outcome) for each in matches if each.outcome and not any(each.outcome.faults)]
    if not sound:
        raise BadInput(f"Match {matches[0].id} was forfeited, so it has no game to watch.")
    if (rules := rules_id(matches[0].arena)) != matches[0].rules:
        raise BadInput(f"Match {matches[0].id} was played under rules {matches[0].rules}, and these are {rules}.")
    first = sound[0][0].fixture.player.key
    games = [(each, outcome, number) for each, outcome in sound for number in range(len(outcome.scores))]
    margins = [
        (o.scores[n] - o.opponent_scores[n]) * (1 if each.fixture.player.key == first else -1) for each, o, n in games
    ]
    stored, outcome, number = games[_index(margins, game)]
    player = stored.fixture.player.key
    if load_arena(stored.arena).players > 2:  # where a score as one of the many is another kind of score
        games = [each for each in games if each[0].fixture.player.key == player]
    scores = [(o.scores if each.fixture.player.key == player else o.opponent_scores)[n] for each, o, n in games]
    match = replace(league_store.match(stored.fixture, stored.arena), games=1, first_game=number)
    return Pick(match, outcome.scores[number], len(scores), min(scores), max(scores), game is None)


def require_no_forfeit(result: MatchResult) -> None:
    for player, fault in ((result.match.player, result.fault), (result.match.opponent, result.opponent_fault)):
        if fault:
            raise HarnessError(f"There is no game to watch, because of {player.name}. {say('forfeit', fault=fault)}")


def _index(margins: Sequence[float], game: int | None) -> int:
    if game is None:
        return sorted(range(len(margins)), key=margins.__getitem__)[(len(margins) - 1) // 2]
    _require_game(game, len(margins))
    return game


def _require_game(game: int | None, games: int) -> None:
    if game is not None and game >= games:
        raise BadInput(f"There is no game {game}: they run from 0 to {games - 1}.")
