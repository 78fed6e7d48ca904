"""Cuts a match into batches for the workers, and joins their results. The cut never affects a game."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from harness.arenas.registry import load_arena, rules_id
from harness.errors import BadInput
from harness.matches.match import Comparison, Fault, Match, MatchResult, Player
from sim.arena import UNFINISHED, Arena, Floats, Role
from sim.scenes import Tape

MAX_BATCH = 256  # rows of a board
SMALLEST_SHARE = 16  # below this, waking the seats costs more than another core saves


@dataclass(frozen=True)
class Batch:
    """Some of a match's games, with one seating. It holds all that a worker needs."""

    match: Match
    seat: int  # the player's
    games: range
    rules: str  # as the harness knows them
    copies: tuple[int, ...] = ()  # where roles differ, the other seats of the player's role, which it also fills
    isolated: frozenset[str] = frozenset()  # the ids of brains that need a new process for this game

    def is_players(self, seat: int) -> bool:
        return seat == self.seat or seat in self.copies

    def seating(self, arena: Arena) -> list[tuple[Player, Role, int]]:
        """Each seat's player and role, and the seat whose random numbers it draws.

        A shadow comes last, and draws the player's.
        """
        match = self.match
        seats = [
            (match.player if self.is_players(n) else match.opponent, role, n) for n, role in enumerate(arena.seats)
        ]
        return [*seats, (match.shadow, arena.seats[self.seat], self.seat)] if match.shadow else seats


@dataclass(frozen=True)
class BatchResult:
    """A batch's scores and costs, as its referee reports them."""

    ticks: int
    referee_seconds: float
    seat_seconds: Sequence[float]
    thinking_seconds: float  # the part of the player's seat's that went on moves
    scores: Floats  # (games, seats)
    diagnostics: Mapping[str, Floats]
    faults: Mapping[int, Fault]  # by seat. With any, the scores mean nothing
    comparison: Comparison
    trespass: str
    tapes: Sequence[Tape]
    kept: Sequence[bytes]  # for its first games


def split_into_games(batch: Batch, isolated: frozenset[str]) -> list[Batch]:
    """A batch for each game, in which the brains with these ids get a new process."""
    return [replace(batch, games=range(game, game + 1), isolated=isolated) for game in batch.games]


def split(match: Match, workers: int) -> list[Batch]:
    """Cut a match into batches, enough to keep this many workers busy."""
    arena = load_arena(match.arena)
    seats = arena.places(match.role)
    if not seats:
        raise BadInput(f"{match.player.name} plays the role `{match.role}`, which {arena.name} no longer has.")
    batches, rows = [], max(arena.crowd, 1)
    for turn, seat in enumerate(seats):
        first = match.first_game + (turn - match.first_game) % len(seats)
        games = range(first, match.first_game + match.games, len(seats))
        share = math.ceil(workers / len(seats))
        parts = max(
            math.ceil(len(games) / (MAX_BATCH // rows)), min(share, len(games) * rows // SMALLEST_SHARE, len(games))
        )
        copies = tuple(each for each in seats if each != seat and arena.is_mixed)
        batches += [Batch(match, seat, games[part::parts], rules_id(match.arena), copies) for part in range(parts)]
    return batches


def join(match: Match, played: Sequence[tuple[Batch, BatchResult]], own_seconds: float) -> MatchResult:
    """Put a match's batches together. `own_seconds` is the CPU time that the executor spent on it."""
    arena, ticks = load_arena(match.arena), sum(result.ticks for _, result in played)
    cpu_seconds = own_seconds + sum(result.referee_seconds + sum(result.seat_seconds) for _, result in played)
    think_us = 1e6 * sum(result.thinking_seconds for _, result in played) / max(ticks, 1)
    fault, opponent_fault = _first_faults(played)
    scores, opponent_scores = np.empty(match.games), np.empty(match.games)
    measures: dict[str, Floats] = {}
    tapes: dict[int, Tape] = {}
    kept: dict[int, bytes] = {}
    comparison = _joined([result.comparison for _, result in played])
    trespass = next((result.trespass for _, result in played if result.trespass), None)
    if fault or opponent_fault:
        loss = arena.forfeit_loss
        scores[:], opponent_scores[:] = (-loss if fault else loss), (-loss if opponent_fault else loss)
    else:
        for batch, result in played:
            places = np.array(batch.games) - match.first_game
            scores[places] = result.scores[:, batch.seat]
            opponent_scores[places] = np.delete(result.scores, (batch.seat, *batch.copies), axis=1).mean(axis=1)
            for name, values in result.diagnostics.items():
                measures.setdefault(name, np.full(match.games, np.nan))[places] = values[:, batch.seat]
            tapes |= zip(batch.games, result.tapes, strict=False)
            kept |= zip(batch.games, result.kept, strict=False)
    if UNFINISHED in measures and not measures[UNFINISHED].any():
        del measures[UNFINISHED]
    trials = 0 if fault or opponent_fault else arena.trials(match.ticks or arena.ticks)
    return MatchResult(
        match=match,
        scores=scores,
        opponent_scores=opponent_scores,
        measures=measures,
        ticks=ticks,
        cpu_seconds=cpu_seconds,
        think_us=think_us,
        fault=fault,
        opponent_fault=opponent_fault,
        comparison=comparison,
        trespass=trespass,
        tapes=[tapes[game] for game in sorted(tapes)],
        kept={game: kept[game] for game in sorted(kept) if kept[game]},
        trials=trials,
    )


def _joined(parts: Sequence[Comparison]) -> Comparison:
    differences = (part.difference for part in parts if part.difference)
    first = min(differences, key=lambda each: (each.tick, each.game), default=None)
    return Comparison(sum(part.states for part in parts), first, next((p.fault for p in parts if p.fault), None))


def _first_faults(played: Sequence[tuple[Batch, BatchResult]]) -> tuple[Fault | None, Fault | None]:
    """The player's fault and the opponent's.

    Only those at the earliest tick count: a batch that held every game would have stopped there.
    """
    faults = [(batch.is_players(seat), fault) for batch, result in played for seat, fault in result.faults.items()]
    earliest = min((fault.tick for _, fault in faults), default=0)
    first = {is_players: fault for is_players, fault in faults if fault.tick == earliest}
    return first.get(True), first.get(False)
