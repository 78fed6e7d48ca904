"""Tests whether two brains make the same moves, on states from the first one's games against the house rivals."""

import math
from dataclasses import dataclass

from harness.arenas.registry import house_brains, load_arena
from harness.errors import HarnessError
from harness.matches.executor import Executor, Watch, unwatched
from harness.matches.match import Difference, Match, MatchResult, Player
from harness.prompts import say
from harness.workspace.players import Pairing

STATES = 150_000


@dataclass(frozen=True)
class Equivalence:
    """The number of states that two brains were compared on, and the first difference, if there was one."""

    states: int
    difference: Difference | None = None
    rival: str | None = None  # whom the difference came up against


def compare_moves(
    pairing: Pairing, executor: Executor, states: int = STATES, seed: int = 0, watch: Watch = unwatched
) -> Equivalence:
    """Show two brains the same states until their moves differ.

    Each keeps its own memory, and both draw the same random numbers.
    """
    arena, house = load_arena(pairing.arena), house_brains(pairing.arena)
    rivals = [Player(name, house[name]) for name in arena.roles[pairing.role].rivals]
    seen = played = 0
    while seen < states:
        states_per_round = seen / played if played else arena.ticks * len(rivals)
        games = math.ceil((states - seen) / states_per_round)
        matches = [
            Match(
                pairing.arena,
                pairing.player,
                rival,
                games,
                seed,
                role=pairing.role,
                first_game=played,
                shadow=pairing.opponent,
            )
            for rival in rivals
        ]
        results = executor.play(matches, watch)
        seen, played = seen + sum(result.comparison.states for result in results), played + games
        differences = [(found, each.match.opponent.name) for each in results if (found := each.comparison.difference)]
        if differences:
            return Equivalence(seen, *min(differences, key=lambda pair: pair[0].tick))
        for result in results:
            _require_no_forfeit(result)
        if not seen:
            raise HarnessError(f"{pairing.player.name} never had a move to make.")
    return Equivalence(seen)


def _require_no_forfeit(result: MatchResult) -> None:
    match = result.match
    faults = (
        (match.player, result.fault),
        (match.shadow, result.comparison.fault),
        (match.opponent, result.opponent_fault),
    )
    for player, fault in faults:
        if player and fault:
            raise HarnessError(f"{player.name} could not be compared. {say('forfeit', fault=fault)}")
