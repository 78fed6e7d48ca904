"""Puts the games that an author's tools play into its line's store."""

from collections.abc import Sequence
from dataclasses import replace

from harness.matches.match import Match, MatchResult
from harness.run.context import Run
from harness.workspace.game_store import GameFacts, GameStore
from harness.workspace.records import CallPlace, Version
from sim.cache import digest_of

MAX_KEPT_AT_ONCE = 256  # games, which are in memory until their matches end


def game_store(run: Run, version: Version) -> GameStore:
    """The store that a version's author reads and adds to."""
    return GameStore(
        run.workspace.state / "games" / f"{version.line}.sqlite", version.number if version.challenge else 0
    )


def call_order(version: Version, place: CallPlace) -> tuple[int, int, int]:
    """A call's place among all of its line's."""
    return version.number, place.turn, place.index


def to_be_kept(matches: Sequence[Match]) -> list[Match]:
    """These matches, each asking for an equal share of the games that can be kept at once.

    A match of variants keeps none, since no label names the settings of each of its games.
    """
    return [
        each if each.variants else replace(each, kept_games=max(MAX_KEPT_AT_ONCE // len(matches), 1))
        for each in matches
    ]


def keep_games(run: Run, version: Version, place: CallPlace, label: str, result: MatchResult) -> None:
    """Store the games that a match has kept. `label` is the lasting name of its player."""
    match, program = result.match, result.match.player.brain.program
    starts = b"" if match.starts is None else match.starts.tobytes()
    terms = repr((match.arena, match.role, match.ticks, match.player.brain.id, match.opponent.brain.id))

    def facts(game: int) -> GameFacts:
        return GameFacts(
            brain=label,
            opponent=match.opponent.name,
            cycle=version.cycle,
            call=call_order(version, place),
            score=result.scores[game - match.first_game],
            is_standard=match.arena == run.line.arena and match.ticks is None and match.starts is None,
            code=digest_of(program.code),
            logged=program.logged_shapes,
        )

    games = (
        (digest_of(terms, starts, f"{match.seed} {game}"), facts(game), each) for game, each in result.kept.items()
    )
    game_store(run, version).add(games)
